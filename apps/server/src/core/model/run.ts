import type {
  Adjudication,
  BudgetKey,
  CheckStatus,
  Clearance,
  Criterion,
  Finding,
  Lens,
  Mode,
  Reason,
  RetryCategory,
  Review,
  Revision,
  RunSettings,
  RunSettingsLayer,
  RunState,
  Stage,
  Steer,
  SubmitRequest,
  Tier,
  WriterRole,
} from '@countersign/shared';
import type { GateFailure, Piece, PlanVersion } from './plan-facts.ts';
import type { FlowNode } from './position.ts';
import type { FileChange, PullRequestReport } from './results.ts';
import type { Step } from './steps.ts';

/** What a review loop looks at: a lens, over the whole run or one of its tasks. */
export interface Target {
  lens: Lens;
  task: string | null;
}

export const sameTarget = (a: Target, b: Target): boolean => a.lens === b.lens && a.task === b.task;

/** Writing that is owed. It outlives stops, restarts and fallbacks, until a writer has finished it. */
export interface Assignment {
  role: WriterRole | 'plan_fix';
  cause: 'task' | 'checks' | 'hook' | 'review' | 'revision' | 'conflict' | 'ci';
  lens: Lens | null;
  task: string | null;
  escalated: boolean;
  /** The head when it was given. */
  from: string;
  /** Why the attempt before was undone. */
  retrying: GateFailure | null;
}

export interface ReviewRecord extends Review {
  /** Of a layered plan review. */
  part: string | null;
  raised: string[];
  resolved: string[];
  /** Given under review settings that have since changed. */
  voided: boolean;
}

export type FindingRecord = Omit<Finding, 'blocking'> & { part: string | null };

export interface Round extends Target {
  round: number;
  head: string;
  passed: boolean;
  /** A writer disputed it, or the review settings changed, so the same head is to be looked at again. */
  superseded: boolean;
  /** `final` once escalation has been found impossible. */
  stall: 'none' | 'stalled' | 'final';
}

/** What operators have added to the limits. Durations are in milliseconds. */
export type Added = Record<
  'usd' | 'tokens' | 'time' | 'calls' | 'turnsPerCall' | 'usdPerCall' | 'idle' | 'rounds' | 'fixes',
  number
>;

export interface Configuration {
  settings: RunSettings;
  /** The request's settings, then each reconfigure's. */
  layers: RunSettingsLayer[];
  /** What `verify` would be without `layers`. Only these are run on the base. */
  repositoryChecks: string[];
  /** The limits that someone set. The others grow with the number of tasks. */
  chosenLimits: BudgetKey[];
}

export interface Submission extends Configuration {
  id: string;
  by: string;
  request: SubmitRequest;
  title: string;
  mode: Mode;
  repo: string;
  branch: string;
  base: string;
  baseRef: string | null;
  /** Full ids of the runs that this one comes after. */
  after: string[];
}

export interface Retry {
  category: RetryCategory;
  task: string | null;
  detail: string;
  at: string;
}

/** Every fact about a run: the fold of its events. */
export interface RunRecord extends Submission {
  version: number;
  createdAt: string;
  updatedAt: string;
  criteria: Criterion[];
  added: Added;
  priority: number;
  tier: Tier;

  /** What operators and rulings have decided, whatever the flows would do. */
  control: 'active' | 'paused' | 'stopped' | 'rejected' | 'merged';
  controlDetail: string | null;
  archived: boolean;
  /** A handler threw; the message is shown as `internal_error`. */
  fault: string | null;
  position: FlowNode | null;
  /** The root flow's count, which outlives `position`. */
  rootCount: number;
  /** As last announced by events. */
  announced: { state: RunState | null; reason: Reason | null };
  stage: Stage;

  steps: Step[];
  workingMs: number;
  prepared: boolean;
  baseCheck: 'unchecked' | 'passed' | 'failed';
  /** Objections at the start that an operator chose to go past. */
  waived: ('base_failing' | 'dependency_failed')[];

  head: string;
  heads: { head: string; stepId: string | null; at: string }[];
  differsFromBase: boolean;
  assignment: Assignment | null;
  /** An agent has been called for the assignment. */
  assignmentBegun: boolean;
  /** A writer has finished an assignment. */
  written: boolean;
  /** Work that is in the worktree and not on the branch. */
  uncommitted: { status: 'unknown' | 'rejected' | 'failed'; output: string } | null;
  /** A writer's question. */
  blocked: string | null;
  concerns: string[];
  verification: { head: string; status: CheckStatus; stepId: string } | null;
  /** The current row of fixes, and the head before its first. */
  fixes: { count: number; from: string } | null;

  spec: string | null;
  plans: PlanVersion[];
  planAccepted: boolean;
  /** Rejections of the plan that no longer count, after both arbiters refused it. */
  forgivenRounds: number;
  pieces: Piece[];
  /** What differs from the current piece's anchor. */
  changes: FileChange[];
  /** One for each box of the checklist. */
  ticks: boolean[];

  reviews: ReviewRecord[];
  rounds: Round[];
  findings: FindingRecord[];
  adjudications: Adjudication[];
  /** Heads whose adjudication is over. */
  heard: string[];
  clearances: Clearance[];
  revisions: Revision[];
  steers: Steer[];
  retries: Retry[];
  warnings: string[];

  /** The head that an operator asked to merge. */
  mergeRequested: string | null;
  /** The latest commit of the base branch that the run has built on. Unlike `base`, it holds no other run's work. */
  forkPoint: string;
  /** Why work that this run started from may not land unattended. */
  inheritedObstacle: string | null;
  mergeQueuedAt: string | null;
  /** Files of a merge conflict, until a head with them has passed its checks. */
  conflicts: string[];
  pullRequest: PullRequestReport | null;
  /** No other step has started since the pull request was read. */
  pullRequestIsFresh: boolean;
  /** The head last pushed. */
  published: string | null;
  /** Foreign pushes that were merged into the branch. */
  adopted: string[];
  answeredRequests: string[];
  /** Fixes for the forge's checks since they last passed. */
  ciFixes: number;
  /** The head whose failing forge checks an operator has cleared. */
  ciWaivedAt: string | null;
}
