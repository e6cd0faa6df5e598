import type { Diff } from '@countersign/shared';
import type { CommitStyle } from '../../core/model/commit-style.ts';
import type { PhaseChange, PhaseHistory } from '../../core/model/plan-facts.ts';
import type { FromRepository, RepositoryMarks } from '../../core/model/repository-marks.ts';
import type { ForgottenLanding, HeadFindings, HistoryFinding } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { CommitFiles } from '../commit-files.ts';
import type { KnownSecrets } from '../commits/guard.ts';
import type { CheckoutState } from './checkout-state.ts';
import type { BranchChange, BranchProgress } from './landed-change.ts';
import type { BranchAtTip } from './landing-fate.ts';

export interface StartingPoint {
  /** The repository's top folder, with links resolved. */
  repo: string;
  base: string;
  /** The local branch that the base names; null for a tag, a bare commit or a detached HEAD. */
  baseRef: string | null;
}

/** Reads a repository's history. Nothing here changes a worktree, so the server calls it directly. */
export interface Repositories {
  /** Throws a `Refusal` for a path that is no repository, a repository with no commit, and an unknown base. */
  locate(path: string, base: string | undefined): Promise<StartingPoint>;
  /** A name that a checkout shares with its linked worktrees: the main checkout's path, or else git's own folder. */
  identify(repo: string): Promise<string>;
  marks(repo: string): RepositoryMarks;
  /** Those of `items` that come from the repository that is now at this path, and not from one that was there before. */
  ownAmong<Item extends FromRepository>(repo: string, items: Item[]): Promise<Item[]>;
  /** Null if the branch is gone. */
  tip(repo: string, branch: string): Promise<string | null>;
  hasCommit(repo: string, commit: string): Promise<boolean>;
  /** The checkout or worktree that is on the branch, if any. */
  checkedOutAt(repo: string, branch: string): Promise<string | null>;
  /** The name that a branch which is gone has now. Null unless git's logs name exactly one. */
  renamedTo(repo: string, branch: string): Promise<string | null>;
  /** How the user's checkout differs from its commit and its upstream. Null if git cannot say so quickly. */
  checkoutState(repo: string): Promise<CheckoutState | null>;
  /** Looks at a head that is about to replace the run's own. */
  inspectHead(run: RunRecord, head: string): Promise<HeadFindings>;
  phaseChanges(repo: string, history: PhaseHistory): Promise<PhaseChange[]>;
  /** The latest commit between the run's base and `tip` that was made for the run. */
  lastCommitOf(run: RunRecord, tip: string): Promise<string | null>;
  /** The ids of the runs that have commits under `refs/countersign/`. */
  runsWithKeptCommits(repo: string): Promise<Set<string>>;
  /** Looks among the run's kept commits for one whose change the base branch has at `tip`. */
  findForgottenLanding(run: RunRecord, tip: string): Promise<ForgottenLanding | null>;
  /** What the guard refuses in the commits that `head` adds to the run's base. */
  scanHistory(run: RunRecord, head: string, secrets: KnownSecrets): Promise<HistoryFinding[]>;
  /** The paths that `head` changes on the run's base branch. Undefined if they are too many to keep. */
  filesToLand(run: RunRecord, head: string): Promise<string[] | undefined>;
  /** The tips of a base branch and of its copies from a remote, by their refs, in order of those. */
  tipsOfBase(repo: string, baseRef: string): Promise<Map<string, string>>;
  /** The paths that a run changes, and the names that `tip` has moved them to. */
  pathsOfChange(repo: string, change: BranchChange, tip: string): Promise<string[]>;
  /** For asking what has become of the changes that landed on a branch. */
  branchAt(repo: string, tip: string): BranchAtTip;
  progress(repo: string, from: string, to: string): Promise<BranchProgress>;
  /** The first of a branch's new commits that holds the whole change, however it came there. */
  findLanding(repo: string, change: BranchChange, progress: BranchProgress): Promise<string | null>;
  /** `message` with the people whose commits a squash of the run's head would hide. */
  withCredits(run: RunRecord, message: string): Promise<string>;
  /** Bounded in memory: past a limit, files are listed without their patch. */
  diff(repo: string, from: string, to: string): Promise<Diff>;
  /** Whether git-crypt has a key there. */
  isUnlocked(repo: string): boolean;
  /** The lines of each file that git-crypt encrypts at the commit, by its path. */
  encryptedLines(repo: string, commit: string): Promise<Map<string, Set<string>>>;
  /** What `to` holds beyond git's own merge of `base` into `from`. Null where git cannot make that merge. */
  resolution(repo: string, from: string, base: string, to: string): Promise<Diff | null>;
  /** From the history up to `base`, and the files of the checkout. */
  commitStyle(repo: string, base: string, scrub: (text: string) => string): Promise<CommitStyle>;
  /** The messages of the latest commits that `to` has and `from` lacks: of those that touch `paths`, if any do. */
  messages(repo: string, from: string, to: string, paths: string[]): Promise<string[]>;
  /** The path of every file at the commit. */
  listFiles(repo: string, commit: string): Promise<string[]>;
  /** For following one file to the next. */
  filesAt(repo: string, commit: string): Promise<CommitFiles>;
  /** The text of those of `paths` that exist at the commit. */
  readFiles(repo: string, commit: string, paths: string[]): Promise<Record<string, string>>;
}
