import {
  BudgetKey,
  CheckResult,
  Exit,
  LineComment,
  Proof,
  PullRequest,
  PushedBranch,
  RefusedHosts,
  ReproductionResult,
  SandboxProblem,
  StepFailure,
  Telemetry,
  Time,
} from '@countersign/shared';
import { z } from 'zod';

/** A CLI conversation. `totals` is the engine's own note of what the CLI has counted so far, so a resume adds only the rest. */
export const Conversation = z.object({ id: z.string(), totals: z.record(z.string(), z.number()) });
export type Conversation = z.infer<typeof Conversation>;

export const FileChange = z.object({ path: z.string(), status: z.enum(['added', 'modified', 'deleted']) });
export type FileChange = z.infer<typeof FileChange>;

/** What submodules hold that would not be delivered with the branch. */
export const SubmoduleWork = z.object({
  paths: z.array(z.string()),
  /** A line for each file or commit. */
  listing: z.string(),
  /** Changes whenever the work does. */
  fingerprint: z.string(),
  /** The branch itself points to a commit that a submodule's remote does not have. */
  isCommitted: z.boolean(),
});
export type SubmoduleWork = z.infer<typeof SubmoduleWork>;

export const CommitResult = z.object({
  /**
   * `refused`: the guard found a secret or a huge file. `rejected`: a hook refused. `unresolved`: nobody has touched a
   * conflict that shows no markers. `failed`: git failed or hung, or a person is using the worktree. In these cases the
   * work stays in the worktree.
   */
  status: z.enum(['committed', 'unchanged', 'refused', 'rejected', 'unresolved', 'failed']),
  /** The branch's tip afterwards. It may have moved through the agent's own commits whatever the status. */
  head: z.string(),
  /** The head's tree is not the base's. */
  differsFromBase: z.boolean(),
  /** Between `CommitOrder.listChangesSince` and the head; empty unless asked for. */
  changes: z.array(FileChange),
  output: z.string(),
  /** With `rejected`: whether the hook was one that judges the message, and git's id of the files that it saw. */
  refusal: z.object({ ofMessage: z.boolean(), tree: z.string() }).optional(),
  /** A hook refused the first message, and accepted another. */
  replacedMessage: z.literal(true).optional(),
  /** About hooks that did not run. */
  warnings: z.array(z.string()).optional(),
  /** Those of `warnings` that are about a hook which would have judged a commit in the user's own checkout. */
  skippedHooks: z.array(z.string()).optional(),
  /** The branch has gained commits besides the job's own: a person's, an agent's, or a merge's. */
  broughtCommits: z.boolean().optional(),
  /** Where the branch was moved to, before or during the call, by someone who cannot be its writer. */
  personsHead: z.string().optional(),
  submodules: SubmoduleWork.optional(),
  /** The head skipped the hooks or its signature, and the next commit makes it again. */
  provisional: z.literal(true).optional(),
  /** On a worker: a commit on no branch that holds the refused work. */
  kept: z.string().optional(),
});
export type CommitResult = z.infer<typeof CommitResult>;

export const leavesWorkUncommitted = (
  status: CommitResult['status'],
): status is 'refused' | 'rejected' | 'unresolved' | 'failed' => status !== 'committed' && status !== 'unchanged';

/** What the repository says of a head that holds commits which Countersign did not make. */
export interface HeadFindings {
  /** The head was rebased, or has had the base branch merged in. `forkPoint` is null if the local branch is gone. */
  newBase: { base: string; forkPoint: string | null; differsFromBase: boolean } | null;
  /** It points a submodule elsewhere than its base does. */
  movesSubmodule: boolean;
  /** It skipped the hooks at a stop that the run does not know of, as after a backup is restored. */
  isProvisional: boolean;
}

const ended = {
  /** Monotonic: time that the machine slept, or that the step waited for another run, is left out. */
  durationMs: z.number(),
  /** What the allow-list refused to any process of the step. */
  refusedHosts: RefusedHosts.optional(),
};

export const AgentResult = z.object({
  kind: z.literal('agent'),
  ...ended,
  exit: Exit,
  /** With exit `budget`: which limit. */
  limit: BudgetKey.nullable(),
  answer: z.string(),
  telemetry: Telemetry,
  conversation: Conversation.nullable(),
  /** The conversation to resume no longer exists. */
  resumeFailed: z.boolean(),
  /** The messages that were sent to the CLI while it worked, and that it refused or never took up. */
  refusedMessages: z.array(z.string()).optional(),
  failure: StepFailure.nullable(),
  resetAt: Time.nullable(),
  /** The provider's message names one model, so the rest of the account is spared. */
  modelOnly: z.boolean(),
  /** A writer's. Null for a reader, and for a writer whose work is still uncommitted as its runner died. */
  commit: CommitResult.nullable(),
  /** A reader's: it changed tracked files or HEAD in its clean checkout. */
  tampered: z.boolean(),
  /** What `.countersign/STATUS.md` held at the end, if the job had one. */
  statusFile: z.string().nullable(),
});
export type AgentResult = z.infer<typeof AgentResult>;

export const PrepareResult = z.object({
  kind: z.literal('prepare'),
  ...ended,
  /** The commit that the branch starts from: the job's base, with its `include` merged in. */
  base: z.string(),
  /** The commit of the base branch that took the place of the job's base, if one did. */
  forkPoint: z.string().optional(),
  head: z.string(),
  failure: z.object({ message: z.string(), output: z.string() }).nullable(),
  warnings: z.array(z.string()).optional(),
});
export type PrepareResult = z.infer<typeof PrepareResult>;

export const VerifyResult = z.object({
  kind: z.literal('verify'),
  ...ended,
  /** `unsettled`: nothing ran, because the worktree has uncommitted work or is not at the job's head. */
  status: z.enum(['passed', 'failed', 'error', 'skipped', 'unsettled']),
  /** In order, ending with the first that did not pass. Built-in checks appear when they apply. */
  checks: z.array(CheckResult),
  /** The first path, other than prose, that the head changes outside the job's `checkedFolder`. */
  outsidePath: z.string().optional(),
  /** About a pre-push hook that would have run in the user's own checkout. */
  skippedHooks: z.array(z.string()).optional(),
});
export type VerifyResult = z.infer<typeof VerifyResult>;

export const ProveResult = z.object({ kind: z.literal('prove'), ...ended, proof: Proof });
export type ProveResult = z.infer<typeof ProveResult>;

export const ReproduceResult = z.object({
  kind: z.literal('reproduce'),
  ...ended,
  results: z.array(ReproductionResult.extend({ finding: z.string() })),
  /** Set if they ran on another commit than the one that was asked for. */
  ranAt: z.string().optional(),
});
export type ReproduceResult = z.infer<typeof ReproduceResult>;

export const CommitStepResult = z.object({ kind: z.literal('commit'), ...ended, commit: CommitResult });
export const UndoResult = z.object({
  kind: z.literal('undo'),
  ...ended,
  head: z.string(),
  /** Nothing was undone, as the worktree holds work that the run does not know. */
  declined: z.literal(true).optional(),
});
export const RebuildResult = z.object({ kind: z.literal('rebuild'), ...ended });
export const ReleaseResult = z.object({
  kind: z.literal('release'),
  ...ended,
  head: z.string(),
  /** With `keepsHead`, the ref that holds what was left in the worktree. */
  kept: z.string().optional(),
  /** The folder in the home's `kept/` that a person's ignored files were moved to, and some of their names. */
  moved: z.object({ folder: z.string(), names: z.string() }).optional(),
  /** What became of the work that was in the worktree, if the branch does not hold it for good. */
  unsettled: CommitResult.pick({ status: true, output: true, provisional: true, kept: true }).optional(),
});

/** Something in the branch's history that the guard would have refused. `id` is git's, of the file or the commit. */
export const HistoryFinding = z.object({ id: z.string(), text: z.string() });
export type HistoryFinding = z.infer<typeof HistoryFinding>;

export const ScanResult = z.object({
  kind: z.literal('scan'),
  ...ended,
  findings: z.array(HistoryFinding),
  /** The paths that the head changes on its base branch, unless they are very many. */
  files: z.array(z.string()).optional(),
});
export type ScanResult = z.infer<typeof ScanResult>;

/** A run's head, and the commit from which on a combination holds it. */
export const PlacedHead = z.object({ id: z.string(), head: z.string(), commit: z.string() });
export type PlacedHead = z.infer<typeof PlacedHead>;

const combination = {
  kind: z.literal('combine'),
  ...ended,
  /** The runs that the status is about. Any other of the group was left out, and waits for the next. */
  members: z.array(z.string()),
  checks: z.array(CheckResult),
  message: z.string(),
};

export const CombineResult = z.discriminatedUnion('status', [
  z.object({
    ...combination,
    status: z.literal('passed'),
    from: z.string(),
    to: z.string(),
    placed: z.array(PlacedHead),
    skippedHooks: VerifyResult.shape.skippedHooks,
  }),
  z.object({
    ...combination,
    /** `conflict`: the first run does not merge with the base itself. */
    status: z.enum(['conflict', 'checks_failed']),
    /** What the first run would merge into its branch to catch up. */
    follow: z.object({ tip: z.string(), commit: z.string() }),
    /** The combination's tree, if it failed the last of the checks. */
    failedTree: z.string().optional(),
  }),
  z.object({ ...combination, status: z.literal('refused') }),
]);
export type CombineResult = z.infer<typeof CombineResult>;

export const LandResult = z.object({
  kind: z.literal('land'),
  ...ended,
  /** `raced`: the base moved first. `unknown`: it failed, and the base could not be read to see whether it moved. */
  status: z.enum(['landed', 'raced', 'refused', 'unknown']),
  message: z.string(),
  /** With `refused`: the user's uncommitted files that are in the way. */
  files: z.array(z.string()).optional(),
  /** With `landed`: where it was pushed, such as `origin/main`. */
  pushedTo: z.string().optional(),
  /** Why the local branch was not moved after that push. */
  leftBehind: z.object({ message: z.string() }).optional(),
});
export type LandResult = z.infer<typeof LandResult>;

/** Of a step of 0.1.0. */
export const MergeResult = z.object({
  kind: z.literal('merge'),
  ...ended,
  /** `refused`: it cannot land as things are, for example over the user's uncommitted work; `message` says why. */
  status: z.enum(['merged', 'conflict', 'checks_failed', 'refused']),
  /** The base branch's tip when the job ended. */
  baseTip: z.string(),
  /** Those run on the merge commit. */
  checks: z.array(CheckResult),
  /** The merge commit's tree, if it failed the last of those. */
  failedTree: z.string().optional(),
  message: z.string(),
});

/** With `conflicts`, the merge is left in progress in the worktree, and the next commit concludes it. */
export const SyncResult = z.object({
  kind: z.literal('sync'),
  ...ended,
  head: z.string(),
  conflicts: z.array(z.string()),
  /** With `replaces`: the run's base, with the commit merged into it. */
  base: z.string().optional(),
  provisional: CommitResult.shape.provisional,
});

export const PullRequestReport = PullRequest.extend({
  /** The names and output of the failing checks. */
  ciOutput: z.string(),
  /** Standing requests for changes, from people with write access only. */
  changeRequests: z.array(
    z.object({ id: z.string(), by: z.string(), message: z.string(), comments: z.array(LineComment) }),
  ),
  /** Where a head that someone else pushed leaves the base branch, if that is no longer the run's base. */
  laterBase: z.string().optional(),
  /** The commit that it was merged as. */
  landedAs: z.string().optional(),
  /** The tip of the base branch, if the head conflicts with it. */
  conflictsWith: z.string().optional(),
  /** Checks that the repository calls for, and that have given no result. `overdue` once they are unlikely to. */
  missingChecks: z.object({ names: z.array(z.string()), overdue: z.boolean() }).optional(),
});
export type PullRequestReport = z.infer<typeof PullRequestReport>;

export const ForgeResult = z.object({
  kind: z.literal('forge'),
  ...ended,
  pullRequest: PullRequestReport.nullable(),
  failure: z.string().nullable(),
  /** The failure is a rate limit that lifts at this time. */
  retryAt: Time.optional(),
  /** The failure should pass by itself, as an outage does, though nobody knows when. */
  transient: z.literal(true).optional(),
  /** The forge was asked to merge, and may yet do so. */
  unsettled: z.literal(true).optional(),
});
export type ForgeResult = z.infer<typeof ForgeResult>;

export const PushResult = z.object({
  kind: z.literal('push'),
  ...ended,
  /** Exactly one of these two is null. */
  pushed: PushedBranch.nullable(),
  failure: z.string().nullable(),
});
export type PushResult = z.infer<typeof PushResult>;

/** A job that gave no result of its own kind. An agent job that got as far as its process never ends this way. */
export const AbortedResult = z.object({
  kind: z.literal('aborted'),
  ...ended,
  /** `crashed`: the machine's trouble, such as a full disk or a missing repository; `message` says what. */
  exit: z.enum(['stopped', 'interrupted', 'lost', 'budget', 'crashed']),
  message: z.string(),
  /** The step did none of its work, because its machine has no sandbox. */
  noSandbox: SandboxProblem.optional(),
  /** `message` names a fault that may pass, such as a full disk. */
  isMachineFault: z.literal(true).optional(),
  /** The fault is that the repository is not where it was. */
  lacksRepository: z.boolean().optional(),
});
export type AbortedResult = z.infer<typeof AbortedResult>;

export const StepResult = z.discriminatedUnion('kind', [
  AgentResult,
  PrepareResult,
  VerifyResult,
  ProveResult,
  ReproduceResult,
  CommitStepResult,
  UndoResult,
  RebuildResult,
  ReleaseResult,
  ScanResult,
  CombineResult,
  LandResult,
  MergeResult,
  SyncResult,
  ForgeResult,
  PushResult,
  AbortedResult,
]);
export type StepResult = z.infer<typeof StepResult>;

/** A head of a run that is on the base branch, and that the run has no record of, as after a backup is restored. */
export interface ForgottenLanding extends Pick<HeadFindings, 'newBase'> {
  head: string;
  /** The first commit of the base branch that holds its change. */
  commit: string;
}

export function skippedHooksIn(result: StepResult): string[] {
  if ('commit' in result) return result.commit?.skippedHooks ?? [];
  return ('skippedHooks' in result && result.skippedHooks) || [];
}
