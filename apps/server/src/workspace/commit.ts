import type { CommitOrder } from '../core/model/jobs.ts';
import type { CommitResult } from '../core/model/results.ts';
import { adoptAgentCommits } from './agent-commits.ts';
import { repairDotGitFile } from './checkout.ts';
import { fallbackIdentity, isOn } from './config.ts';
import { outputOf } from './git.ts';
import { resumeMerge } from './merging.ts';
import { stageAll } from './staging.ts';
import type { Worktree } from './worktree.ts';

export type HookVerdict =
  /** `ran`: a hook may have changed files. */
  { status: 'accepted'; message: string; ran: boolean } | { status: 'rejected' | 'failed'; output: string };

export interface CommitHooks {
  before(message: string): Promise<HookVerdict>;
  after(): Promise<void>;
}

export interface CommitOptions {
  base: string;
  hooks: CommitHooks;
  timeoutMs: number;
  /**
   * Whether to apply the rules for an agent's own commits. False where new commits are a person's, who may rewrite the
   * branch freely.
   */
  checkAgentCommits: boolean;
  /** Once aborted, the work is committed at once: unsigned, and without asking the hooks. */
  finishNow: AbortSignal;
}

type Attempt = Pick<CommitResult, 'status' | 'output'>;

/** A signature that takes longer is waiting for a passphrase that nobody is there to type. */
const SIGNING_TIMEOUT_MS = 20_000;
const UNCHANGED: Attempt = { status: 'unchanged', output: '' };

async function writeCommit(
  worktree: Worktree,
  message: string,
  { finishNow, timeoutMs }: CommitOptions,
): Promise<void> {
  const settings = await worktree.config();
  const args = ['commit', '--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'];
  const options = { input: message.replaceAll('\0', ''), config: fallbackIdentity(settings) };
  if (isOn(settings, 'commit.gpgsign') && !finishNow.aborted) {
    const limit = Math.min(timeoutMs, SIGNING_TIMEOUT_MS);
    const exit = await worktree.tryGit(args, { ...options, timeoutMs: limit, signal: finishNow });
    if (exit.code === 0) return;
    if (!finishNow.aborted) outputOf(args, { ...exit, stderr: `The commit could not be signed. ${exit.stderr}` });
    worktree.clearLocks();
  }
  await worktree.git([...args, '--no-gpg-sign'], options);
}

async function attempt(worktree: Worktree, message: string, commitOptions: CommitOptions): Promise<Attempt> {
  const { hooks, finishNow } = commitOptions;
  const hasWork = async (): Promise<boolean> => (await stageAll(worktree)) || worktree.isMerging;
  if (!(await hasWork())) return UNCHANGED;

  const verdict: HookVerdict = finishNow.aborted
    ? { status: 'accepted', message, ran: false }
    : await hooks.before(message);
  if (verdict.status !== 'accepted' && !finishNow.aborted) return verdict;
  if (verdict.status !== 'accepted' || verdict.ran) {
    worktree.clearLocks();
    if (!(await hasWork())) return UNCHANGED;
  }
  await writeCommit(worktree, verdict.status === 'accepted' ? verdict.message : message, commitOptions);
  if (!finishNow.aborted) await hooks.after();
  return { status: 'committed', output: '' };
}

/**
 * Commits whatever is in the worktree. No process of the run may be alive. A failure to commit is returned as a status,
 * not thrown.
 */
export async function commitWork(
  worktree: Worktree,
  order: CommitOrder,
  commitOptions: CommitOptions,
): Promise<CommitResult> {
  const { base } = commitOptions;
  let parent: string | null = null;
  let outcome: Attempt;
  try {
    worktree.clearLocks();
    repairDotGitFile(worktree);
    parent = await adoptAgentCommits(worktree, order.from, commitOptions.checkAgentCommits);
    await resumeMerge(worktree);
    if (worktree.isMerging) parent = null;
    outcome = await attempt(worktree, order.message, commitOptions);
  } catch (error) {
    outcome = { status: 'failed', output: (error as Error).message };
  }

  const head = (await worktree.tip()) ?? order.from;
  // A commit whose parent is the base is never empty, so git need not be asked in that case.
  const differsFromBase =
    head !== base &&
    (parent === base ||
      !(await worktree.gitSucceeds(['diff-tree', '--quiet', '-r', '--ignore-submodules=none', base, head])));
  const changes = order.listChangesSince ? await worktree.changes(order.listChangesSince, head) : [];
  return { status: outcome.status, output: outcome.output, head, differsFromBase, changes };
}
