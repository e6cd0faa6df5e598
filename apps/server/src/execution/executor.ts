import type { MachineSettings, Telemetry, TranscriptEntry } from '@countersign/shared';
import type { Job, StepKey, StepLimits } from '../core/model/jobs.ts';
import type { StepResult } from '../core/model/results.ts';

export interface StepProgress {
  telemetry: Telemetry;
  elapsedMs: number;
  idleMs: number;
}

export interface StepObserver {
  /** New transcript entries, already on disk. `index` is that of the first. */
  activity(key: StepKey, index: number, entries: TranscriptEntry[]): void;
  /** When the step starts, each `heartbeat`, and soon after its usage changes. */
  progress(key: StepKey, progress: StepProgress): void;
  statusFile(key: StepKey, text: string): void;
  /** Every process of the step is dead and its work is committed. May repeat. */
  finished(key: StepKey, result: StepResult): void;
}

/** What a job takes from the machine as it is at launch, and not from the run. */
export interface Surroundings extends Pick<MachineSettings, 'passEnv' | 'sandbox'> {
  heartbeatMs: number;
  /** Variables that never reach a step, whatever `passEnv` says. */
  withheld: string[];
}

/**
 * Runs jobs so that they outlive the server. For every job launched or attached, `finished` follows, also when the
 * runner dies: the step's processes are then swept and it ends as `lost`.
 */
export interface Executor {
  /** Idempotent by key. */
  launch(job: Job, surroundings: Surroundings): Promise<void>;
  /** Picks up a step after a restart. False if it was never launched. */
  attach(key: StepKey): Promise<boolean>;
  /** Ends the step's process tree. A step that has already ended keeps its own result. */
  cancel(key: StepKey, exit: 'stopped' | 'interrupted'): Promise<void>;
  setLimits(key: StepKey, limits: StepLimits): Promise<void>;
  /** False where the agent's CLI takes no live message. */
  steer(key: StepKey, message: string): Promise<boolean>;
  /** Lets go of the runner; its steps go on. */
  close(): Promise<void>;
}
