import { uptime } from 'node:os';

/** Milliseconds by three clocks. Only `wall` can be set, and `running` may stand still while the machine sleeps. */
export interface ClockReadings {
  wall(): number;
  running(): number;
  sinceBoot(): number;
}

const SYSTEM: ClockReadings = {
  wall: () => Date.now(),
  running: () => performance.now(),
  sinceBoot: () => uptime() * 1000,
};

/** Smaller differences are noise: macOS counts its uptime in seconds. */
export const SMALLEST_CHANGE_MS = 2000;

/**
 * The time by which the server decides. When the machine's clock is set, this one goes on as if it had not been, until
 * the stored times that delays count from have been moved to match.
 */
export class ServerClock {
  /** By how much the machine's clock has been set since the start. Negative if it was set back. */
  totalChangeMs = 0;
  private unfollowedMs = 0;
  private last: Record<keyof ClockReadings, number>;

  constructor(private readonly readings: ClockReadings = SYSTEM) {
    this.last = this.read();
  }

  now(): number {
    return this.look() - this.unfollowedMs;
  }

  /** How far the machine's clock is ahead of this one. */
  unfollowedChange(): number {
    this.look();
    return this.unfollowedMs;
  }

  /** For a change that was made before this process started. */
  assumeChange(byMs: number): void {
    this.unfollowedMs += byMs;
  }

  follow(byMs: number): void {
    this.unfollowedMs -= byMs;
  }

  private read(): Record<keyof ClockReadings, number> {
    const { wall, running, sinceBoot } = this.readings;
    return { wall: wall(), running: running(), sinceBoot: sinceBoot() };
  }

  /** Gives the machine's time. The uptime costs a system call, so it is read only to tell a change from a sleep. */
  private look(): number {
    const { last, readings } = this;
    const wall = readings.wall();
    if (Math.abs(wall - last.wall - (readings.running() - last.running)) < SMALLEST_CHANGE_MS) return wall;
    this.last = this.read();
    const since = (name: keyof ClockReadings): number => this.last[name] - last[name];
    const hasSlept = since('sinceBoot') - since('running') >= SMALLEST_CHANGE_MS / 2;
    const change = Math.round(since('wall') - since(hasSlept ? 'sinceBoot' : 'running'));
    if (Math.abs(change) >= SMALLEST_CHANGE_MS) {
      this.unfollowedMs += change;
      this.totalChangeMs += change;
    }
    return this.last.wall;
  }
}
