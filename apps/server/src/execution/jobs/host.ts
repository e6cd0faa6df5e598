import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import type { StepKey, StepLimits } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import { Home } from '../../home.ts';
import { writeAtomically } from '../../workspace/files/json-file.ts';
import type { StepObserver } from '../executor.ts';
import { describeError } from '../failed-results.ts';
import { isAlive, type ProcessId, processTable } from '../processes/table.ts';
import { nameOf, readResult, stepFile } from '../step-files.ts';
import { crashedWith, perform } from './perform.ts';
import { readClaim, writeClaim } from './records.ts';
import { recover } from './recover.ts';
import { type Launch, RunningStep } from './step.ts';

/**
 * Who has a step. `here`: this host, whose observer will be told of its end or just was. `elsewhere`: another host that
 * is alive. `unknown`: it was never launched.
 */
export type StepOwner = 'here' | 'elsewhere' | 'unknown';

const CANCELLED = { stopped: 'The step was stopped.', interrupted: 'The step was interrupted.' };

/** Runs jobs in this process. Receiving them, as over the runner's socket, is up to the caller. */
export class StepHost {
  /** The value is null while a step of a dead host is being recovered. */
  private readonly live = new Map<string, RunningStep | null>();
  /** Results that could not be written, as when the disk is full. */
  private readonly unsaved = new Map<string, StepResult>();

  static async open(home: Home, observer: StepObserver): Promise<StepHost> {
    const identity = await processTable.identify(process.pid);
    if (!identity) throw new Error('The process table cannot be read, so steps could not be ended.');
    mkdirSync(home.root, { recursive: true, mode: 0o700 });
    // Links are resolved, because git and the sandbox both compare real paths.
    return new StepHost(new Home(realpathSync(home.root)), observer, identity);
  }

  private constructor(
    private readonly home: Home,
    private readonly observer: StepObserver,
    private readonly identity: ProcessId,
  ) {}

  /** Their names, in the form of `nameOf`. */
  get liveSteps(): string[] {
    return [...this.live.keys()];
  }

  /** A step that has been launched before is attached to, and never run again. */
  async launch(launch: Launch): Promise<StepOwner> {
    const { key, workplace } = launch.job;
    const name = nameOf(key);
    const { repo, branch, copy } = workplace;
    const { sandbox, network, withheld } = launch.surroundings;
    try {
      const claim = { runner: this.identity, repo, branch, sandbox, network, withheld, copy };
      if (!this.live.has(name) && !this.unsaved.has(name) && writeClaim(this.home, key, claim)) {
        const step = new RunningStep(this.home, launch, this.observer);
        this.live.set(name, step);
        step.report();
        void this.complete(step);
        return 'here';
      }
    } catch (error) {
      this.finish(key, { ...crashedWith(error), durationMs: 0 });
      return 'here';
    }
    return this.attach(key, launch.env);
  }

  /**
   * Reports a step's progress or result to the observer. If its host has died, the step is recovered and ends as
   * `lost`.
   */
  async attach(key: StepKey, env: NodeJS.ProcessEnv): Promise<StepOwner> {
    const name = nameOf(key);
    const owner = this.live.has(name) ? undefined : readClaim(this.home, key)?.runner;
    const isAnothers = owner !== undefined && owner.pid !== process.pid && (await isAlive(owner));
    if (this.live.has(name)) {
      this.live.get(name)?.report();
      return 'here';
    }
    const result = this.unsaved.get(name) ?? readResult(this.home, key);
    if (result) {
      this.observer.finished(key, result);
      return 'here';
    }
    if (isAnothers) return 'elsewhere';
    if (!existsSync(stepFile(this.home, key, 'claim.json'))) return 'unknown';
    this.live.set(name, null);
    void recover(this.home, key, env).then((lost) => this.finish(key, lost));
    return 'here';
  }

  cancel(key: StepKey, exit: 'stopped' | 'interrupted'): void {
    this.live.get(nameOf(key))?.end({ exit, limit: null, message: CANCELLED[exit] });
  }

  interruptAll(): void {
    for (const step of this.live.values()) if (step) this.cancel(step.job.key, 'interrupted');
  }

  setLimits(key: StepKey, limits: StepLimits): void {
    const step = this.live.get(nameOf(key));
    if (step) step.limits = limits;
  }

  steer(key: StepKey, message: string): boolean {
    return this.live.get(nameOf(key))?.call?.steer(message) ?? false;
  }

  private async complete(step: RunningStep): Promise<void> {
    const result = await perform(step);
    step.close();
    this.finish(step.job.key, result);
  }

  private finish(key: StepKey, result: StepResult): void {
    try {
      writeAtomically(stepFile(this.home, key, 'result.json'), result);
    } catch (error) {
      this.unsaved.set(nameOf(key), result);
      process.emitWarning(`The result of ${nameOf(key)} is held in memory only: ${describeError(error)}`);
    }
    this.live.delete(nameOf(key));
    this.observer.finished(key, result);
  }
}
