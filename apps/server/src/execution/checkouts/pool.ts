// The home's clean checkouts, and who has which. Two runners and the server can be at them at once, so it is all on disk.

import { randomBytes } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { hasCode } from '../../error-code.ts';
import type { Home } from '../../home.ts';
import { checkoutPaths } from '../../workspace/clean-checkout.ts';
import { removeTree } from '../../workspace/files/folders.ts';
import { readState, saveState } from '../../workspace/files/state-file.ts';
import { unregister } from '../../workspace/worktree-lifecycle.ts';
import { isAlive, type ProcessId, processTable } from '../processes/table.ts';

/** How many checkouts are kept while nobody has them. */
const MAX_IDLE = 8;
const REMOVED = '.removed';

const CheckoutLabel = z.object({
  /** Stands for the repository and all the settings that shape a checkout. Only jobs with the same ones share it. */
  inputs: z.string(),
  commonDir: z.string(),
  /** The run that had it last. */
  runId: z.string(),
});
export type CheckoutLabel = z.infer<typeof CheckoutLabel>;

/** Stored as a list, which is short enough for a link to hold it without a block on the disk. */
const Lease = z
  .tuple([z.int(), z.string(), z.string().nullable()])
  .transform(([pid, started, marker]) => ({ holder: { pid, started }, marker }));
type Lease = z.infer<typeof Lease>;

export interface PooledCheckout {
  folder: string;
  /** Null if its maker died before writing one. */
  label: CheckoutLabel | null;
  usedAt: number;
}

/** A lease is the text of a link, because a link is made whole or not at all, and only if there is none yet. */
function tryToLease(folder: string, { holder, marker }: Lease): boolean {
  try {
    symlinkSync(JSON.stringify([holder.pid, holder.started, marker]), join(folder, 'lease'));
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST', 'ENOENT')) return false;
    throw error;
  }
}

function leaseOf(folder: string): Lease | null {
  try {
    return Lease.parse(JSON.parse(readlinkSync(join(folder, 'lease'))));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return null;
    throw error;
  }
}

const isLent = (folder: string): boolean => lstatSync(join(folder, 'lease'), { throwIfNoEntry: false }) !== undefined;

let identity: ProcessId | null = null;

async function leaseFor(marker: string | null): Promise<Lease> {
  identity ??= await processTable.identify(process.pid);
  if (!identity) throw new Error('The process table cannot be read, so no clean checkout can be lent.');
  return { holder: identity, marker };
}

const labelOf = (folder: string): CheckoutLabel | null =>
  CheckoutLabel.safeParse(readState(join(folder, 'label.json'))).data ?? null;

export class CheckoutPool {
  constructor(private readonly home: Home) {}

  /** Leases an idle checkout with the label's inputs to the step that has `marker`, or else an empty folder for one. */
  async take(label: CheckoutLabel, marker: string): Promise<string> {
    const lease = await leaseFor(marker);
    const fitting = this.idle().filter((each) => each.label?.inputs === label.inputs);
    // The run's own last checkout is the likeliest to be set up for its commit already.
    const ownFirst = [...fitting.filter((each) => each.label?.runId === label.runId), ...fitting];
    let folder = ownFirst.find((each) => tryToLease(each.folder, lease))?.folder;
    while (!folder) {
      const created = join(this.home.checkouts, `clean-${randomBytes(5).toString('hex')}`);
      mkdirSync(created, { recursive: true, mode: 0o700 });
      if (tryToLease(created, lease)) folder = created;
    }
    try {
      saveState(join(folder, 'label.json'), label);
    } catch (error) {
      // As on a full disk. Nobody else would end the lease while this process lives.
      await this.remove(folder);
      throw error;
    }
    return folder;
  }

  async giveBack(folder: string): Promise<void> {
    rmSync(join(folder, 'lease'));
    if (this.folders().length <= MAX_IDLE) return;
    const surplus = this.idle().slice(MAX_IDLE);
    await this.removeUnlessLent(surplus);
  }

  /** Removes a checkout that the caller has leased, or whose holder is dead. */
  async remove(folder: string): Promise<void> {
    const label = labelOf(folder);
    if (label) await unregister(label.commonDir, checkoutPaths(folder).path);
    try {
      renameSync(folder, `${folder}${REMOVED}`);
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
    await removeTree(`${folder}${REMOVED}`);
  }

  /** Those that nobody has, the most recently used first. */
  idle(): PooledCheckout[] {
    return this.all()
      .filter((folder) => !isLent(folder))
      .map((folder) => ({
        folder,
        label: labelOf(folder),
        usedAt: statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0,
      }))
      .sort((a, b) => b.usedAt - a.usedAt);
  }

  removeIdle(isDue: (checkout: PooledCheckout) => boolean): Promise<void> {
    return this.removeUnlessLent(this.idle().filter(isDue));
  }

  /** Once a run's files are freed, the checkouts that no other run has wanted since go too. */
  removeLastUsedBy(runId: string): Promise<void> {
    return this.removeIdle(({ label }) => label?.runId === runId);
  }

  /** Removes the checkouts of a step that died with its runner. Its processes must have been ended. */
  async removeLentTo(marker: string): Promise<void> {
    for (const folder of this.all()) if (leaseOf(folder)?.marker === marker) await this.remove(folder);
  }

  /** Removes what dead processes held or had begun to remove. */
  async removeAbandoned(): Promise<void> {
    for (const folder of this.folders()) {
      const lease = leaseOf(folder);
      if (lease && (await isAlive(lease.holder))) continue;
      if (folder.endsWith(REMOVED)) await removeTree(folder);
      // Read again, as the holder may have given it back before it ended.
      else if (lease && JSON.stringify(leaseOf(folder)) === JSON.stringify(lease)) await this.remove(folder);
    }
  }

  private async removeUnlessLent(checkouts: PooledCheckout[]): Promise<void> {
    for (const { folder } of checkouts) if (tryToLease(folder, await leaseFor(null))) await this.remove(folder);
  }

  private folders(): string[] {
    const { checkouts } = this.home;
    const names = existsSync(checkouts) ? readdirSync(checkouts) : [];
    return names.filter((name) => name.startsWith('clean-')).map((name) => join(checkouts, name));
  }

  private all(): string[] {
    return this.folders().filter((folder) => !folder.endsWith(REMOVED));
  }
}
