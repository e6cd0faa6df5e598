import { processTable } from '../processes/table.ts';

/** Seconds without a word from a runner, after which each measure is taken. */
const SILENCE = {
  ping: 2,
  report: 5,
  /** Of a runner that a signal has stopped. */
  continue: 15,
  /** Counted from when it last did any work. */
  end: 30,
  /** Of one that is at work all the while, as on a machine with far too much to do. */
  endBusy: 180,
};

export type Remedy = 'continued' | 'ended';

export interface WatchedRunner {
  ping(): void;
  /** Null if it cannot be found. */
  findPid(): Promise<number | null>;
  silenceChanged(isSilent: boolean): void;
  /** Called just before the signal is sent. */
  remedied(remedy: Remedy): void;
  failed(error: unknown): void;
}

const SIGNALS: Record<Remedy, NodeJS.Signals> = { continued: 'SIGCONT', ended: 'SIGKILL' };

/**
 * Notices that a runner has stopped answering, and gets it going again or ends it. Silence is counted in ticks of this
 * process, so time in which the machine slept, or this process stood still too, is not held against the runner.
 */
export class FreezeWatch {
  private isSilent = false;
  private silentTicks = 0;
  private idleTicks = 0;
  private cpuMs: number | undefined;
  private pid: number | null = null;
  private timer: NodeJS.Timeout | undefined;
  private isOver = false;

  constructor(
    private readonly runner: WatchedRunner,
    private readonly tickMs = 1000,
  ) {
    this.tickLater();
  }

  heard(): void {
    this.silentTicks = 0;
    this.idleTicks = 0;
    this.cpuMs = undefined;
    this.setSilent(false);
  }

  stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
    this.heard();
  }

  private tickLater(): void {
    const tick = (): Promise<void> =>
      this.tick()
        .catch((error) => this.runner.failed(error))
        .then(() => this.tickLater());
    if (!this.isOver) this.timer = setTimeout(tick, this.tickMs).unref();
  }

  private async tick(): Promise<void> {
    this.silentTicks += 1;
    this.idleTicks += 1;
    if (this.silentTicks === SILENCE.ping) this.runner.ping();
    if (this.silentTicks < SILENCE.report) return;
    this.setSilent(true);
    this.pid ??= await this.runner.findPid();
    const remedy = this.pid === null ? null : await this.remedyFor(this.pid);
    if (this.pid === null || remedy === null) return;
    this.isOver = remedy === 'ended';
    this.runner.remedied(remedy);
    process.kill(this.pid, SIGNALS[remedy]);
  }

  private async remedyFor(pid: number): Promise<Remedy | null> {
    const row = await processTable.find(pid);
    if (!row) return null;
    if (row.state === 'busy' || row.cpuMs !== (this.cpuMs ?? row.cpuMs)) this.idleTicks = 0;
    this.cpuMs = row.cpuMs;
    if (this.idleTicks >= SILENCE.end || this.silentTicks >= SILENCE.endBusy) return 'ended';
    return row.state === 'stopped' && this.silentTicks === SILENCE.continue ? 'continued' : null;
  }

  private setSilent(isSilent: boolean): void {
    if (isSilent === this.isSilent) return;
    this.isSilent = isSilent;
    this.runner.silenceChanged(isSilent);
  }
}
