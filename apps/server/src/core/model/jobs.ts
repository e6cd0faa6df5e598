import type { Agent, CheckResult, Lens, Reproduce, Role, RunSettings } from '@countersign/shared';
import type { Restore } from './plan-facts.ts';
import type { Conversation, PlacedHead } from './results.ts';

/** Names one job for good, on every machine. `stepId` is made by `openStep`, and is never used again. */
export interface StepKey {
  runId: string;
  stepId: string;
}

/** Where a run works, and how that is set up. Every job carries it, so any job can rebuild a worktree that has gone missing. */
export interface Workplace {
  repo: string;
  /** On a worker, where `repo` is a mirror: the path of the user's checkout. */
  origin?: string;
  branch: string;
  /** Earlier names of the branch, one of which it may still have. */
  formerBranches?: string[];
  /** The run setting `commit.signOff`. */
  signOff?: boolean;
  base: string;
  /** The subfolder that the task was given in, whose pinned versions hold. */
  folder?: string;
  copy: string[];
  setup: string[];
  /** The run setting `env`, for setup, hooks, checks and writers. */
  env: Record<string, string>;
  /** For each setup or check command. */
  commandTimeoutMs: number;
  /** Checks that have passed although these hosts were refused to them. */
  harmlessRefusals?: Pick<CheckResult, 'command' | 'refusedHosts'>[];
}

/** Counted from the step's start. Null is no limit. */
export interface StepLimits {
  timeMs: number | null;
  /** When a writer is told to wrap up. */
  wrapUpMs: number | null;
  idleMs: number | null;
  turnsPerCall: number | null;
  usdPerCall: number | null;
  /** Counted from the start of the agent's process, so that setup takes none of it. */
  callMs: number | null;
  /** What is left of the run's budget for this step. */
  usd: number | null;
  tokens: number | null;
  /** The run's batch has reached its limit, with what its live calls have spent. */
  batchIsSpent?: boolean;
}

export interface CommitOrder {
  /** The whole message, trailers included. */
  message: string;
  /** The message is a writer's own, and so takes the place of a provisional commit's. */
  isWriters?: boolean;
  /** Tried in turn if a hook refuses the message. */
  otherMessages?: string[];
  /** If set, a message in the writer's answer comes first, with these under it. */
  trailers?: string;
  /** The head that the run knows. */
  from: string;
  listChangesSince: string | null;
  /** The base branch, so that a rebase onto it during a writer's call is recognised. */
  baseRef?: string;
  /** If there is new work, its commit takes the place of those from this one up to `from`. */
  replaces?: string;
  /** The commit that holds refused work, for a worktree that lacks it. */
  keptWork?: string;
}

export interface AgentWork {
  kind: 'agent';
  agent: Agent;
  role: Role;
  lens: Lens | null;
  task: string | null;
  /** For `COUNTERSIGN_HEAD`: a commit, or a plan's hash. */
  subject: string;
  /** The commit that a writer's worktree is at, or that a reader gets a clean checkout of. */
  head: string;
  brief: string;
  resume: Conversation | null;
  /** JSON Schema of the answer, for CLIs that can enforce one. */
  answerSchema: Record<string, unknown> | null;
  baselineModel: string | null;
  /** A writer commits when it ends, however it ends. Null makes the agent a reader. */
  commit: CommitOrder | null;
  /** Written to `.countersign/STATUS.md` before the agent starts; changes to it are reported live. */
  statusFile: string | null;
  /** The whole output of the check that a writer is to mend. It is in `.countersign/check.log` during the call. */
  checkLog?: string;
}

/** A tree, by git's id, and the check that it failed in the merge queue. */
export interface FailedTree {
  tree: string;
  check: CheckResult;
}

/** The subfolder that a run's checks are for. */
export interface CheckedFolder {
  path: string;
  /** What the top of the repository adds to its setup and checks, for a change outside it. Null if the top has no checks. */
  topCommands: string[] | null;
}

export interface VerifyWork {
  kind: 'verify';
  head: string;
  commands: string[];
  /** Off where a failure is the expected outcome. */
  rerunFailures: boolean;
  outputs: string[];
  /** Globs that must not differ between the base and the head. */
  protect: string[];
  /** No file matching `testFiles` may have been deleted since this commit. */
  keepTests: { since: string; testFiles: string[] } | null;
  /** The head may hold only the conflict markers that one of these commits has. Empty where no merge can have left any. */
  markersAsIn: string[];
  /** A head with one of these trees fails without another try. */
  failedTrees?: FailedTree[];
  checkedFolder?: CheckedFolder | null;
}

export interface ProveWork {
  kind: 'prove';
  head: string;
  /** The setting `test`. */
  command: string;
  testFiles: string[];
  /** Null for a few test runs' worth. */
  timeMs: number | null;
  /** The commands that have passed at the head, in order. */
  headChecks: PassedCheck[];
  /** Those that have passed at the base. */
  baseChecks: PassedCheck[];
}

export type PassedCheck = Pick<CheckResult, 'command' | 'durationMs'>;

/** A head to put on the base branch, with the message of its merge commit or its squashed commit. */
export interface HeadToLand {
  id: string;
  /** The run's own change is from here to `head`. */
  base: string;
  head: string;
  message: string;
  signOff: boolean;
}

/** A run that was merged into the base branch, with its change as it landed. */
export interface MergedWork extends Pick<HeadToLand, 'id' | 'base' | 'head'> {
  forkPoint: string;
  /** Its commit that a later run started from. */
  held: string;
}

/** A merged run's change, which the server last saw on the base branch. */
export interface NeededLanding extends Omit<MergedWork, 'held'> {
  landedAs: string;
}

export interface MemberWork extends HeadToLand {
  strategy: RunSettings['merge']['strategy'];
  /** It is refused if the base branch no longer holds this commit. */
  forkPoint: string;
  commands: string[];
  /** Earlier members. If one of them is left out of the combination, so is this one. */
  yieldsTo: string[];
  /** The heads of other runs that it holds, earliest first. */
  carries: HeadToLand[];
  /** The merged runs whose work it holds. It is refused if the base branch has dropped one. */
  restsOn: MergedWork[];
  /** The landings of the merged runs whose work it holds. It is refused if the base's upstream has reverted one. */
  needs: NeededLanding[];
  /** The commits that were about to land its own heads or those that it holds. Some may be on the base. */
  candidates: PlacedHead[];
}

/**
 * Merges the members onto the branch `into`, never by rebase, and checks the result with all of their commands. One
 * that does not merge is left out. With `push`, it builds on the branch's upstream. No branch moves.
 */
export interface CombineWork {
  kind: 'combine';
  into: string;
  push: boolean;
  members: [MemberWork, ...MemberWork[]];
  /** Whether a failing check gets a second try. That of a single run always does. */
  rerunFailures: boolean;
  failedTrees: FailedTree[];
}

/** Moves `into` from `from` to `to`, with `push` on its upstream first. Safe to repeat. */
export interface LandWork {
  kind: 'land';
  into: string;
  push: boolean;
  from: string;
  to: string;
}

export interface ReproduceWork {
  kind: 'reproduce';
  head: string;
  /** The commit to use if git no longer has `head`. */
  otherwise?: string;
  /** `isNew`: it has not been run before. */
  reproductions: (Reproduce & { finding: string; isNew: boolean })[];
  /** The only files of the commit that a new reproduction may replace. */
  testFiles: string[];
  /** For each command. */
  timeoutMs: number;
}

/** The remote that a branch is pushed to. Its address holds no credentials. */
export interface PushRemote {
  name: string;
  url: string;
}

/** A merged run's head, and the commit that put its change on the base branch. */
export type LandedHead = Pick<PlacedHead, 'head' | 'commit'>;

/** The work of the runs that a run comes after. */
export interface EarlierWork {
  /** Commits to merge into the base first. */
  include: string[];
  /** Heads within those that have landed, perhaps as other commits. */
  landedWithin?: LandedHead[];
}

/** Makes the branch and worktree, copies and sets up. Safe to repeat. */
export interface PrepareWork extends EarlierWork {
  kind: 'prepare';
  /** Where the base branch is now, and what to merge into that. It replaces the base unless the worktree holds work. */
  latest?: EarlierWork & { commit: string };
}

export type Work =
  | AgentWork
  | VerifyWork
  | ProveWork
  | ReproduceWork
  | PrepareWork
  | CombineWork
  | LandWork
  /** Gives a `verify` result, shared by every run with the same repository, base, commands and variables unless `fresh`. */
  | { kind: 'base_check'; commands: string[]; fresh: boolean }
  /** Gives a `verify` result. `remoteTip` is where the remote has the run's branch, if it has it. */
  | { kind: 'pre_push'; head: string; remote: PushRemote; remoteTip: string | null }
  /** Commits the worktree, after it has restored the files of `restore`. */
  | { kind: 'commit'; order: CommitOrder; restore?: Restore }
  /** Makes a freed worktree again and sets it up, from `head` if its branch is gone. */
  | { kind: 'rebuild'; head: string }
  /**
   * Moves the branch to a commit, usually back, keeping what it drops under `refs/countersign/`. With `from`, only if
   * the worktree holds just that commit.
   */
  | { kind: 'undo'; to: string; from?: string }
  /** Merges a commit into the run's worktree. With `replaces`, it takes the place of that commit of another run, and goes into the run's base too. */
  | { kind: 'sync'; commit: string; message: string; replaces?: string }
  /**
   * Removes the worktree, after a hurried commit of anything that exists only there. If the guard refuses that, the
   * worktree stays. With `onlyIfSettled` it commits nothing, and fails unless the worktree is clean and at `order.from`.
   * With `keepsHead` the branch stays where it is, and the work is kept under `refs/countersign/`.
   * `cleansUp` says what a merged run gives up: with `branch`, that is deleted too.
   */
  | {
      kind: 'release';
      order: CommitOrder;
      onlyIfSettled?: true;
      keepsHead?: true;
      cleansUp?: 'worktree' | 'branch';
      /** When the run's steps could write in the worktree. With it, a person's ignored files are kept. */
      stepTimes?: Period[];
    };

/** In milliseconds since 1970. */
export interface Period {
  from: number;
  to: number;
}

export interface Job<W extends Work = Work> {
  key: StepKey;
  workplace: Workplace;
  limits: StepLimits;
  work: W;
}
