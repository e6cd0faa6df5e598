import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Diff } from '@countersign/shared';
import type { Job, StepKey, StepLimits } from '../../core/model/jobs.ts';
import type { Home } from '../../home.ts';
import type { DiffRequest, Executor, StepObserver, Surroundings } from '../executor.ts';
import type { RunnerNotice } from '../runner/protocol.ts';
import { nameOf, stepFile } from '../step-files.ts';
import { diffOfLocalWorktree } from '../worktree-diff.ts';
import { FreezeWatch, type Remedy, type WatchedRunner } from './freeze-watch.ts';
import { AFTER_FREEZE, noteFreeze, SILENT_RUNNER } from './freezes.ts';
import { LinkClosed, type LinkListener, type RunnerLink } from './link.ts';
import { pidOfRunnerAt, RUNNER_SCRIPT, Runners } from './runners.ts';

export interface LocalExecutorOptions {
  home: Home;
  /** The server's environment. */
  env: NodeJS.ProcessEnv;
  observer: StepObserver;
  log: { warn(fields: object, message: string): void };
  /** The path of the runner's bundle. The default is this installation's. */
  runnerScript?: string;
  freezeObserver?: FreezeObserver;
}

export interface FreezeObserver {
  /** Whether any runner gives no answer now. */
  silenceChanged(isSilent: boolean): void;
  /** A frozen runner, which had these steps, is being continued or replaced. */
  remedied(steps: StepKey[], message: string): void;
}

/** A step whose end the observer is waiting for. */
interface WatchedStep {
  key: StepKey;
  /** Kept until a runner has taken it. */
  launch: { job: Job; surroundings: Surroundings } | null;
  /** Null while it has no runner. */
  link: RunnerLink | null;
  /** Resolves once the step has a runner, or has been ended for lack of one. False if it was never launched. */
  assigned: Promise<boolean>;
}

const ATTEMPTS = 5;
const RETRY_MS = 100;

class LocalExecutor implements Executor, LinkListener {
  readonly runners: Runners;
  private readonly watches = new Map<string, WatchedStep>();
  private readonly silentLinks = new Set<RunnerLink>();
  private isClosed = false;

  constructor(private readonly options: LocalExecutorOptions) {
    this.runners = new Runners(options.home, options.env, options.runnerScript ?? RUNNER_SCRIPT, this);
  }

  async launch(job: Job, surroundings: Surroundings): Promise<void> {
    await this.watch(job.key, { job, surroundings });
  }

  attach(key: StepKey): Promise<boolean> {
    return this.watch(key, null);
  }

  async cancel(key: StepKey, exit: 'stopped' | 'interrupted'): Promise<void> {
    await this.ask(key, (link) => link.call('cancel', key, exit));
  }

  async setLimits(key: StepKey, limits: StepLimits): Promise<void> {
    await this.ask(key, (link) => link.call('setLimits', key, limits));
  }

  async steer(key: StepKey, message: string): Promise<boolean> {
    return (await this.ask(key, (link) => link.call('steer', key, message))) ?? false;
  }

  diffWorktree(request: DiffRequest, surroundings: Surroundings): Promise<Diff | null> {
    return diffOfLocalWorktree(this.options, request, surroundings);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.watches.values()].map(({ assigned }) => assigned));
    this.watches.clear();
    await this.runners.close();
  }

  notice(notice: RunnerNotice): void {
    this.deliver(notice);
    if (notice.event === 'finished') this.runners.releaseIdleRunners();
  }

  closed(link: RunnerLink): void {
    if (this.isClosed) return;
    for (const watch of this.watches.values()) {
      if (watch.link !== link) continue;
      this.options.log.warn({ step: nameOf(watch.key) }, 'The runner ended in the middle of a step');
      watch.link = null;
      watch.assigned = this.assignRunner(watch, true);
    }
  }

  watchForFreeze(link: RunnerLink, path: string): FreezeWatch {
    const { log, freezeObserver } = this.options;
    const runner: WatchedRunner = {
      ping: () => link.ping(),
      findPid: () => pidOfRunnerAt(path),
      silenceChanged: (isSilent) => {
        if (isSilent) log.warn({ socket: path }, SILENT_RUNNER.detail);
        this.silentLinks[isSilent ? 'add' : 'delete'](link);
        freezeObserver?.silenceChanged(this.silentLinks.size > 0);
      },
      remedied: (remedy) => this.reportRemedy(link, remedy),
      failed: (error) => log.warn({ err: error }, 'A frozen runner could not be dealt with'),
    };
    return new FreezeWatch(runner);
  }

  private reportRemedy(link: RunnerLink, remedy: Remedy): void {
    const { home, log, freezeObserver } = this.options;
    // A step with no runner yet is waiting for this one.
    const steps = [...this.watches.values()].filter((watch) => (watch.link ?? link) === link).map(({ key }) => key);
    log.warn({ steps: steps.map(nameOf) }, AFTER_FREEZE[remedy]);
    freezeObserver?.remedied(steps, AFTER_FREEZE[remedy]);
    try {
      noteFreeze(home, remedy);
    } catch (error) {
      log.warn({ err: error }, 'The freeze could not be noted for "doctor"');
    }
  }

  private deliver({ event, args }: RunnerNotice): void {
    const name = nameOf(args[0]);
    if (this.isClosed || !this.watches.has(name)) return;
    if (event === 'finished') this.watches.delete(name);
    const { observer, log } = this.options;
    try {
      Reflect.apply(observer[event], observer, args);
    } catch (error) {
      log.warn({ err: error, step: name }, `The observer of steps failed on "${event}"`);
    }
  }

  private async watch(key: StepKey, launch: WatchedStep['launch']): Promise<boolean> {
    const known = this.watches.get(nameOf(key));
    if (known) return (await known.assigned) || (launch !== null && this.watch(key, launch));
    const watch: WatchedStep = { key, launch, link: null, assigned: Promise.resolve(false) };
    this.watches.set(nameOf(key), watch);
    watch.assigned = this.assignRunner(watch, false);
    return watch.assigned;
  }

  /** Finds or starts a runner that will report the step's end. If that keeps failing, the step is ended here. */
  private async assignRunner(watch: WatchedStep, search: boolean): Promise<boolean> {
    const { key } = watch;
    let failures = 0;
    for (let again = search; !this.isClosed; again = true) {
      try {
        if (again) await this.runners.search();
        const link = await this.runners.for(nameOf(key));
        const owner = await (watch.launch ? link.call('launch', watch.launch) : link.call('attach', key));
        if (owner === 'unknown') return this.neverLaunched(watch, search);
        if (owner === 'here' && link.isOpen) {
          Object.assign(watch, { link, launch: null });
          return true;
        }
      } catch (error) {
        if (++failures === ATTEMPTS) return this.giveUp(key, error as Error);
      }
      await sleep(RETRY_MS);
    }
    return true;
  }

  private neverLaunched({ key }: WatchedStep, wasRunning: boolean): boolean {
    if (wasRunning) return this.giveUp(key, new Error("The runner ended, and the step's folder is gone."));
    this.watches.delete(nameOf(key));
    return false;
  }

  private giveUp(key: StepKey, error: Error): boolean {
    const began = existsSync(stepFile(this.options.home, key, 'claim.json'));
    const message = error instanceof LinkClosed ? 'The runner process keeps ending.' : error.message;
    const result = { kind: 'aborted', durationMs: 0, exit: began ? 'lost' : 'crashed', message } as const;
    this.deliver({ event: 'finished', args: [key, result] });
    return true;
  }

  /**
   * Asks the step's runner. Undefined if the step has ended. A connection can break while the runner lives, so the
   * question is repeated after reconnecting.
   */
  private async ask<T>(key: StepKey, question: (link: RunnerLink) => Promise<T>): Promise<T | undefined> {
    const watch = this.watches.get(nameOf(key));
    await watch?.assigned;
    if (!watch?.link) return undefined;
    return question(watch.link).catch(async (error) => {
      if (!(error instanceof LinkClosed)) throw error;
      await sleep(RETRY_MS);
      return this.ask(key, question);
    });
  }
}

/** Runs jobs on this machine, in a runner process that outlives the caller. */
export async function openLocalExecutor(options: LocalExecutorOptions): Promise<Executor> {
  const executor = new LocalExecutor(options);
  const { runners } = executor;
  // A runner is found or started ahead of need. Only steps wait for that, as one that is found may be frozen.
  Promise.all([runners.search(), runners.for()]).catch((error) =>
    options.log.warn({ err: error }, 'The runner process did not start'),
  );
  return executor;
}
