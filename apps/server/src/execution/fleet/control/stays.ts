import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { StepResult } from '../../../core/model/results.ts';
import { readJson, writeAtomically } from '../../step-files.ts';
import type { SyncWork } from '../protocol.ts';

export const Sync = z.object({ kind: z.literal('sync'), commit: z.string(), message: z.string() });

const Stay = z.object({
  worker: z.string(),
  tenure: z.string(),
  /** The worker lost a step of this run, and is now the last choice for it. */
  lost: z.boolean(),
  /** The worktree holds work that no commit does. */
  unsettled: z.boolean(),
  merging: Sync.nullable(),
});
export type Stay = z.infer<typeof Stay>;

/** Which worker holds the worktree of each run. */
export class Stays {
  private readonly stays = new Map<string, Stay>();

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
      const stay = Stay.safeParse(readJson(join(folder, file))).data;
      if (stay) this.stays.set(basename(file, '.json'), stay);
    }
  }

  of(runId: string): Stay | null {
    return this.stays.get(runId) ?? null;
  }

  hasUnsettled(worker: string): boolean {
    return [...this.stays.values()].some((stay) => stay.worker === worker && stay.unsettled && !stay.lost);
  }

  moveTo(runId: string, worker: string): Stay {
    const merging = this.of(runId)?.merging ?? null;
    return this.put(runId, { worker, tenure: randomUUID(), lost: false, unsettled: merging !== null, merging });
  }

  lose(runId: string, worker: string, tenure: string): void {
    const stay = this.of(runId);
    if (stay?.worker === worker && stay.tenure === tenure) this.put(runId, { ...stay, lost: true });
  }

  /** Takes note of what a step has left in the worktree. `sync` is the step's work, if it was that. */
  absorb(runId: string, result: StepResult, sync: SyncWork | null): void {
    const stay = this.of(runId);
    if (!stay) return;
    const settle = (unsettled: boolean, merging: SyncWork | null): void => {
      if (unsettled || stay.unsettled) this.put(runId, { ...stay, unsettled, merging: unsettled ? merging : null });
    };
    if (result.kind === 'release') this.end(runId);
    else if (result.kind === 'undo') settle(false, null);
    else if (result.kind === 'sync') settle(result.conflicts.length > 0, sync);
    else if ((result.kind === 'agent' || result.kind === 'commit') && result.commit) {
      settle(result.commit.status === 'rejected' || result.commit.status === 'failed', stay.merging);
    }
  }

  end(runId: string): void {
    this.stays.delete(runId);
    rmSync(this.fileOf(runId), { force: true });
  }

  private put(runId: string, stay: Stay): Stay {
    writeAtomically(this.fileOf(runId), stay);
    this.stays.set(runId, stay);
    return stay;
  }

  private fileOf(runId: string): string {
    return join(this.folder, `${runId}.json`);
  }
}
