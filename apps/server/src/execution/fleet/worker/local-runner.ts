import { randomUUID } from 'node:crypto';
import type { Job, StepKey, Work } from '../../../core/model/jobs.ts';
import type { StepResult } from '../../../core/model/results.ts';
import type { Executor, StepObserver, Surroundings } from '../../executor.ts';
import { type LocalExecutorOptions, openLocalExecutor } from '../../local/executor.ts';
import { NoSandboxError } from '../../sandbox/availability.ts';
import { nameOf } from '../../step-files.ts';

export type StepListener = Omit<StepObserver, 'finished'>;
type Watch = Partial<StepListener> & { finished(result: StepResult): void };

const UNLIMITED = {
  timeMs: null,
  wrapUpMs: null,
  idleMs: null,
  turnsPerCall: null,
  usdPerCall: null,
  callMs: null,
  usd: null,
  tokens: null,
};

/** This machine's runner, with a promise for each step in place of one observer for all. */
export class LocalRunner {
  static async open(options: Omit<LocalExecutorOptions, 'observer'>): Promise<LocalRunner> {
    const watches = new Map<string, Watch>();
    const observer: StepObserver = {
      activity: (key, index, entries) => watches.get(nameOf(key))?.activity?.(key, index, entries),
      progress: (key, progress) => watches.get(nameOf(key))?.progress?.(key, progress),
      statusFile: (key, text) => watches.get(nameOf(key))?.statusFile?.(key, text),
      finished(key, result) {
        watches.get(nameOf(key))?.finished(result);
        watches.delete(nameOf(key));
      },
    };
    return new LocalRunner(await openLocalExecutor({ ...options, observer }), watches);
  }

  private constructor(
    readonly executor: Executor,
    private readonly watches: Map<string, Watch>,
  ) {}

  /** The step can be cancelled as soon as this returns its promise. */
  run(job: Job, surroundings: Surroundings, listener?: StepListener): Promise<StepResult> {
    return new Promise((finished, failed) => {
      this.watches.set(nameOf(job.key), { ...listener, finished });
      this.executor.launch(job, surroundings).catch(failed);
    });
  }

  /** Runs a job that maintains a worktree. The server is not told of it. */
  async runInternalJob(
    runId: string,
    workplace: Job['workplace'],
    surroundings: Surroundings,
    work: Work,
  ): Promise<void> {
    const key = { runId, stepId: `${work.kind}.${randomUUID()}` };
    const result = await this.run({ key, workplace, limits: UNLIMITED, work }, surroundings);
    if (result.kind === 'aborted')
      throw result.noSandbox ? new NoSandboxError(result.noSandbox) : new Error(result.message);
  }

  /** Ends a step that an earlier start of this worker left running. */
  async abandon(key: StepKey): Promise<void> {
    const ended = new Promise((finished) => this.watches.set(nameOf(key), { finished }));
    if (await this.executor.attach(key)) await Promise.all([this.executor.cancel(key, 'interrupted'), ended]);
    this.watches.delete(nameOf(key));
  }
}
