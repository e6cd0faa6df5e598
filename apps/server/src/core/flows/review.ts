import type { Adjudication, Lens } from '@countersign/shared';
import { formatTimes } from '@countersign/shared/wording';
import { done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { hasEmptyPlan, isPlanning } from '../model/pieces.ts';
import type { Question } from '../model/position.ts';
import type { FindingRecord, ReviewTarget, Round, RunRecord } from '../model/run.ts';
import { awaitsAdjudicator } from '../model/status.ts';
import { escalate } from '../policy/agents/escalation.ts';
import { isReady } from '../policy/agents/health.ts';
import { adjudicatorsFor } from '../policy/agents/reviewers.ts';
import { assign, reworkRole } from '../policy/assignments.ts';
import { withdrawnWork } from '../policy/dependencies.ts';
import { isRejectedSinceClearance, lensSettled, reproductionsSettled } from '../policy/gate.ts';
import { noteRetry } from '../policy/notes.ts';
import { failingFindings, failsWithoutReview, reopenFailing, reproductionsDue } from '../policy/reproductions.ts';
import { unheardSteers } from '../policy/revisions.ts';
import {
  findingsInDispute,
  lensesOf,
  nextRound,
  openBlockers,
  rejectionsOf,
  reviewsOf,
  roundAtHead,
  roundLimit,
  rulingsAt,
} from '../policy/rounds.ts';
import { afterWaivers, stillObjects, unmetCriteria, waivedCriteriaIn } from '../policy/waivers.ts';
import { adjudication } from './adjudication.ts';
import { forge, mustReadPullRequest } from './forge.ts';
import { type OperationResult, operation } from './operation.ts';
import { panel } from './panel.ts';
import { work } from './work.ts';

interface Input {
  /** Null for the lenses of the run's policy, which a reconfigure may change while the loop is under way. */
  lens: Lens | null;
  task: string | null;
}
type Stages = { panel: null; reproduce: OperationResult; rework: null; forge: null; adjudicate: null };
type C = FlowContext<Input>;
type Next = FlowMove<Stages, null>;

/** The one review loop. It ends only when every lens has approved the head as it then is, or been cleared for it. */
export const review = flow<Input, Stages, null>('review', {
  start: (c) => next(c, { mayAdjudicate: c.held === null || adjudicatorsAreBack(c) }),
  after: {
    panel: (c) => next(c, { mayAdjudicate: true }),
    reproduce: (c) => next(c, { mayAdjudicate: true }),
    rework: (c) => next(c, { mayAdjudicate: true }),
    forge: () => to('rework', work({ until: 'verified' })),
    adjudicate: (c) => next(c, { mayAdjudicate: adjudicatorsAreBack(c) }),
  },
});

function next(c: C, { mayAdjudicate }: { mayAdjudicate: boolean }): Next {
  // A revision may leave a plan with no tasks, and so nothing to review.
  if (isPlanning(c.run) && hasEmptyPlan(c.run)) return done(null);
  const { task } = c.input;
  const lenses = c.input.lens && lensesOf(c.run).length > 0 ? [c.input.lens] : lensesOf(c.run);
  const targets = lenses.map((lens) => ({ lens, task }));
  if (!c.run.work.assignment && !reproductionsSettled(c.run)) {
    const due = reproductionsDue(c.run);
    if (due.length > 0) return reproduce(c, due);
    reopenFailing(c, targets);
  }
  const target = nextTarget(c.run, targets);
  const rejection = target && rejectionAtHead(c.run, target);
  if (c.run.work.assignment || (rejection && orderRework(c, rejection)) || headIsAboutToChange(c))
    return to('rework', work({ until: 'verified' }));
  if (isRejectedSinceClearance(c.run)) return hold(lateRejection(c.run));
  if (!target) return done(null);
  if (!rejection && failsWithoutReview(c.run, target)) {
    const { round, head } = nextRound(c.run, target);
    c.emit({ type: 'round_closed', target, round, head, passed: false, by: 'countersign', resolved: [], upheld: [] });
    return next(c, { mayAdjudicate: true });
  }
  if (!rejection) return to('panel', panel(nextRound(c.run, target)));

  const { lens, round, head } = rejection;
  const needsRuling = c.run.settings.review.adjudicate && !c.run.review.adjudicatedHeads.includes(head);
  if (needsRuling && mayAdjudicate && mustReadPullRequest(c.run)) return to('forge', forge('inspect'));
  if (needsRuling && mayAdjudicate) return to('adjudicate', adjudication({ lens, task, round, head }));
  return hold(question('review_ceiling', describeCeiling(c.run, rejection)));
}

/** The first run says whether there is a defect at all, so it is of the commit that was reviewed, whatever came since. */
function reproduce(c: C, due: FindingRecord[]): Next {
  const untried = due.filter(({ reproductionRuns }) => reproductionRuns.length === 0);
  const at = untried.find(({ head }) => head !== c.run.head)?.head;
  const findings = (at ? untried.filter(({ head }) => head === at) : due).map(({ id }) => id);
  c.enter('review');
  return to('reproduce', operation({ kind: 'reproduce', findings, ...(at && { at }) }));
}

function rejectionAtHead(run: RunRecord, target: ReviewTarget): Round | undefined {
  const round = roundAtHead(run, target);
  return round?.passed === false && afterWaivers(run, target) === null ? round : undefined;
}

/** What is known to be wrong comes first, so that no lens is paid to look at a head that must change anyway. */
function nextTarget(run: RunRecord, targets: ReviewTarget[]): ReviewTarget | undefined {
  const isHeld = (target: ReviewTarget): boolean =>
    !reproductionsSettled(run) && failingFindings(run, target).length > 0;
  const unsettled = targets.filter((target) => isHeld(target) || !lensSettled(run, target));
  return unsettled.find((target) => rejectionAtHead(run, target)) ?? unsettled.find(isHeld) ?? unsettled[0];
}

/** Reviewing the whole run is of no use while a steer, or an earlier run's mended work, is still to come into it. */
const headIsAboutToChange = (c: C): boolean =>
  c.input.lens === null && (unheardSteers(c.run).length > 0 || withdrawnWork(c) !== null);

const lateRejection = (run: RunRecord): Question =>
  question(
    isPlanning(run) ? 'plan_approval' : 'approval_required',
    'A reviewer asked for changes just after you let this go on. Read its findings, then decide again.',
  );

function adjudicatorsAreBack({ run, world }: C): boolean {
  const round = run.review.rounds.at(-1);
  if (!round || !awaitsAdjudicator(run)) return false;
  return adjudicatorsFor(run, world, round).every((among) =>
    among.some((agent) => agent in world.roster.agents && isReady(world, agent)),
  );
}

/** Assigns the rework that answers a rejection. False at the ceiling. */
function orderRework(c: C, rejection: Round): boolean {
  const left = roundLimit(c.run) - rejectionsOf(c.run, rejection);
  if (left <= 0 || rejection.stall === 'final' || c.run.operator.control === 'rejected') return false;
  const stalled = rejection.stall === 'stalled';
  const escalated =
    (stalled || left === 1) &&
    escalate(
      c,
      stalled ? 'The reworks are making no progress' : 'This is the last rework before the ceiling',
      rejection,
    );
  if (stalled) c.emit({ type: 'stall_noted', stall: escalated ? 'none' : 'final' });
  if (stalled && !escalated) return false;

  const { lens, task, round } = rejection;
  noteRetry(c, 'review_changes', task, `Round ${round} of the ${lens} review asked for changes.`);
  assign(c, { role: reworkRole(c), cause: 'review', lens, escalated });
  return true;
}

const RULINGS: Record<Adjudication['outcome'], string> = {
  cleared: 'This commit has had its one adjudication.',
  rejected: 'The adjudicator agreed that it should not go on.',
  stale_head: 'The adjudicator did not rule on this exact commit.',
  failed: 'The adjudicator gave no usable ruling.',
  unavailable_model: 'No adjudicator could run.',
};

/** Says what holds the run once an operator has waived the last blocking finding, and it has not moved. */
function whatStandsAfterWaivers(run: RunRecord, rejection: Round): string {
  const hasWaived = run.review.waivers.some(({ head }) => head === rejection.head);
  if (!hasWaived || openBlockers(run, findingsInDispute(run, rejection)).length > 0) return '';
  const objections = reviewsOf(run, rejection)
    .filter((review) => stillObjects(run, review))
    .map((review) => {
      const waived = waivedCriteriaIn(run, review);
      const unmet = unmetCriteria(review).flatMap(({ id }) => (waived.includes(id) ? [] : id));
      return `${review.agent} ${unmet.length > 0 ? `reports ${unmet.join(', ')} unmet` : 'objects in words of its own'}`;
    });
  return ` No blocking finding is left, but ${objections.join(', and ')}.`;
}

function describeCeiling(run: RunRecord, rejection: Round): string {
  const asked = `The ${rejection.lens} review asked for changes ${formatTimes(rejectionsOf(run, rejection))}`;
  const stalled = rejection.stall === 'final' ? ', and the reworks are making no progress' : '';
  const failing = failingFindings(run, rejection).map(({ id }) => id);
  const reproduced = failing.length > 0 ? ` ${failing.join(', ')} can still be reproduced.` : '';
  const outcomes = rulingsAt(run, rejection.head).map(({ outcome }) => outcome);
  const last = outcomes.findLast((outcome) => outcome !== 'cleared') ?? outcomes.at(-1);
  const split = outcomes.includes('cleared') && outcomes.includes('rejected');
  return `${asked}${stalled}.${reproduced}${whatStandsAfterWaivers(run, rejection)} ${split ? 'Writer and objector both judged, and disagree.' : last ? RULINGS[last] : ''}`.trim();
}
