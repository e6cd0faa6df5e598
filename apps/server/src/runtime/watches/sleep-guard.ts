import type { RunSummary } from '@countersign/shared';
import { summaryOf } from '../../core/views/summary.ts';
import { KeepAwake } from '../../execution/keep-awake.ts';
import type { Runtime } from '../runtime.ts';

/**
 * Keeps the machine awake for the runs that will go on by themselves, which the runner cannot do: it knows only its
 * own steps.
 */
export class SleepGuard {
  private readonly awake: KeepAwake;
  private readonly runIds = new Set<string>();
  private unwatch: (() => void) | undefined;

  constructor(
    private readonly runtime: Pick<Runtime, 'runs' | 'watch'>,
    env: NodeJS.ProcessEnv,
    private readonly hasFleet: boolean,
  ) {
    this.awake = new KeepAwake(env);
  }

  start(): void {
    this.note(this.runtime.runs.all().map(summaryOf));
    this.unwatch = this.runtime.watch(({ runs }) => this.note(runs));
  }

  stop(): void {
    this.unwatch?.();
    this.awake.stop();
  }

  private needsMachine({ state, reason, resumeAt }: RunSummary): boolean {
    if (state === 'waiting') return resumeAt !== null || reason === 'forge_checks';
    return state === 'running' && this.hasFleet;
  }

  private note(runs: RunSummary[]): void {
    const wasNeeded = this.runIds.size > 0;
    for (const run of runs) {
      if (this.needsMachine(run)) this.runIds.add(run.id);
      else this.runIds.delete(run.id);
    }
    if (this.runIds.size > 0 !== wasNeeded) this.awake.set(!wasNeeded);
  }
}
