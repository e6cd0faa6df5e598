// A request may name the version of the run that its operator looked at. It is refused if what it relies on has changed.
import { ACTION_PAST_TENSE, lowerFirst, REASON_LABELS, STATE_LABELS, shortHash } from '@countersign/shared/wording';
import type { StampedEvent } from '../model/events.ts';
import { currentPlan, subjectOf } from '../model/pieces.ts';
import { isUnsettled, type RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { verificationAtHead } from '../policy/gate.ts';
import { rulingsAt } from '../policy/rounds.ts';

export interface Seen {
  run: RunRecord;
  /** All that has happened to the run since. */
  since: StampedEvent[];
}

interface Aspect {
  /** Equal JSON means that nothing has changed. */
  of(run: RunRecord): unknown;
  change(seen: RunRecord, now: RunRecord): string;
}

function questionOf(run: RunRecord): unknown {
  const { state, reason, detail, evidence } = statusOf(run);
  // A question that was answered and is asked again in the same words is a newer one.
  return state === 'needs_operator' ? [reason, detail, evidence, run.operator.revisions.length] : null;
}

/** Queued, working and waiting are all the same to an operator who is about to act. */
function standingOf(run: RunRecord): string {
  if (run.operator.control !== 'active') return run.operator.control;
  const { state } = statusOf(run);
  return state === 'ready' || state === 'needs_operator' ? state : 'under_way';
}

function stateNow(run: RunRecord): string {
  const { state, reason } = statusOf(run);
  return `Now: ${lowerFirst(reason ? REASON_LABELS[reason] : STATE_LABELS[state])}.`;
}

/** The things about a run that an action can rely on, in the order in which a change is reported. */
const ASPECTS = {
  head: {
    of: ({ head }) => head,
    change: (seen, now) => `The head moved from ${shortHash(seen.head)} to ${shortHash(now.head)}.`,
  },
  plan: { of: (run) => currentPlan(run)?.hash, change: () => 'The plan has changed.' },
  requirements: {
    of: ({ criteria, plan }) => [criteria, plan.spec],
    change: () => 'Its criteria or its spec have changed.',
  },
  question: {
    of: questionOf,
    change: (_, now) =>
      `${questionOf(now) ? 'The run has a newer question' : 'Its question is no longer open'}. ${stateNow(now)}`,
  },
  standing: { of: standingOf, change: (_, now) => `The run has moved on. ${stateNow(now)}` },
  objections: {
    of: (run) => [
      run.review.findings.filter(isUnsettled).map(({ id }) => id),
      rulingsAt(run, subjectOf(run)).filter(({ outcome }) => outcome === 'rejected').length,
      ['failed', 'error'].includes(verificationAtHead(run)?.status ?? ''),
      run.forge.pullRequest?.ci === 'failed',
    ],
    change: () => 'Its open findings, its rulings or the result of its checks have changed.',
  },
  settings: { of: ({ settings }) => settings, change: () => 'Its settings have changed.' },
  limits: {
    of: ({ operator, settings }) => [operator.added, settings.budget],
    change: () => 'Its limits have changed.',
  },
} satisfies Record<string, Aspect>;

export type AspectName = keyof typeof ASPECTS;

const EVERY_ASPECT = Object.keys(ASPECTS) as AspectName[];

/** The first change to something that the action relies on. */
export function changeSince(seen: Seen, now: RunRecord, reliesOn: AspectName[]): string | null {
  const changed = EVERY_ASPECT.filter((name) => reliesOn.includes(name))
    .map((name): Aspect => ASPECTS[name])
    .find(({ of }) => JSON.stringify(of(seen.run)) !== JSON.stringify(of(now)));
  return changed?.change(seen.run, now) ?? null;
}

/** A refusal, followed by what another operator has done in the meantime. */
export function withLaterAction(refusal: string, seen: Seen | undefined): string {
  const later = seen?.since.findLast((event) => event.type === 'operator_action');
  return later ? `${refusal} Meanwhile ${later.by} ${ACTION_PAST_TENSE[later.action]}.` : refusal;
}
