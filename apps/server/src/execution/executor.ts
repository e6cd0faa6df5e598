import type { Diff, MachineSettings, ProviderRetries, Telemetry, TranscriptEntry } from '@countersign/shared';
import type { Job, StepKey, StepLimits, Workplace } from '../core/model/jobs.ts';
import type { StepResult } from '../core/model/results.ts';

export interface StepProgress {
  telemetry: Telemetry;
  elapsedMs: number;
  idleMs: number;
  /** Set while the agent's CLI is retrying its provider. */
  retrying?: ProviderRetries;
  /** Set while the step waits for a step of another run. */
  waitingFor?: string;
  /** Every message that the agent's CLI has refused so far, if there is any. */
  refusedMessages?: string[];
}

export interface StepObserver {
  /** New transcript entries, already on disk. `index` is that of the first. */
  activity(key: StepKey, index: number, entries: TranscriptEntry[]): void;
  /** Called when the step starts, at each `heartbeat`, and soon after its usage changes. */
  progress(key: StepKey, progress: StepProgress): void;
  statusFile(key: StepKey, text: string): void;
  /** Called once every process of the step is dead and its work is committed. May be called again for the same step. */
  finished(key: StepKey, result: StepResult): void;
}

/** The machine's settings that a job runs under. They are read at each launch, and not stored with the run. */
export interface Surroundings extends Pick<MachineSettings, 'passEnv' | 'sandbox' | 'network'> {
  heartbeatMs: number;
  /** Variables that never reach a step, whatever `passEnv` says. */
  withheld: string[];
  /** The setting `expose`. Here and below, `~` is the home on the machine that does the job. */
  expose?: string[];
  /** The folders in which the machine's agents keep their logins. */
  agentFolders?: string[];
  /** The `env` of every agent, whose secrets no commit may hold. It is not sent to workers. */
  agentVariables?: Record<string, string>[];
}

export interface DiffRequest {
  runId: string;
  workplace: Workplace;
  from: string;
}

/**
 * Runs jobs so that they outlive the server. Every job that is launched or attached leads to a `finished`. If its
 * runner dies, the step's processes are ended and its result is `lost`.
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
  /** How a run's files differ from a commit now. Null if it has no worktree that can be reached. */
  diffWorktree(request: DiffRequest, surroundings: Surroundings): Promise<Diff | null>;
  /** Disconnects from the runner, whose steps keep running. */
  close(): Promise<void>;
}
