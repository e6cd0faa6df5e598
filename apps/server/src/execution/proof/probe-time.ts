import { ENOUGH_HUNKS, type Try } from './probes.ts';

const TEST_RUNS = 6;
const AT_LEAST_MS = 60_000;
/** Undoing a hunk often makes an endless loop, which must not take the other hunks' time. */
const HUNK = { testRuns: 4, atLeastMs: 15_000 };

/** The time that one commit's probes may take. Waiting for another run's checks does not count. */
export class ProbeTime {
  private spentMs = 0;
  private setupMs = 0;
  private spentBeforeHunksMs: number | null = null;

  constructor(
    /** Null for a few test runs' worth. */
    private readonly fixedMs: number | null,
    /** The run's own time limit leaves the probes no more than this. */
    private readonly ceilingMs: number,
    /** How long the tests take. Null until they have been seen to end. */
    private testMs: number | null,
  ) {}

  get leftMs(): number {
    const tryMs = (this.testMs ?? Infinity) + this.setupMs;
    const worth = Math.max(AT_LEAST_MS, TEST_RUNS * tryMs, (this.spentBeforeHunksMs ?? 0) + ENOUGH_HUNKS * tryMs);
    return Math.min(this.fixedMs ?? worth, this.ceilingMs) - this.spentMs;
  }

  /** However many tries the other probes have needed, enough hunks get one. */
  allowsTry(purpose: Try['purpose']): boolean {
    if (purpose === 'hunk') this.spentBeforeHunksMs ??= this.spentMs;
    return this.leftMs > (this.testMs ?? 0);
  }

  /** Tests that hang leave time for the tries after them. */
  limitFor(purpose: Try['purpose']): number {
    const { leftMs, testMs } = this;
    if (testMs === null || purpose === 'second_try') return leftMs;
    const wanted =
      purpose === 'hunk' ? Math.min(leftMs / 2, Math.max(HUNK.atLeastMs, HUNK.testRuns * testMs)) : leftMs / 2;
    return Math.min(leftMs, Math.max(wanted, 2 * testMs));
  }

  spentOnSetup(ms: number): void {
    this.spentMs += ms;
    this.setupMs = Math.max(this.setupMs, ms);
  }

  /** The old tests may take far longer than the head's, so the longest run that came to its end sets the measure. */
  spentOnTests(ms: number, hasEnded: boolean): void {
    this.spentMs += ms;
    if (hasEnded) this.testMs = Math.max(this.testMs ?? 0, ms);
    else this.testMs ??= 0;
  }
}
