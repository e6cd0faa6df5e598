import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitOrder } from '../core/model/jobs.ts';
import type { CommitResult } from '../core/model/results.ts';
import { adoptAgentCommits } from './agent-commits.ts';
import { repairDotGitFile } from './checkout.ts';
import { fallbackIdentity, isOn } from './config.ts';
import { outputOf } from './git.ts';
import { resumeMerge, untouchedConflicts } from './merging.ts';
import { takeOverWorktree } from './outside-changes.ts';
import { stageAll } from './staging.ts';
import { findSubmoduleWork, unstageUnpublishedPointers, updateSubmodules } from './submodules.ts';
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
  /** Whether to apply the rules for the commits that a writer made itself. A person's are taken as they are. */
  checkAgentCommits: boolean;
  /** Once aborted, the work is committed at once: unsigned, and without asking the hooks. */
  finishNow: AbortSignal;
}

type Attempt = Pick<CommitResult, 'status' | 'output'>;

/** A signature that takes longer is waiting for a passphrase that nobody is there to type. */
const SIGNING_TIMEOUT_MS = 20_000;
const UNCHANGED: Attempt = { status: 'unchanged', output: '' };

/** Commits the index as it is. */
export async function writeCommit(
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

/** Stages what is to be committed, and says whether there is anything. */
async function stage(worktree: Worktree, base: string): Promise<boolean> {
  if (!(await stageAll(worktree))) return worktree.isMerging;
  return !(await unstageUnpublishedPointers(worktree, base)) || stage(worktree, base);
}

async function attempt(worktree: Worktree, message: string, commitOptions: CommitOptions): Promise<Attempt> {
  const { base, hooks, finishNow } = commitOptions;
  const untouched = await untouchedConflicts(worktree);
  if (untouched.length > 0)
    return { status: 'unresolved', output: `Nobody has resolved the conflict in:\n${untouched.join('\n')}` };
  const hasWork = (): Promise<boolean> => stage(worktree, base);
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

/** Git leaves submodules where they were when someone rebases, merges or resets. */
async function catchUpSubmodules(worktree: Worktree): Promise<void> {
  const since = worktree.notes.submodulesAt ?? worktree.notes.setup?.at;
  if (since && existsSync(join(worktree.gitDir, 'modules'))) await updateSubmodules(worktree, since);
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
  let submodules: CommitResult['submodules'];
  try {
    await takeOverWorktree(worktree, order.from);
    worktree.clearLocks();
    repairDotGitFile(worktree);
    worktree.notes.record({ heldPointers: [] });
    await adoptAgentCommits(worktree, commitOptions.checkAgentCommits, order.baseRef);
    await catchUpSubmodules(worktree);
    await resumeMerge(worktree);
    parent = worktree.isMerging ? null : await worktree.tip();
    outcome = await attempt(worktree, order.message, commitOptions);
    worktree.notes.record({ submodulesAt: await worktree.tip() });
    submodules = (await findSubmoduleWork(worktree, base)) ?? undefined;
  } catch (error) {
    outcome = { status: 'failed', output: (error as Error).message };
  }

  const head = (await worktree.tip()) ?? order.from;
  // A commit whose parent is the base is never empty, so git need not be asked in that case.
  const differsFromBase =
    head !== base &&
    ((parent === base && outcome.status === 'committed') ||
      !(await worktree.gitSucceeds(['diff-tree', '--quiet', '-r', '--ignore-submodules=none', base, head])));
  const changes = order.listChangesSince ? await worktree.changes(order.listChangesSince, head) : [];
  const broughtCommits = head !== order.from && parent !== order.from;
  return {
    ...outcome,
    head,
    differsFromBase,
    changes,
    ...(broughtCommits && { broughtCommits }),
    ...(submodules && { submodules }),
  };
}
