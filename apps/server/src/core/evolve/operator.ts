import { isAdjudicator } from '@countersign/shared/wording';
import { currentPiece, isPlanning, subjectOf } from '../model/pieces.ts';
import { type AddedLimits, NOT_ARCHIVED, type RunRecord, type SteerRecord } from '../model/run.ts';
import { isOpen, isWriterStep } from '../model/steps.ts';
import type { Changes } from './changes.ts';
import { mayHaveUncommittedWork } from './results.ts';

function outdateUnreadSteps(run: RunRecord): void {
  for (const step of run.steps) if (isOpen(step) || run.flow.unreadResults.includes(step.id)) step.outdated = true;
}

function voidVerification(run: RunRecord): void {
  run.checks.verification = null;
  run.checks.proof = null;
  run.checks.base = 'unchecked';
  for (const finding of run.review.findings) finding.reproducedAt = null;
  if (run.work.uncommitted) mayHaveUncommittedWork(run);
  const piece = currentPiece(run);
  if (!piece?.failure) return;
  piece.failures[piece.failure.gate] -= 1;
  piece.failure = null;
}

/** The verdicts on an accepted plan and on finished tasks have been acted on, so they stay as they were. */
function voidReviews(run: RunRecord): void {
  for (const verdict of run.review.verdicts) {
    const { lens, task } = verdict;
    const isOver = task === null ? lens === 'plan' && !isPlanning(run) : task !== currentPiece(run)?.id;
    if (!isOver) verdict.voided = true;
  }
  for (const round of run.review.rounds) round.superseded = true;
  outdateUnreadSteps(run);
}

function voidRulings(run: RunRecord): void {
  const { review } = run;
  for (const ruling of review.adjudications) ruling.voided = true;
  review.adjudicatedHeads = [];
  const clearances = review.clearances.filter(({ covers }) => covers === 'lens');
  for (const effect of [...clearances, ...review.waivers.filter(({ by }) => isAdjudicator(by))]) {
    effect.voided = true;
    if (effect.head !== subjectOf(run)) continue;
    for (const finding of review.findings.filter(({ status }) => status === 'accepted')) {
      const note = finding.history.at(-1);
      if (note?.by === effect.by && note.at === effect.at) finding.status = 'open';
    }
  }
}

export function deliverSteer(steer: SteerRecord, stepId: string | null): void {
  if (steer.status === 'queued') Object.assign(steer, { status: 'delivered', deliveredTo: stepId });
}

export const OPERATOR_CHANGES: Changes = {
  control_changed({ operator }, { control, detail }) {
    operator.control = control;
    operator.controlDetail = detail;
  },
  limits_extended({ operator }, { added }) {
    for (const key of Object.keys(added) as (keyof AddedLimits)[]) operator.added[key] += added[key] ?? 0;
  },
  objection_waived({ operator }, { reason }) {
    operator.waived.push(reason);
  },
  run_reconfigured(run, { configuration }) {
    // An escalation stays, unless a setting for who writes was changed.
    const { tier, writers } = configuration.settings;
    if (tier !== run.settings.tier || writers.join() !== run.settings.writers.join())
      Object.assign(run.work, { tier, escalatedTo: null });
    Object.assign(run, configuration);
  },
  results_voided(run, { results }) {
    if (results.includes('setup')) run.work.prepared = false;
    if (results.includes('checks')) Object.assign(run.checks, { fixes: null, testOnBase: 'untried' });
    if (results.includes('checks')) run.merge.failedTrees = [];
    if (results.includes('checks') || results.includes('verification')) voidVerification(run);
    if (results.includes('proof')) run.checks.proof = null;
    if (results.includes('reviews')) voidReviews(run);
    if (results.includes('rulings')) voidRulings(run);
  },
  revision_requested(run, { type: _, ...revision }) {
    run.operator.revisions.push({
      ...revision,
      acceptance: [],
      spec: null,
      head: run.head,
      question: run.work.blocked,
      neededNoChange: false,
    });
    outdateUnreadSteps(run);
  },
  requirements_amended(run, { acceptance, spec }) {
    Object.assign(run.operator.revisions.at(-1) ?? {}, { acceptance, spec });
    for (const criterion of run.criteria)
      criterion.text = acceptance.find(({ id }) => id === criterion.id)?.text ?? criterion.text;
    run.plan.spec = spec ?? run.plan.spec;
    for (const clearance of run.review.clearances)
      if (clearance.head === subjectOf(run) && clearance.covers !== 'checks') clearance.voided = true;
  },
  steer_queued({ operator }, { by, message, at }) {
    operator.steers.push({ by, message, at, status: 'queued', deliveredTo: null });
  },
  steers_revised({ operator }) {
    operator.steersRevised = operator.steers.length;
  },
  no_change_accepted({ work }) {
    work.mustChange = null;
  },
  dependency_resumed({ operator, work, checks }) {
    operator.waived = operator.waived.filter((reason) => reason !== 'dependency_failed');
    work.prepared = false;
    checks.base = 'unchecked';
  },
  steer_delivered({ operator, steps }, { index }) {
    const steer = operator.steers[index];
    if (steer) deliverSteer(steer, steps.findLast(isWriterStep)?.id ?? null);
  },
  steers_unheard({ operator }, { indexes }) {
    for (const [index, steer] of operator.steers.entries())
      if (indexes.includes(index)) Object.assign(steer, { status: 'queued', deliveredTo: null });
  },
  taken_over({ operator, merge, head, steps }, { by }) {
    operator.takenOverBy = by;
    operator.takeovers.push({ head, stepsBefore: steps.length, neededNoChange: false });
    Object.assign(merge, { requested: null, turnSince: null });
  },
  handed_back({ operator, work }, { by, finished }) {
    operator.takenOverBy = null;
    if (operator.control === 'paused') operator.handedBackBy = by;
    if (finished) Object.assign(work, { assignment: null, blocked: null, mustChange: null, written: true });
  },
  worktree_opened({ operator }, { at }) {
    operator.openedAt = at;
  },
  priority_changed({ operator }, { priority }) {
    operator.priority = priority;
  },
  archive_changed(run, { archived }) {
    run.operator.archived = archived;
    if (archived) run.warnings = run.warnings.filter((warning) => !warning.startsWith(NOT_ARCHIVED));
  },
};
