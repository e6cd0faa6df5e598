import type {
  Adjudication,
  BudgetKey,
  CheckStatus,
  Clearance,
  Criterion,
  Finding,
  FlagCode,
  Handoff,
  Lens,
  Mode,
  Proof,
  PushedBranch,
  QuotedLesson,
  Reason,
  RetryCategory,
  Review,
  Revision,
  Role,
  RunSettings,
  RunSettingsLayer,
  RunState,
  SandboxProblem,
  Stage,
  Steer,
  SubmitRequest,
  Tier,
  Waiver,
  WriterRole,
} from '@countersign/shared';
import type { ChangeOutline } from './change-outline.ts';
import type { CommitStyle } from './commit-style.ts';
import type { CheckedFolder } from './jobs.ts';
import type { QueueFacts } from './merge-queue.ts';
import type { AmendmentRecord, GateFailure, PhaseChange, Piece, PlanVersion } from './plan-facts.ts';
import type { FlowNode } from './position.ts';
import type { RepositoryMarks } from './repository-marks.ts';
import type { PullRequestReport, SubmoduleWork } from './results.ts';
import type { Step } from './steps.ts';

/** What a review loop looks at: a lens, over the whole run or one of its tasks. */
export interface ReviewTarget {
  lens: Lens;
  task: string | null;
}

export const sameTarget = (a: ReviewTarget, b: ReviewTarget): boolean => a.lens === b.lens && a.task === b.task;

/** Writing that is owed. It outlives stops, restarts and fallbacks, until a writer has finished it. */
export interface Assignment {
  role: WriterRole | 'plan_fix';
  cause: 'task' | 'checks' | 'guard' | 'hook' | 'push' | 'review' | 'revision' | 'conflict' | 'ci' | 'actions';
  lens: Lens | null;
  task: string | null;
  escalated: boolean;
  /** The head when it was given. */
  from: string;
  /** Why the attempt before failed its gate. It was undone, unless `kept`. */
  retrying: (GateFailure & { kept?: boolean }) | null;
  /** The head, or the plan's hash, that the work may not leave as it is. */
  mustChange?: string;
  /** It goes on from a writer's question, so the fixes that were used stay used. */
  keepsFixes?: true;
}

export interface ReviewRecord extends Omit<Review, 'standsInFor' | 'wroteEarlier' | 'overruled' | 'waivedCriteria'> {
  /** Of a layered plan review. */
  part: string | null;
  raised: string[];
  resolved: string[];
  /** The findings that it raised, repeated or left standing, waived ones included. */
  restsOn: string[];
}

export interface AdjudicationRecord extends Adjudication {
  /** It no longer counts: the review settings, the criteria or the spec have changed. */
  voided: boolean;
}

export interface ClearanceRecord extends Clearance {
  /** An adjudicator's is voided with its ruling, and an operator's when the criteria or the spec are amended. */
  voided: boolean;
  /** How many verdicts the run had when it was given. */
  verdictsBefore: number;
}

export interface WaiverRecord extends Waiver {
  /** An adjudicator's, which is voided with its ruling. */
  voided: boolean;
  /** How many steps and revisions the run had when it was given. */
  stepsBefore: number;
  revisionsBefore: number;
}

export interface RevisionRecord extends Revision {
  /** The run has since been ready at the very head that was sent back. */
  neededNoChange: boolean;
}

export interface FindingRecord extends Omit<Finding, 'blocking' | 'reproduction' | 'reproductionState'> {
  part: string | null;
  /** The head that its reproduction has been run on, under the present settings. */
  reproducedAt: string | null;
}

/** A finding as a review raises it. */
export type NewFinding = Omit<FindingRecord, 'history' | 'reproducedAt'>;

export const isUnsettled = ({ status }: Pick<FindingRecord, 'status'>): boolean =>
  status === 'open' || status === 'proposed';

/** Names one round: one look at one head through one lens, whether or not it has closed. */
export interface RoundKey extends ReviewTarget {
  round: number;
  head: string;
}

/** A round that has closed. */
export interface Round extends RoundKey {
  passed: boolean;
  /** A writer disputed it, or the review settings changed, so the same head is to be looked at again. */
  superseded: boolean;
  /** `final` once escalation has been found impossible. */
  stall: 'none' | 'stalled' | 'final';
}

/** What operators have added to the limits. Durations are in milliseconds. */
export type AddedLimits = Record<BudgetKey | 'rounds' | 'fixes', number>;

export interface Configuration {
  settings: RunSettings;
  /** The request's settings, then each reconfigure's. */
  layers: RunSettingsLayer[];
  /** What `verify` would be without `layers`. Only these are run on the base. */
  repositoryChecks: string[];
  /** `test` is detected, and `verify` is not. */
  guessesTest?: boolean;
  /** The limits that someone set. The others grow with the number of tasks. */
  chosenLimits: BudgetKey[];
  /** Null unless `verify` is a subfolder's. */
  checkedFolder?: CheckedFolder | null;
  /** About these settings, so a reconfigure replaces them. */
  settingsWarnings?: string[];
  /** The programs that setup or the checks call, and that were not on the server's PATH. */
  missingTools?: string[];
}

/** What a follow-up is told of the run that it follows. */
export interface EarlierRun {
  id: string;
  title: string;
  task: string;
  outcome: 'merged' | 'taken_back' | 'rejected';
  /** How it ended, with the reason for a rejection. */
  ending: string | null;
  base: string;
  head: string;
  /** Its writer's account of the change. */
  account: string | null;
  /** A line for each changed file. Null if the commits could not be read. */
  files: string[] | null;
}

export interface Submission extends Configuration {
  id: string;
  by: string;
  request: SubmitRequest;
  title: string;
  mode: Mode;
  /** The top folder of the checkout that the run was submitted from. */
  repo: string;
  /** The subfolder of `repo` that the task was given in. */
  folder?: string;
  /** Names the repository, and is the same for all of its linked worktrees. */
  repoId: string;
  /** A run stored by 0.1.0 has none. */
  marks?: RepositoryMarks;
  /** git-crypt was unlocked there at submission, so the run's agents read its files in the clear. */
  seesDecrypted?: true;
  branch: string;
  /** Until work starts, only where the base was at submission. */
  base: string;
  baseRef: string | null;
  /** Earlier releases stored none. */
  commitStyle?: CommitStyle;
  /** Full ids of the runs that this one comes after. */
  after: string[];
  follows?: EarlierRun;
  /** What its submitter was told. A run stored by 0.1.0 has none. */
  warnings?: string[];
  /** It was stored by 0.1.0, which had neither probes nor flags. */
  predatesFlags?: true;
}

/** A run stored by 0.1.0 knows only its checkout, which may be a linked worktree, so that is compared too. */
export const sameRepository = (a: Pick<Submission, 'repo' | 'repoId'>, b: typeof a): boolean =>
  a.repoId === b.repoId || a.repo === b.repo;

export interface Retry {
  category: RetryCategory;
  task: string | null;
  detail: string;
  at: string;
}

export interface SteerRecord extends Steer {
  /** The step that was first given it. */
  deliveredTo: string | null;
}

export interface Takeover {
  head: string;
  /** How many steps the run had when it was taken over. */
  stepsBefore: number;
  /** The run has since been ready at that very head. */
  neededNoChange: boolean;
}

/** What people have decided and said. */
export interface OperatorFacts {
  /** Overrules the flows: only an active run starts steps. */
  control: 'active' | 'paused' | 'stopped' | 'rejected' | 'merged';
  controlDetail: string | null;
  archived: boolean;
  priority: number;
  added: AddedLimits;
  /** Objections at the start that an operator chose to go past. */
  waived: ('base_failing' | 'dependency_failed')[];
  revisions: RevisionRecord[];
  steers: SteerRecord[];
  /** How many steers there were when the unheard ones last became a revision. */
  steersRevised: number;
  /** Who has the worktree. Until they hand it back, no flow moves and nothing frees it. */
  takenOverBy: string | null;
  /** Who has handed it back, until a commit has dealt with what they left. */
  handedBackBy: string | null;
  takeovers: Takeover[];
  /** When someone last asked for the worktree. It is kept for a whole period from then. */
  openedAt: string | null;
}

/** Where the run stands in its flows. */
export interface FlowFacts {
  position: FlowNode | null;
  /** The root flow's count. It outlives `position`, which keeps step ids unique. */
  rootCount: number;
  /** Tries are counted within a series. Each assignment, and each operator's answer, begins a new one. */
  series: number;
  /** Ids of agent steps that have ended, and whose results are yet to be turned into facts. */
  unreadResults: string[];
  fallbacks: { role: Role; from: string; to: string }[];
  /** What the core threw, which is shown as `internal_error`. */
  fault: string | null;
  /** Set if a step was refused for want of a sandbox, and none has been opened since. `triedAt` is when it opened. */
  noSandbox: { problem: SandboxProblem; triedAt: string } | null;
  /** The state that the latest `state_change` gave. */
  announced: { state: RunState | null; reason: Reason | null };
  stage: Stage;
}

/** The worktree, the branch and the writing that is owed. */
export interface WorkFacts {
  /** The worktree is made and set up. */
  prepared: boolean;
  heads: { head: string; base: string; stepId: string | null; at: string }[];
  differsFromBase: boolean;
  /** Of the latest head whose checks were run. Read it through `outlineAtHead`. */
  outline: ChangeOutline | null;
  /** Work that is in the worktree and not on the branch, or there only in a provisional commit. */
  uncommitted: {
    status: 'unknown' | 'provisional' | 'refused' | 'rejected' | 'unresolved' | 'failed';
    /** The words of the latest refusal or failure. */
    output: string;
    /** The commit in which a worker has handed in refused work. */
    kept?: string;
  } | null;
  /** Writers' own commit messages: for the work that is not yet committed, and for the run's whole change. */
  messages: { uncommitted: string | null; whole: string | null };
  /** The assignment under which the work that is not yet committed was begun. */
  writtenFor: Assignment | null;
  /** Ids of the findings in the branch's history that an operator has cleared. */
  clearedHistory: string[];
  /** What the latest commit found in submodules. */
  submodules: SubmoduleWork | null;
  /** The fingerprint of such work that an operator chose to go on without. */
  waivedSubmodules: string | null;
  tier: Tier;
  /** The agent that the latest escalation chose. */
  escalatedTo: string | null;
  assignment: Assignment | null;
  /** An agent has been called for the assignment. */
  assignmentBegun: boolean;
  /** An assignment's `mustChange`, until it has changed or an operator accepts that it need not. */
  mustChange: string | null;
  /** A writer has finished an assignment. */
  written: boolean;
  /** A writer's question. */
  blocked: string | null;
  concerns: string[];
}

export interface CheckFacts {
  base: 'unchecked' | 'passed' | 'failed';
  /** Of a detected `test` that is none of the checks. Read it through `testCommand`. */
  testOnBase: 'untried' | 'usable' | 'failed_alone' | 'failed';
  /** The latest result of the checks, which may be of an earlier head. */
  verification: { head: string; status: CheckStatus; stepId: string } | null;
  /** The latest result of the probes, which may be of an earlier head. Read it through `proofAtHead`. */
  proof: Proof | null;
  /** The fixes in a row since the checks last passed, and the head before the first of them. */
  fixes: { count: number; from: string } | null;
}

/** Of planned and checklist runs. */
export interface PlanFacts {
  spec: string | null;
  versions: PlanVersion[];
  amendments: AmendmentRecord[];
  accepted: boolean;
  /** Rejections of the plan that no longer count, after both arbiters refused it. */
  forgivenRounds: number;
  pieces: Piece[];
  handoffs: Handoff[];
  /** What has changed in the current piece's phase, without what the base has changed. */
  changes: PhaseChange[];
  /** One for each box of the checklist. */
  ticks: boolean[];
}

export interface ReviewFacts {
  verdicts: ReviewRecord[];
  rounds: Round[];
  findings: FindingRecord[];
  adjudications: AdjudicationRecord[];
  /** Heads whose adjudication is over. */
  adjudicatedHeads: string[];
  clearances: ClearanceRecord[];
  waivers: WaiverRecord[];
}

/** What is flagged in the commits that a run holds of the run `id`. */
export interface FlaggedWork {
  id: string;
  title: string;
  codes: FlagCode[];
  /** Set if its own settings keep it from landing unattended, for gaps in its review or its checks. */
  obstacle: string | null;
}

/** The way onto the base branch. */
export interface MergeFacts extends QueueFacts {
  /** The head that an operator asked to merge. */
  requested: string | null;
  /** The latest commit of the base branch that the run has built on. Unlike `base`, it holds no other run's work. */
  forkPoint: string;
  /** The commits of the runs that it comes after that were merged into its branch. */
  included: string[];
  /** Those of these runs that are flagged and not yet merged. */
  flaggedWork: FlaggedWork[];
  /** Files of a merge conflict, until a head with them has passed its checks. */
  conflicts: string[];
}

/** The pull request, or the branch on a remote. */
export interface ForgeFacts {
  pullRequest: PullRequestReport | null;
  /** No other step has started since the pull request was read. */
  isFresh: boolean;
  /** The head last pushed to the pull request. */
  published: string | null;
  pushed: PushedBranch | null;
  /** Other people's pushes that were merged into the branch. */
  adopted: string[];
  /** Ids of the requests for changes that have gone to a writer. */
  answeredRequests: string[];
  /** Fixes for the forge's checks or the pre-push hook, since those checks last passed or a plain push went through. */
  ciFixes: number;
  /** The head whose failing forge checks an operator has cleared. */
  ciWaivedAt: string | null;
  /** What the issue that the run came from was last labelled with. */
  issueStanding: 'working' | 'needs_someone' | 'done' | 'abandoned' | null;
}

/** Every fact about a run: what its events add up to. */
export interface RunRecord extends Submission {
  version: number;
  createdAt: string;
  updatedAt: string;
  criteria: Criterion[];
  commitStyle: CommitStyle;
  /** The names that the branch had before `branchPrefix` was changed. */
  formerBranches: string[];
  head: string;
  steps: Step[];
  workingMs: number;
  retries: Retry[];
  warnings: string[];
  /** A step was started without a sandbox. */
  unconfined: boolean;
  /** Those that its briefs have held. */
  lessons: QuotedLesson[];

  operator: OperatorFacts;
  flow: FlowFacts;
  work: WorkFacts;
  checks: CheckFacts;
  plan: PlanFacts;
  review: ReviewFacts;
  merge: MergeFacts;
  forge: ForgeFacts;
}

/** Begins the warning of an archiving that failed. Stored warnings are known by these words, so they must not change. */
export const NOT_ARCHIVED = 'The run could not be archived: ';
