import { type BudgetKey, countedUsdOf, NO_TELEMETRY, type ProviderRetries, type Telemetry } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { Job, StepLimits } from '../../core/model/jobs.ts';
import type { AgentResult, StepResult } from '../../core/model/results.ts';
import type { Home } from '../../home.ts';
import type { KnownSecrets } from '../../workspace/commits/guard.ts';
import { saveState } from '../../workspace/files/state-file.ts';
import type { CopiedFile } from '../../workspace/setup/copied-files.ts';
import { clock } from '../clock.ts';
import type { StepObserver, Surroundings } from '../executor.ts';
import { type Folders, MachineFault } from '../machine-faults.ts';
import { RefusalBlame } from '../network/refusal-blame.ts';
import { StepNetwork } from '../network/step-network.ts';
import { Child, type ChildOptions } from '../processes/child.ts';
import { endProcesses } from '../processes/end-processes.ts';
import { processTable } from '../processes/table.ts';
import { type Scrubber, secretsOfJob } from '../secrets.ts';
import { stepFile } from '../step-files.ts';
import { TranscriptWriter } from '../transcript.ts';
import { ActivityWatch } from './activity-watch.ts';
import { markerOf, type Progress } from './records.ts';
import type { TurnTaker } from './turns.ts';

/** All that is needed to run a job. `env` is the server's whole environment, of which a step gets only a part. */
export interface Launch {
  job: Job;
  surroundings: Surroundings;
  env: NodeJS.ProcessEnv;
}

/** A job's result, before the step adds how long it took. */
export type JobOutcome<R extends StepResult = StepResult> = R extends unknown ? Omit<R, 'durationMs'> : never;

/** Why the runner ended a step. */
export interface StepEndReason {
  exit: 'stopped' | 'interrupted' | 'budget' | 'idle' | 'context_overflow';
  limit: BudgetKey | null;
  message: string;
}

/** The live agent call of a step. */
export interface LiveAgentCall {
  steer(message: string): boolean;
  checkLimits(): void;
  idleMs(): number;
  readonly refusedMessages: string[];
}

const TICK_MS = 100;
const SAVE_AFTER_MS = 20;
const CANCELLED_GRACE_MS = 30_000;
/**
 * The fields of a result that hold what a process printed. Only these are scrubbed, so that an id or a hash is never
 * altered.
 */
const TEXT_FIELDS = new Set([
  'answer',
  'message',
  'output',
  'stdoutTail',
  'stderrTail',
  'statusFile',
  'lastTool',
  'command',
]);

/** One job while it runs: its clock, its transcript and saved progress, and the means to end it. */
export class RunningStep implements TurnTaker {
  readonly job: Job;
  readonly marker: string;
  readonly scrub: Scrubber = (text) => this.secrets.scrub(text);
  readonly transcript: TranscriptWriter;
  /** Null without an allow-list. */
  readonly network: StepNetwork | null;
  readonly refusalBlame: RefusalBlame;
  secrets: KnownSecrets;
  limits: StepLimits;
  endReason: StepEndReason | null = null;
  call: LiveAgentCall | null = null;
  /** The fault of the machine that has stopped it. */
  fault: string | null = null;

  private readonly startedAt = clock.now();
  private readonly cancellation = new AbortController();
  private readonly termination = new AbortController();
  private readonly timers: NodeJS.Timeout[];
  private readonly activity: ActivityWatch;
  private wait: { waitingFor: string; since: number } | null = null;
  private waitedMs = 0;
  private progress: Progress = { elapsedMs: 0 };
  private retrying: ProviderRetries | undefined;
  private command: string | null = null;
  private saving: NodeJS.Timeout | undefined;
  private cancelStragglerTimer: (() => void) | undefined;
  private hasUnsavedSpend = false;
  private closed = false;

  constructor(
    readonly home: Home,
    readonly launch: Launch,
    readonly observer: StepObserver,
  ) {
    const { job, env, surroundings } = launch;
    this.job = job;
    this.limits = job.limits;
    this.marker = markerOf(home, job.key);
    this.activity = new ActivityWatch(this.marker);
    this.secrets = secretsOfJob(job, surroundings, { home, env });
    this.transcript = new TranscriptWriter(home, job.key, this.scrub, (index, entries) => {
      this.activity.noteActivity();
      observer.activity(job.key, index, entries);
    });
    const settings = surroundings.network;
    const notice = (text: string): void => this.transcript.add('notice', text);
    const scrub: Scrubber = (host) => this.secrets.scrubLowerCase(host);
    this.network = settings ? new StepNetwork({ settings, stepFolder: this.folder, env, scrub, notice }) : null;
    this.refusalBlame = new RefusalBlame(job.workplace.harmlessRefusals);
    this.timers = [
      setInterval(() => this.tick(), TICK_MS),
      setInterval(() => this.saveAndReport(), surroundings.heartbeatMs),
    ];
  }

  get folder(): string {
    return this.home.step(this.job.key.runId, this.job.key.stepId);
  }

  get runId(): string {
    return this.job.key.runId;
  }

  /** One on each disk that the step may write to. */
  get folders(): Folders {
    const { home, job, launch } = this;
    const temporary =
      job.workplace.env.TMPDIR ?? launch.env.TMPDIR ?? (launch.surroundings.sandbox === 'off' ? '/tmp' : []);
    return [this.folder, ...[home.worktrees, home.checkouts, home.caches, job.workplace.repo].concat(temporary)];
  }

  /** Its working time, which leaves out waits for other runs. */
  get elapsedMs(): number {
    return Math.round((this.wait?.since ?? clock.now()) - this.startedAt - this.waitedMs);
  }

  /** Aborted when the step is to end, for whatever reason. */
  get signal(): AbortSignal {
    return this.termination.signal;
  }

  /** Aborted only when the step is stopped or interrupted, and not when it reaches a limit. */
  get cancelled(): AbortSignal {
    return this.cancellation.signal;
  }

  async quietMs(): Promise<number> {
    return this.wait ? 0 : this.activity.quietMs();
  }

  beginWait(waitingFor: string): () => void {
    const since = clock.now();
    this.wait = { waitingFor, since };
    this.transcript.add('notice', `Waiting for ${waitingFor}. That is not working time.`);
    this.report();
    return () => {
      this.waitedMs += clock.now() - since;
      this.wait = null;
      this.activity.noteActivity();
      this.report();
    };
  }

  learnSecretsIn(copies: CopiedFile[]): void {
    const { job, surroundings, env } = this.launch;
    this.secrets = secretsOfJob(job, surroundings, { home: this.home, env, copies });
  }

  /** Ends the step. The first reason is kept, except that a cancellation replaces a limit. */
  end(endReason: StepEndReason): void {
    const isCancellation = endReason.exit === 'stopped' || endReason.exit === 'interrupted';
    if (this.cancelled.aborted || (this.endReason && !isCancellation)) return;
    this.endReason = endReason;
    this.transcript.add('notice', endReason.message);
    if (isCancellation) this.cancellation.abort();
    // A landing moves a person's checkout, and is not cut off halfway.
    if (isCancellation && this.job.work.kind !== 'land') this.endStragglersLater();
    this.termination.abort();
  }

  /** Throws if there is a fault, and remembers it, as a job may take the error for a failure of its own. */
  stopAtFault(fault: string | null): void {
    if (fault === null) return;
    this.fault = fault;
    this.transcript.add('notice', fault);
    throw new MachineFault(fault);
  }

  /** Starts a process that is ended when `signal` aborts. */
  async spawn(options: Omit<ChildOptions, 'marker'>, signal: AbortSignal): Promise<Child> {
    const child = await Child.start({ ...options, marker: this.marker });
    const end = (): void => child.end();
    const forget = (): void => signal.removeEventListener('abort', end);
    signal.addEventListener('abort', end);
    child.ended.then(forget, forget);
    if (signal.aborted) end();
    // Saves the pid for recovery. If that fails, the process can still be found by the marker in its environment.
    processTable.identify(child.pid).then(
      (found) => found && this.saveProgressSoon({ process: found }),
      () => {},
    );
    return child;
  }

  /** Writes `progress.json` at once, for what another runner must know if this one dies right afterwards. */
  saveProgress(change: Partial<Progress>): void {
    this.progress = { ...this.progress, ...change, elapsedMs: this.elapsedMs };
    saveState(stepFile(this.home, this.job.key, 'progress.json'), this.progress);
  }

  /** Names the check, hook or setup command that starts now, in the transcript and in heartbeats. */
  recordCommand(label: string): void {
    this.transcript.add('notice', `$ ${label}`);
    this.command = this.scrub(label);
    this.saveProgressSoon({});
  }

  /** Reports new figures, and saves them soon. New spend is saved once the output that is being read has ended. */
  recordTelemetry(telemetry: Telemetry): void {
    const { agent } = this.progress;
    const lastTool = telemetry.lastTool && this.scrub(telemetry.lastTool);
    if (!agent) return;
    this.saveProgressSoon({ agent: { ...agent, telemetry: { ...telemetry, lastTool } } });
    if (this.hasUnsavedSpend || countedUsdOf(telemetry) === countedUsdOf(agent.telemetry)) return;
    this.hasUnsavedSpend = true;
    setImmediate(() => {
      this.hasUnsavedSpend = false;
      if (!this.closed) this.save();
    });
  }

  /** Counts one more retry of the provider. Null says that the provider has answered. */
  recordRetry(error: string | null): void {
    if (error === null && !this.retrying) return;
    const count = (this.retrying?.count ?? 0) + 1;
    this.retrying = error === null ? undefined : { count, lastError: clip(this.scrub(error), 300) };
    this.saveProgressSoon({});
  }

  /**
   * Saves a writer's answer before its commit, so that the call is not repeated if the runner dies while committing.
   */
  saveAnswer(outcome: JobOutcome<AgentResult>): void {
    this.progress = { ...this.progress, answered: this.resultOf<AgentResult>(outcome) };
    this.saveAndReport();
  }

  /** The outcome with its duration and the hosts that were refused, and without secrets. */
  resultOf<R extends StepResult = StepResult>(outcome: JobOutcome<R>): R {
    const scrubbed = (field: string, value: unknown): unknown =>
      typeof value === 'string' && TEXT_FIELDS.has(field) ? this.scrub(value) : value;
    const refusedHosts = this.network?.refusedHosts ?? [];
    const result = { ...outcome, durationMs: this.elapsedMs, ...(refusedHosts.length > 0 && { refusedHosts }) };
    return JSON.parse(JSON.stringify(result, scrubbed));
  }

  report(): void {
    const refusedMessages = this.call?.refusedMessages ?? [];
    this.observer.progress(this.job.key, {
      telemetry: this.progress.agent?.telemetry ?? { ...NO_TELEMETRY, lastTool: this.command },
      elapsedMs: this.elapsedMs,
      idleMs: Math.round(this.call?.idleMs() ?? 0),
      retrying: this.retrying,
      waitingFor: this.wait?.waitingFor,
      ...(refusedMessages.length > 0 && { refusedMessages }),
    });
  }

  close(): void {
    this.closed = true;
    this.cancelStragglerTimer?.();
    for (const timer of [...this.timers, this.saving]) clearTimeout(timer);
    this.network?.close();
    this.transcript.close();
  }

  /** A cancelled step still runs git, to keep its work. One that hangs must not hold up the stop for its own timeout. */
  private endStragglersLater(): void {
    if (this.closed) return;
    this.cancelStragglerTimer = clock.after(CANCELLED_GRACE_MS, () => {
      this.transcript.add('notice', 'The step is taking too long to end, so its processes are ended.');
      endProcesses({ marker: this.marker, root: null })
        .catch((error: Error) => process.emitWarning(`A step's processes could not be ended: ${error.message}`))
        .then(() => this.endStragglersLater());
    });
  }

  private saveProgressSoon(change: Partial<Progress>): void {
    this.progress = { ...this.progress, ...change };
    if (this.closed) return;
    this.saving ??= setTimeout(() => {
      this.saving = undefined;
      this.saveAndReport();
    }, SAVE_AFTER_MS);
  }

  private saveAndReport(): void {
    this.save();
    this.report();
  }

  private save(): void {
    try {
      this.saveProgress({});
    } catch (error) {
      process.emitWarning(`The progress of ${this.job.key.stepId} was not saved: ${(error as Error).message}`);
    }
  }

  private tick(): void {
    const { timeMs } = this.limits;
    if (this.call) this.call.checkLimits();
    else if (timeMs !== null && this.elapsedMs >= timeMs) this.end(OUT_OF_TIME);
  }
}

export const OUT_OF_TIME: StepEndReason = {
  exit: 'budget',
  limit: 'time',
  message: "The run's time budget is used up.",
};
