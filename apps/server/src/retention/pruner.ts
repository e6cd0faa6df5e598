import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToRequests } from 'node:timers/promises';
import {
  durationToMs,
  type MachineSettings,
  msToDuration,
  type PrunedRun,
  type PruneReport,
} from '@countersign/shared';
import { isPrunable } from '../core/commands/prune.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { RunRecord } from '../core/model/run.ts';
import { isOpen } from '../core/model/steps.ts';
import { CheckoutPool } from '../execution/checkouts/pool.ts';
import { SavedInstalls } from '../execution/checkouts/saved-installs.ts';
import { removeOldConversations } from '../execution/old-conversations.ts';
import { dueCaches, removeCaches } from '../execution/sandbox/caches.ts';
import type { Home } from '../home.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { ServerClock } from '../runtime/server-clock.ts';
import { Poll } from '../runtime/watches/watch.ts';
import { hasRecords, PRUNED_NOTE, removeStepFolders } from './step-folders.ts';

const FIRST_SWEEP_MS = 5000;
const SWEEP_MS = 3_600_000;

type Periods = MachineSettings['retention'];

export interface PruneOrder {
  periods: Periods;
  dryRun: boolean;
  /** Also tries the worktrees that an earlier attempt had to keep. */
  insist: boolean;
}

const entriesOf = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
const isPast = (since: number, period: string | null): boolean =>
  period !== null && Date.now() - since >= durationToMs(period);

function lengthened({ worktrees, transcripts }: Periods, byMs: number): Periods {
  const longer = (period: string | null): string | null => period && msToDuration(durationToMs(period) + byMs);
  return { worktrees: longer(worktrees), transcripts: longer(transcripts) };
}

/** Why the run's latest step, a release, had to keep the worktree. */
function refusalOf({ steps }: RunRecord): string | null {
  const last = steps.at(-1);
  return last?.order.kind === 'release' && last.result?.kind === 'aborted' ? last.result.message : null;
}

/** Frees what runs at rest hold in the home. A folder of a run that the database does not know is left alone. */
export class Pruner extends Poll {
  private readonly home: Home;
  private latest: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly runtime: Runtime,
    private readonly clock: Pick<ServerClock, 'totalChangeMs'>,
  ) {
    super(runtime.log, 'Pruning failed, and is tried again in an hour');
    this.home = runtime.home;
  }

  protected pauseMs(isFirst: boolean): number {
    return isFirst ? FIRST_SWEEP_MS : SWEEP_MS;
  }

  protected async round(): Promise<PruneReport> {
    const { retention } = (await this.runtime.refreshConfig()).machine;
    // What a clock that is set forward skips is no age, and pruning cannot be undone.
    const periods = lengthened(retention, Math.max(0, this.clock.totalChangeMs));
    return this.prune({ periods, dryRun: false, insist: false });
  }

  /** One at a time. */
  prune(order: PruneOrder): Promise<PruneReport> {
    const report = Promise.allSettled([this.latest]).then(() => this.sweep(order));
    this.latest = report;
    return report;
  }

  private async sweep(order: PruneOrder): Promise<PruneReport> {
    const runs: PrunedRun[] = [];
    for (const id of entriesOf(join(this.home.root, 'steps'))) {
      await yieldToRequests();
      if (this.isStopped) break;
      const pruned = await this.pruneRun(id, order);
      if (pruned && (pruned.worktree || pruned.transcripts > 0 || pruned.kept !== null)) runs.push(pruned);
    }
    const report: PruneReport = {
      dryRun: order.dryRun,
      runs,
      baseChecks: this.forgetBaseChecks(order),
      checkouts: await this.freeCheckouts(order),
      caches: await this.freeCaches(order),
    };
    // Last, so that trouble outside the home keeps nothing in it from being freed.
    if (!order.dryRun) await this.freeConversations(order);
    return report;
  }

  private async pruneRun(id: string, order: PruneOrder): Promise<PrunedRun | null> {
    const { home, runtime } = this;
    const hasWorktree = existsSync(home.worktree(id));
    if (!hasWorktree && entriesOf(home.steps(id)).every((name) => name === PRUNED_NOTE)) return null;
    const since = this.untouchedSince(id);
    const worktreeIsDue = since !== null && hasWorktree && isPast(since, order.periods.worktrees);
    const transcriptsAreDue = since !== null && isPast(since, order.periods.transcripts);
    if (!(worktreeIsDue || transcriptsAreDue) || !isPrunable(runtime.runs.get(id))) return null;

    const { title, steps, operator } = runtime.runs.get(id);
    const frees =
      worktreeIsDue && isPast(operator.openedAt ? Date.parse(operator.openedAt) : 0, order.periods.worktrees);
    const kept = frees ? await this.freeWorktree(id, order) : null;
    const due = transcriptsAreDue && !this.isStopped ? steps.map((step) => step.id) : [];
    const transcripts = due.filter((stepId) => hasRecords(home, { runId: id, stepId })).length;
    if (due.length > 0 && !order.dryRun) await removeStepFolders(home, id, due);
    const result = runtime.runs.get(id).steps[steps.length]?.result;
    const moved = result?.kind === 'release' && result.moved && { movedTo: join(home.kept, result.moved.folder) };
    return { id, title, worktree: frees && kept === null, transcripts, kept, ...moved };
  }

  private untouchedSince(runId: string): number | null {
    const types = ['state_change', 'operator_action'] as const;
    const [latest] = this.runtime.store.log.publicEvents({ runId, types: [...types], newestFirst: true, limit: 1 });
    return latest ? Date.parse(latest.at) : null;
  }

  /** Gives the reason if it has to stay. */
  private async freeWorktree(id: string, { dryRun, insist }: PruneOrder): Promise<string | null> {
    const { runs, dispatcher, store } = this.runtime;
    const earlier = refusalOf(runs.get(id));
    if (dryRun || (earlier !== null && !insist)) return earlier;
    // The rest of the sweep needs no database, and may make the room that it lacks.
    if (store.writes.trouble) return store.writes.trouble.detail;
    try {
      await store.writes.request(() => dispatcher.dispatch(id, { type: 'prune' }));
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
    const step = runs.get(id).steps.length - 1;
    await this.runtime.until(
      () =>
        !runs
          .get(id)
          .steps.slice(step, step + 1)
          .some(isOpen),
    );
    return refusalOf(runs.get(id));
  }

  /** Clean checkouts and saved installs belong to no run, and are made again when they are needed. */
  private async freeCheckouts({ periods, dryRun }: PruneOrder): Promise<number> {
    const isDue = (usedAt: number): boolean => isPast(usedAt, periods.worktrees);
    const [pool, saved] = [new CheckoutPool(this.home), new SavedInstalls(this.home.installs)];
    const checkouts = pool.idle().filter(({ usedAt }) => isDue(usedAt));
    const installs = saved.due(isDue);
    if (!dryRun) {
      await pool.removeAbandoned();
      await pool.removeIdle(({ usedAt }) => isDue(usedAt));
      for (const install of installs) await saved.remove(install);
    }
    return checkouts.length + installs.length;
  }

  private async freeCaches({ periods, dryRun }: PruneOrder): Promise<number> {
    const due = dueCaches(this.home, (usedAt) => isPast(usedAt, periods.worktrees));
    if (!dryRun) await removeCaches(due);
    return due.length;
  }

  private freeConversations({ periods }: PruneOrder): Promise<void> {
    const { env, machine } = this.runtime;
    const isDue = (usedAt: number): boolean => isPast(usedAt, periods.transcripts);
    return removeOldConversations(this.home, env, Object.values(machine.settings.agents), isDue);
  }

  /** They only save running the same checks on the same base again. */
  private forgetBaseChecks({ periods, dryRun }: PruneOrder): number {
    const folder = join(this.home.runner, 'base-checks');
    const isOld = (file: string): boolean =>
      isPast(statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity, periods.worktrees);
    const old = entriesOf(folder)
      .map((name) => join(folder, name))
      .filter(isOld);
    if (!dryRun) for (const file of old) rmSync(file, { force: true });
    return old.length;
  }
}
