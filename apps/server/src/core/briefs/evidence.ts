import type { Diff, QuotedLesson } from '@countersign/shared';
import { isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { type AgentStep, isAgentStep, type Omission, type Step } from '../model/steps.ts';
import { lastRound, roundOf } from '../policy/rounds.ts';

/** Each diff ends at the step's head. */
export interface EvidenceWanted {
  diffFrom: string | null;
  sinceFrom: string | null;
  houseRules: boolean;
  /** Only with `houseRules`, which say what need not be given. */
  lessons?: boolean;
  checkLog?: { stepId: string; command: string };
  /** Files that are yet to be changed, whose folders' house rules count too. */
  plannedFiles?: string[];
  /** A merge of the commit `theirs` into `ours` that stopped at conflicts in `paths`. */
  conflict?: { ours: string; theirs: string; paths: string[] };
}

/** A commit on the other side of a conflict, with the task of the run that made it, if a run did. */
export interface IncomingCommit {
  message: string;
  task: string | null;
}

export interface Evidence {
  diff: Diff | null;
  /** Since this lens last looked, less what a new base brought. Null if that cannot be told apart. */
  since: Diff | null;
  /** By path, as of the base. */
  houseRules: Record<string, string>;
  lessons?: QuotedLesson[];
  /** Missing where the transcript no longer holds it. */
  checkLog?: string;
  incoming: IncomingCommit[];
  /** Matches the run's `testFiles`. */
  isTestFile(path: string): boolean;
}

export interface Brief {
  text: string;
  omitted: Omission;
}

/** The commit from which the work at hand starts. Null for a plan, and while nothing is written. */
export function changeStartOf(run: RunRecord, { order, head }: AgentStep): string | null {
  if (order.lens === 'plan' || isPlanning(run)) return null;
  const start = run.plan.pieces.find(({ id }) => id === order.task)?.from ?? run.base;
  return head === start ? null : start;
}

/** Whether the run's base has moved since this earlier head was last reviewed. */
export function baseMovedSince(run: RunRecord, head: string): boolean {
  const review = run.steps.findLast((step) => step.head === head && isAgentStep(step) && step.order.role === 'review');
  return review !== undefined && review.base !== run.base;
}

/** The head that this review's lens last looked at, if that was another. */
export function lastSeenBy(run: RunRecord, { order, head }: AgentStep): string | null {
  const seen = order.lens === 'plan' ? undefined : lastRound(run, roundOf(order))?.head;
  return seen === undefined || seen === head ? null : seen;
}

const conflictedMerge = ({ steps }: RunRecord): Step | undefined =>
  steps.findLast(({ result }) => result?.kind === 'sync' && result.conflicts.length > 0);

/** Where the run's own side of a conflict starts. Null once the head has moved on, when a diff would hold both sides. */
export function ownSideStartOf(run: RunRecord, { head }: AgentStep): string | null {
  const merge = conflictedMerge(run);
  return merge?.head === head && merge.base !== head ? merge.base : null;
}

export function conflictOf(run: RunRecord): EvidenceWanted['conflict'] {
  const step = conflictedMerge(run);
  return step?.order.kind === 'sync'
    ? { ours: step.head, theirs: step.order.commit, paths: run.merge.conflicts }
    : undefined;
}
