import type { AbridgedRun } from '../../core/model/abridged.ts';
import type { Runtime } from '../runtime.ts';
import type { Watch } from '../watches/watch.ts';

const SOONEST_RETRY_MS = 1000;
const LATEST_RETRY_MS = 60_000;

/** Keeps something that the forge shows of each run in step with the run, without waiting for a poll. */
export abstract class ForgeMirror implements Watch {
  protected isStopped = false;
  private readonly changed = new Set<string>();
  /** Runs that are being sent, or wait for their next try. */
  private readonly busy = new Set<string>();
  private readonly failingSince = new Map<string, number>();
  private next: NodeJS.Immediate | undefined;

  /** What is logged when sending fails. */
  protected abstract readonly trouble: string;

  constructor(protected readonly runtime: Runtime) {
    // From now on, since a run may come to rest while the runtime starts.
    runtime.watch(({ runs }) => runs.length > 0 && this.refresh(runs));
  }

  start(): void {
    this.refresh(this.runtime.runs.all());
  }

  stop(): void {
    this.isStopped = true;
  }

  /** Looks at these runs, and at those that a change to another run may affect. */
  private refresh(runs: { id: string }[]): void {
    for (const { id } of runs) this.changed.add(id);
    this.next ??= setImmediate(() => {
      const due = new Set([...this.changed, ...this.affectedByOthers().map(({ id }) => id)]);
      this.changed.clear();
      this.next = undefined;
      for (const id of due) if (!this.busy.has(id)) void this.keepUp(id);
    });
  }

  protected affectedByOthers(): AbridgedRun[] {
    return [];
  }

  /** Gives false if there was nothing to send. It is called until it does, and after a pause if it throws. */
  protected abstract sendIfChanged(run: AbridgedRun): Promise<boolean>;

  private async keepUp(runId: string): Promise<void> {
    this.busy.add(runId);
    try {
      let isSent = true;
      while (isSent && !this.isStopped) isSent = await this.sendIfChanged(this.runtime.runs.abridged(runId));
      this.failingSince.delete(runId);
      this.busy.delete(runId);
    } catch (error) {
      this.retryLater(runId, error);
    }
  }

  /** The wait grows with the outage, so a short one delays little and a long one costs few requests. */
  private retryLater(runId: string, error: unknown): void {
    const cause = error instanceof Error ? error.message : String(error);
    if (!this.failingSince.has(runId)) {
      this.failingSince.set(runId, performance.now());
      if (!this.isStopped) this.runtime.log.warn({ cause, runId }, `${this.trouble}; trying again`);
    }
    const outage = performance.now() - (this.failingSince.get(runId) ?? 0);
    setTimeout(() => this.keepUp(runId), Math.min(Math.max(outage / 4, SOONEST_RETRY_MS), LATEST_RETRY_MS)).unref();
  }
}
