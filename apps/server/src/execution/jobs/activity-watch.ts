import { clock } from '../clock.ts';
import { cpuTimeOf } from '../processes/end-processes.ts';

/** A process that only waits still wakes now and then. */
const WORK_CPU_MS = 200;
const SAMPLE_EVERY_MS = 900;

/** Tells a step that is slow from one that hangs: the first prints, or uses the processor. It looks only when asked. */
export class ActivityWatch {
  private activeAt: number | null = null;
  private sampledAt = -Infinity;
  private cpuMs = 0;

  constructor(private readonly marker: string) {}

  noteActivity(): void {
    if (this.activeAt !== null) this.activeAt = clock.now();
  }

  async quietMs(): Promise<number> {
    if (clock.now() - this.sampledAt >= SAMPLE_EVERY_MS) {
      this.sampledAt = clock.now();
      const cpuMs = await cpuTimeOf(this.marker);
      // It falls when a process ends.
      if (this.activeAt === null || Math.abs(cpuMs - this.cpuMs) >= WORK_CPU_MS) {
        this.activeAt = clock.now();
        this.cpuMs = cpuMs;
      }
    }
    return clock.now() - (this.activeAt ?? clock.now());
  }
}
