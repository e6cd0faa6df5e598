import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { CleanCheckout, checkoutPaths } from '../../workspace/clean-checkout.ts';
import { removeTree, unlockTree } from '../../workspace/files/folders.ts';
import { changedSince, type Inventory, isFolderStamp } from '../../workspace/files/inventory.ts';
import { decodePath } from '../../workspace/files/raw-paths.ts';
import { matchesIn, splitSetup } from '../../workspace/setup/install-commands.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import type { JobContext } from '../jobs/context.ts';
import { requireLfsIfUsed } from '../jobs/setup/lfs.ts';
import { copyPrivateFiles, runSetupCommands } from '../jobs/setup/setup-commands.ts';
import type { Origin } from '../jobs/setup/setup-logins.ts';
import type { RunningStep } from '../jobs/step.ts';
import { Turns } from '../jobs/turns.ts';
import { copyMissingCaches } from './cache-copy.ts';
import { installKeys, isBase, isLayered, settingsKey, sourcesKey } from './inputs.ts';
import { rememberedTrial, tryWithoutLogins } from './login-trial.ts';
import { CheckoutPool } from './pool.ts';
import { namesItsFolder, SavedInstalls } from './saved-installs.ts';

/** Jobs that need the same install wait for the first of them, and copy it. */
const installTurns = new Turns();

/** A clean checkout in the hands of one job, which can have it set up for any commit, any number of times. */
export class LentCheckout {
  /** Whether the layer of the caches has been made ready since the checkout was last switched or restored. */
  private hasCaches = false;

  constructor(
    private readonly step: RunningStep,
    /** Commands that are run with this context run in the checkout. */
    readonly context: JobContext,
    readonly files: CleanCheckout,
  ) {}

  /** Leaves the commit's files, for work with git alone. */
  async checkOut(commit: string): Promise<void> {
    await this.switchTo(commit, await sourcesKey(this.step, this.context));
  }

  /**
   * Leaves the commit, the files of `copy` and what `setup` makes from them, and nothing else. Returns the setup
   * command that did not pass, if any.
   */
  async setUp(commit: string): Promise<CheckResult | null> {
    const { step, context, files } = this;
    const sources = await sourcesKey(step, context);
    const key = `${commit} ${isBase(step, commit)} ${sources}`;
    this.hasCaches = false;
    if (await files.returnToSetup(key)) {
      await this.prepareCaches();
      return null;
    }

    const { setup, copy } = step.job.workplace;
    const { installs, others } = splitSetup(setup);
    const failed = (await this.install(commit, sources)) ?? (await this.runSetup(others, commit));
    if (failed) return failed;
    await this.prepareCaches();
    const hasMadeMore = others.length > 0 || copy.length > 0 || (installs.length > 0 && !files.hasInstall);
    if (hasMadeMore) await files.recordSetup(key);
    else files.recordInstallAsSetup(key);
    return null;
  }

  /** As `setUp`, but stops after the installs with which `setup` begins. */
  async install(commit: string, sources: string): Promise<CheckResult | null> {
    const { step, files } = this;
    const keys = await this.switchTo(commit, sources);
    if (files.hasAttributes) await requireLfsIfUsed(files.worktree);
    files.worktree.notes.record({ privatePaths: [] });
    await copyPrivateFiles(step, files.worktree);
    const key = keys.at(-1);
    if (!key || files.hasInstall) return null;

    const before = await files.untracked();
    if (await this.copyInstall(keys, before.files)) return null;
    const copyOrRun = async (): Promise<CheckResult | null> =>
      (await this.copyInstall(keys, before.files)) ? null : this.runInstall(commit, key, before.files);
    return installTurns.take(step, key, { what: 'the install', aloneMs: Infinity }, copyOrRun);
  }

  /** Runs setup commands on the commit that is checked out. Returns the one that did not pass, if any. */
  async runSetup(commands: string[], commit: string): Promise<CheckResult | null> {
    const { step, context, files } = this;
    const origin = originOf(step, context, files.worktree, commit);
    if (!origin.isBase) await this.prepareCaches();
    return runSetupCommands(step, context, files.worktree, commands, origin);
  }

  /** Where overlays do not work, the layer of the caches begins as a copy of the base's. */
  private async prepareCaches(): Promise<void> {
    const { step, context, files } = this;
    if (this.hasCaches) return;
    await files.copyCaches(context.caches?.toBeCopied() ?? null, (from) =>
      copyMissingCaches(step, context, from, this.cacheLayer),
    );
    this.hasCaches = true;
  }

  /** For an install that works only in this checkout. */
  private get ownInstalls(): string {
    return join(this.files.folder, 'installs');
  }

  private get cacheLayer(): string {
    return checkoutPaths(this.files.folder).cacheLayer.folder;
  }

  /** An install on a base leaves nothing in the layer. */
  private layerOf(installKey: string): string | undefined {
    return isLayered(installKey) ? this.cacheLayer : undefined;
  }

  /** Returns the keys of the installs that fit the commit. */
  private async switchTo(commit: string, sources: string): Promise<string[]> {
    const keys = await installKeys(this.step, this.files.worktree, commit, sources);
    this.hasCaches = false;
    await this.files.switchTo(commit, keys, this.step.signal);
    return keys;
  }

  private async copyInstall(keys: string[], before: Inventory): Promise<boolean> {
    const { step, files } = this;
    for (const folder of [this.ownInstalls, step.home.installs]) {
      const saved = new SavedInstalls(folder);
      const key = keys.find((each) => saved.has(each));
      if (!key || !(await saved.copyInto(key, files.worktree, step.signal, this.layerOf(key)))) continue;
      step.transcript.add('notice', 'No manifest or lock file has changed, so an untouched install was copied.');
      await files.putBackTracked();
      const after = await files.untracked();
      files.recordInstall(key, { ...after, files: changedSince(before, after.files) }, { isLayered: isLayered(key) });
      return true;
    }
    return false;
  }

  private async runInstall(commit: string, key: string, before: Inventory): Promise<CheckResult | null> {
    const { step, files } = this;
    const { installs, tools } = splitSetup(step.job.workplace.setup);
    await removeTree(this.ownInstalls);
    const failed = await this.runSetup(installs, commit);
    if (failed) return failed;

    await files.putBackTracked();
    const { files: after, outside } = await files.untracked();
    const made = changedSince(before, after);
    const isPackage = (path: string): boolean => tools.some((tool) => matchesIn(tool, tool.folders, path));
    const built = [...made].find(([path, stamp]) => !isFolderStamp(stamp) && !isPackage(path));
    const [other] = built ?? [...changedSince(after, before).keys()];
    if (other !== undefined) {
      step.transcript.add('notice', `The install also wrote ${decodePath(other)}, so it runs again for each commit.`);
      return null;
    }
    const save = async (): Promise<void> => {
      const isTied =
        tools.some((tool) => tool.isTiedToFolder) || (await namesItsFolder(files.worktree, made, step.signal));
      const saved = new SavedInstalls(isTied ? this.ownInstalls : step.home.installs);
      await saved.save(key, files.worktree, made, step.signal, this.layerOf(key));
      files.recordInstall(key, { files: made, outside }, { isLayered: isLayered(key) });
    };
    await save().catch((error) => {
      // Unlocking shows that it was the modes. The next `setUp` removes these files, as it does not know them.
      const unlock = (folder: string): boolean => unlockTree(folder, { files: true });
      if (step.signal.aborted || ![files.worktree.path, this.cacheLayer].some(unlock)) throw error;
      step.transcript.add('notice', 'The install left files that cannot be read, so it runs again for each commit.');
    });
    return null;
  }
}

/** The origin of a commit that is checked out in `worktree`. */
export function originOf(step: RunningStep, context: JobContext, worktree: Worktree, commit: string): Origin {
  const base = context.landsOn ?? step.job.workplace.base;
  const trial = (): Promise<string[]> =>
    withCleanCheckout(step, context, async (checkout) => {
      await checkout.files.switchTo(base, [], step.signal);
      return tryWithoutLogins(step, checkout.context, checkout.files.worktree);
    });
  const commandsNeedingLogins = (): Promise<string[]> => rememberedTrial(step, context, worktree, base, trial);
  return { commit, isBase: isBase(step, commit), base, commandsNeedingLogins };
}

/** Lends a clean checkout for the length of `use`, and restores it afterwards. A job may hold several. */
export async function withCleanCheckout<T>(
  step: RunningStep,
  context: JobContext,
  use: (checkout: LentCheckout) => Promise<T>,
): Promise<T> {
  const pool = new CheckoutPool(step.home);
  const label = {
    inputs: settingsKey(step, context),
    commonDir: context.location.commonDir,
    runId: step.job.key.runId,
  };
  const folder = await pool.take(label, step.marker);
  // A failure to clear up must not hide what the job found, or that a branch has moved.
  const report = (error: Error): void =>
    step.transcript.add('notice', `The clean checkout could not be cleared up: ${error.message}`);
  let files: CleanCheckout | undefined;
  try {
    const inCheckout = { ...context, ...context.inCheckout(checkoutPaths(folder)) };
    files = await CleanCheckout.open(folder, inCheckout.location, step.job.workplace.base);
    return await use(new LentCheckout(step, inCheckout, files));
  } finally {
    const isRestored = await files?.close().catch(report);
    await (isRestored ? pool.giveBack(folder) : pool.remove(folder)).catch(report);
  }
}
