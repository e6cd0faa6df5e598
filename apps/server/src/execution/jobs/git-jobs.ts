import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommitOrder, Work } from '../../core/model/jobs.ts';
import type { CommitResult, PrepareResult } from '../../core/model/results.ts';
import { removeScratchWorktree, removeWorktree, SetupFailure } from '../../workspace/checkout.ts';
import { commitWork } from '../../workspace/commit.ts';
import { GitError } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history.ts';
import { followSubmodules } from '../../workspace/merging.ts';
import { rewind } from '../../workspace/restore.ts';
import { type Bench, temporaryFolder } from './bench.ts';
import { NO_HOOKS, RepositoryHooks } from './hooks.ts';
import { bareWorktree, readyWorktree } from './setup.ts';
import { runShell } from './shell.ts';
import type { Outcome, Step } from './step.ts';

export async function prepare(
  step: Step,
  open: () => Promise<Bench>,
  include: string[],
): Promise<Outcome<PrepareResult>> {
  const { base } = step.job.workplace;
  try {
    const worktree = await readyWorktree(step, await open(), base, include);
    return { kind: 'prepare', base: worktree.notes.base ?? base, head: (await worktree.tip()) ?? base, failure: null };
  } catch (error) {
    if (step.signal.aborted || !(error instanceof SetupFailure || error instanceof GitError)) throw error;
    return { kind: 'prepare', base, head: base, failure: { message: error.message, output: error.output } };
  }
}

/** Commits the worktree. `plainly` is without hooks or a signature, as is any commit of a cancelled step. */
export async function commit(
  step: Step,
  bench: Bench,
  order: CommitOrder,
  { plainly = false } = {},
): Promise<CommitResult> {
  const { base, commandTimeoutMs } = step.job.workplace;
  const worktree = await bareWorktree(step, bench, order.from);
  return commitWork(worktree, order, {
    base,
    hooks: plainly ? NO_HOOKS : new RepositoryHooks(step, bench, worktree),
    timeoutMs: commandTimeoutMs,
    vetOwnCommits: !plainly,
    hurry: plainly ? AbortSignal.abort() : step.cancelled,
  });
}

export async function undo(step: Step, bench: Bench, to: string): Promise<Outcome> {
  const worktree = await bareWorktree(step, bench, to);
  const before = await worktree.tip();
  worktree.notes.record({ merging: null });
  for (const ref of await rewind(worktree, to)) {
    step.transcript.add('notice', `What was undone is kept as ${ref}.`);
  }
  if (before) await followSubmodules(worktree, before);
  return { kind: 'undo', head: to };
}

const UNSAVED_IN_SUBMODULE = 'git status --porcelain && git log -1 --oneline --all --not --remotes --tags';

/** No commit of the run holds a submodule's work. An agent can write a submodule's settings, so git runs as a check does. */
async function refuseIfSubmodulesHoldWork(step: Step, bench: Bench): Promise<void> {
  if (!existsSync(join(bench.site.path, '.gitmodules'))) return;
  const ask = `found=$(${UNSAVED_IN_SUBMODULE}) && test -z "$found" || { echo "$displaypath: $found"; exit 1; }`;
  const { status, output } = await runShell(step, bench, `git submodule --quiet foreach --recursive '${ask}'`);
  if (status !== 'passed') throw new Error(`A submodule may hold work that is uncommitted or unpushed.\n${output}`);
}

export async function release(step: Step, bench: Bench, work: Extract<Work, { kind: 'release' }>): Promise<Outcome> {
  const { site } = bench;
  const { order } = work;
  if (existsSync(site.path)) {
    const worktree = await bareWorktree(step, bench, order.from);
    if (work.onlyIfSettled && !(await worktree.isSettledAt(order.from)))
      throw new Error('It holds changes that the run does not know. Archiving the run commits them to its branch.');
    await refuseIfSubmodulesHoldWork(step, bench);
    const { status, output } = await commit(step, bench, order, { plainly: true });
    if (status === 'failed') throw new Error(`The worktree is kept, as its work could not be committed: ${output}`);
  }
  await removeScratchWorktree(bench.scratch().site);
  await removeWorktree(site);
  await rm(temporaryFolder(step.home, step.job.key.runId), { recursive: true, force: true });
  return { kind: 'release', head: (await repositories.tip(site.repo, site.branch)) ?? order.from };
}
