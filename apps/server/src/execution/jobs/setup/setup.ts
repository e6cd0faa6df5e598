import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { describeRefusedHosts } from '@countersign/shared/wording';
import { LRUCache } from 'lru-cache';
import { isLockFile } from '../../../core/patterns/file-kinds.ts';
import { refillIfEmptied } from '../../../workspace/outside-changes.ts';
import { splitSetup } from '../../../workspace/setup/install-commands.ts';
import {
  readSetupChanges,
  type SetupChanges,
  saveEdits,
  undoSetupChanges,
} from '../../../workspace/setup/setup-changes.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import { sortOutLeftovers } from '../../../workspace/setup/writers-leftovers.ts';
import { fetchSubmodules } from '../../../workspace/submodules/fetch.ts';
import { fetchMissingSubmodules } from '../../../workspace/submodules/submodules.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { findWorktree, makeWorktree } from '../../../workspace/worktree-lifecycle.ts';
import { installKeys, sourcesKey } from '../../checkouts/inputs.ts';
import { originOf, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { SavedInstalls } from '../../checkouts/saved-installs.ts';
import type { JobContext } from '../context.ts';
import type { RunningStep } from '../step.ts';
import { explainCheckoutFailure, requireLfsIfUsed } from './lfs.ts';
import { copyPrivateFiles, runSetupCommands } from './setup-commands.ts';
import { commandsToGuard, type Origin } from './setup-logins.ts';
import { startNewWorktree } from './starting-commit.ts';

const pinsPackages = (path: string): boolean => isLockFile(path) || /(^|\/)requirements[^/]*\.txt$/.test(path);

/** The keys of installs that turned out not to work as a copy, so that they do not run twice for each worktree. */
const notCopyable = new LRUCache<string, true>({ max: 100 });

/**
 * Has the worktree's install made in a clean checkout, which the checks need anyway, and copies it from there. One that
 * would not work as a copy, or not with the writers' caches, runs in the worktree. Returns the command that did not
 * pass, if any.
 */
async function install(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  origin: Origin,
): Promise<CheckResult | null> {
  const { commit } = origin;
  const { installs, tools } = splitSetup(step.job.workplace.setup);
  const sources = await sourcesKey(step, context);
  const keys = await installKeys(step, worktree, commit, sources);
  const [key] = keys;
  const { caches } = context;
  const staysBehind = tools.some((tool) => tool.isTiedToFolder || (caches && tool.fillsOnlyCaches));
  if (key && !notCopyable.has(key) && !staysBehind) {
    const saved = new SavedInstalls(step.home.installs);
    const savedKey = (): string | undefined => keys.find((each) => saved.has(each));
    const failed = savedKey()
      ? null
      : await withCleanCheckout(step, context, (checkout) => checkout.install(commit, sources));
    const found = savedKey() ?? key;
    const needsCaches = caches && saved.needsItsCaches(found, caches);
    if (failed || (!needsCaches && (await saved.copyInto(found, worktree, step.signal)))) return failed;
    notCopyable.set(key, true);
  }
  return runSetupCommands(step, context, worktree, installs, origin);
}

/** What setup changes in a clean checkout, where nobody else works. Null if it does not pass there. */
function findSetupChanges(
  step: RunningStep,
  context: JobContext,
  runsWorktree: Worktree,
  commit: string,
): Promise<SetupChanges | null> {
  step.transcript.add('notice', 'Files changed during setup. It runs in a clean checkout, to tell which were its own.');
  return withCleanCheckout(step, context, async (checkout) => {
    const { worktree } = checkout.files;
    await checkout.checkOut(commit);
    await copyPrivateFiles(step, worktree);
    if (await checkout.runSetup(step.job.workplace.setup, commit)) return null;
    return readSetupChanges(worktree, runsWorktree);
  }).catch((error: Error) => {
    step.transcript.add('notice', `That could not be told: ${error.message}`);
    return null;
  });
}

/**
 * Runs the setup commands. Returns the one that did not pass, if any. Nobody can be at work in a worktree that `isNew`.
 */
async function runSetup(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  { isNew = false } = {},
): Promise<CheckResult | null> {
  const { setup: commands, base } = step.job.workplace;
  const at = (await worktree.tip()) ?? base;
  if (commands.length > 0) {
    const edits = await saveEdits(worktree, join(step.folder, 'edits'));
    const origin = originOf(step, context, worktree, at);
    origin.isBase &&= isNew && worktree.notes.firstWriterAt === null;
    origin.leftovers = await sortOutLeftovers(worktree, await commandsToGuard(step, context, worktree, origin));
    let hasPassed = false;
    try {
      const failed =
        (await install(step, context, worktree, origin)) ??
        (await runSetupCommands(step, context, worktree, splitSetup(commands).others, origin));
      if (failed) return failed;
      hasPassed = true;
    } finally {
      const find = async (): Promise<SetupChanges | null> =>
        hasPassed ? findSetupChanges(step, context, worktree, at) : null;
      const kept = await undoSetupChanges(worktree, edits, isNew && edits.stamps.size === 0 ? undefined : find);
      if (kept) step.transcript.add('notice', `Files that setup changed were put back. What they held is in ${kept}.`);
    }
  }
  worktree.notes.record({ setup: { commands, at }, needsSetup: false });
  return null;
}

function setupChanged(step: RunningStep, worktree: Worktree): boolean {
  return JSON.stringify(worktree.notes.setup?.commands) !== JSON.stringify(step.job.workplace.setup);
}

/**
 * Runs setup again if its commands or a lock file have changed, so that a writer can run the checks itself. A failure
 * does not keep the writer from starting, as it may have been called to mend just that.
 */
export async function refreshSetup(step: RunningStep, context: JobContext, worktree: Worktree): Promise<void> {
  const { setup } = worktree.notes;
  const tip = await worktree.tip();
  if (!setup || !tip || step.job.workplace.setup.length === 0 || worktree.isMerging) return;
  const isStale =
    setupChanged(step, worktree) || (await worktree.changes(setup.at, tip)).some(({ path }) => pinsPackages(path));
  const failed = isStale && (await runSetup(step, context, worktree));
  if (failed) step.transcript.add('notice', setupFailure(failed).message);
}

/**
 * Fetches submodules, copies the files of `copy` and runs `setup`. Returns the setup command that did not pass, if any.
 */
async function setUpWorktree(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  isNew: boolean,
): Promise<CheckResult | null> {
  await requireLfsIfUsed(worktree);
  await (worktree.notes.setup ? fetchMissingSubmodules : fetchSubmodules)(worktree, step.signal);
  await copyPrivateFiles(step, worktree);
  return runSetup(step, context, worktree, { isNew });
}

const CUT_SHORT = { timeout: 'timed out', watcher: 'watches for changes, and never ends' };

function setupFailure(failed: CheckResult): SetupFailure {
  const how = failed.cutShort ? CUT_SHORT[failed.cutShort] : `failed with exit code ${failed.exitCode}`;
  const cause = failed.refusedHosts ? ` ${describeRefusedHosts(failed.refusedHosts)}` : '';
  return new SetupFailure(`The setup command "${failed.command}" ${how}.${cause}`, failed.output);
}

async function checkOut(
  step: RunningStep,
  context: JobContext,
  start: string,
  signal?: AbortSignal,
): Promise<Worktree> {
  const { work, workplace } = step.job;
  const worktree = await makeWorktree(context.location, start, signal).catch((error) => {
    throw explainCheckoutFailure(context.location, error);
  });
  if (worktree.notes.base === null)
    await startNewWorktree(worktree, workplace.base, work.kind === 'prepare' ? work : { include: [] });
  return worktree;
}

async function refill(step: RunningStep, worktree: Worktree): Promise<void> {
  if (!(await refillIfEmptied(worktree))) return;
  step.transcript.add('notice', 'Most of the files were missing, and are back. To delete that many, use `git rm`.');
}

/** The run's worktree, ready for work. One that has gone missing is rebuilt, from `head` if its branch went too. */
export async function readyWorktree(step: RunningStep, context: JobContext, head: string): Promise<Worktree> {
  const found = findWorktree(context.location);
  const worktree = found ?? (await checkOut(step, context, head, step.signal));
  if (found) await refill(step, found);
  const isRepeat = step.job.work.kind === 'prepare' && setupChanged(step, worktree);
  const failed =
    !worktree.notes.setup || worktree.notes.needsSetup || isRepeat
      ? await setUpWorktree(step, context, worktree, !found)
      : null;
  if (failed) throw setupFailure(failed);
  return worktree;
}

/** The run's worktree for a job that runs only git, and so needs no setup. */
export async function worktreeWithoutSetup(step: RunningStep, context: JobContext, head: string): Promise<Worktree> {
  const found = findWorktree(context.location);
  if (found) await refill(step, found);
  return found ?? checkOut(step, context, head);
}

/** The run's worktree for a commit. If it has lost its packages and a person has edited it, hooks may need setup. */
export async function worktreeForCommit(step: RunningStep, context: JobContext, head: string): Promise<Worktree> {
  const worktree = await worktreeWithoutSetup(step, context, head);
  const needsSetup = worktree.notes.needsSetup && (await worktree.status()).length > 0;
  return needsSetup ? readyWorktree(step, context, head) : worktree;
}

/** The run's worktree, without setup. Null if it holds anything but that commit. */
export async function worktreeCleanAt(step: RunningStep, context: JobContext, head: string): Promise<Worktree | null> {
  const found = findWorktree(context.location);
  if (found && !found.notes.isRefilling && (await found.isCleanAt(head))) return found;
  const worktree = await worktreeWithoutSetup(step, context, head);
  return (await worktree.isCleanAt(head)) ? worktree : null;
}
