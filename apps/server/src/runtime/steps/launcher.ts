import { sandboxInEffect } from '@countersign/shared';
import type { Logger } from 'pino';
import { unlessAborted } from '../../abort.ts';
import type { Command } from '../../core/decision/decide.ts';
import { DUTIES } from '../../core/duties/index.ts';
import { groupWork } from '../../core/jobs/group-work.ts';
import { stepLimits } from '../../core/jobs/limits.ts';
import { agentWork, operationWork, prePushWork, prepareWork, workplaceOf } from '../../core/jobs/work.ts';
import type { StampedEvent } from '../../core/model/events.ts';
import type { PushRemote, StepKey, StepLimits, Work } from '../../core/model/jobs.ts';
import type { AbortedResult, ScanResult, StepResult } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { liveSteps } from '../../core/model/status.ts';
import { type AgentStep, type ForgeAction, isOpen, isWriterStep, type Step } from '../../core/model/steps.ts';
import type { Executor } from '../../execution/executor.ts';
import { withoutRepository } from '../../execution/jobs/fault-results.ts';
import { nameOf } from '../../execution/step-files.ts';
import type { Forge } from '../../forge/forge.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';
import { MissingRepository, requireRepository } from '../../workspace/missing-repository.ts';
import type { ActiveRuns } from '../active-runs.ts';
import type { Landings } from '../landings.ts';
import type { Machine } from '../machine.ts';
import type { BaseBranches } from './base-branches.ts';
import type { BranchPushes } from './branch-pushes.ts';
import type { EvidenceReader } from './evidence.ts';
import { runForgeStep } from './forge-steps.ts';
import type { LiveSteps } from './live-steps.ts';

export interface LauncherParts {
  executor: Executor;
  forge: Forge;
  repositories: Repositories;
  pushes: BranchPushes;
  bases: BaseBranches;
  landings: Landings;
  runs: ActiveRuns;
  machine: Machine;
  live: LiveSteps;
  evidence: EvidenceReader;
  scanHistory(run: RunRecord, head: string): Promise<Pick<ScanResult, 'findings' | 'files'>>;
  dispatchInBackground(runId: string, command: Command): void;
  /** Settles once the runs know all that they have been told. */
  stored(): Promise<void>;
  /** If the step only reads the head and someone has committed to the branch, this cancels the step. */
  followBranchDuring(key: StepKey): Promise<void>;
  finish(key: StepKey, result: StepResult): void;
  log: Logger;
}

/** How long a shutdown waits for launches and for the steps that run in the server. */
const FLUSH_PATIENCE_MS = 5000;

const aborted = (exit: AbortedResult['exit'], message: string): AbortedResult => ({
  kind: 'aborted',
  durationMs: 0,
  exit,
  message,
});

/** Carries out what committed events have ordered. It decides nothing. */
export class Launcher {
  /** Orders for one step go out in turn, so that a cancel never overtakes its launch. */
  private readonly pending = new Map<string, Promise<void>>();
  /** For each step that runs in the server, or whose job is being put together. Abort it with the step's exit. */
  private readonly launching = new Map<string, AbortController>();
  /** The working runs whose steps were told that their batch has reached its limit. */
  private inSpentBatch = new Set<string>();

  constructor(private readonly parts: LauncherParts) {}

  perform(run: RunRecord, events: StampedEvent[]): void {
    const { executor } = this.parts;
    for (const event of events) {
      if (event.type === 'step_opened') this.enqueue(run.id, event.id, (key) => this.launch(key));
      if (event.type === 'step_cancelled') {
        // The cancel below is queued behind the launch, so a launch that is under way is aborted directly.
        this.launching.get(nameOf({ runId: run.id, stepId: event.id }))?.abort(event.exit);
        this.enqueue(run.id, event.id, (key) => executor.cancel(key, event.exit));
      }
      if (event.type === 'steer_queued') this.steer(run, event.message);
    }
    if (events.some(({ type }) => type === 'limits_extended' || type === 'run_reconfigured')) this.updateLimits(run);
  }

  /** After a restart: picks up each open step where it is, and repeats any order that the crash may have cut off. */
  recover(run: RunRecord): void {
    const { executor } = this.parts;
    for (const { id, cancelled } of run.steps.filter(isOpen)) {
      this.enqueue(run.id, id, async (key) => {
        if (!(await executor.attach(key))) await this.launch(key);
        else if (cancelled) await executor.cancel(key, cancelled);
      });
    }
    this.updateLimits(run);
  }

  updateLimits(run: RunRecord, except?: string): void {
    for (const { id } of run.steps.filter((step) => isOpen(step) && step.id !== except)) {
      this.enqueue(run.id, id, async (key) => {
        const { run: latest, step } = this.current(key);
        await this.parts.executor.setLimits(key, this.limitsOf(latest, step));
      });
    }
  }

  /** Tells live steps when their batch has reached its limit, and when that has been raised. */
  followBatchLimits(): void {
    const { runs, machine } = this.parts;
    const inBatch = runs.working().filter(({ request }) => request.batch !== undefined);
    const spent = [...new Set(inBatch.map(({ request }) => request.batch))].filter((name) =>
      machine.isBatchSpent(name),
    );
    const before = this.inSpentBatch;
    this.inSpentBatch = new Set(inBatch.filter(({ request }) => spent.includes(request.batch)).map(({ id }) => id));
    for (const run of inBatch) if (before.has(run.id) !== this.inSpentBatch.has(run.id)) this.updateLimits(run);
  }

  /** For a shutdown that the database does not let be recorded. The runner keeps the results for the next server. */
  interruptOpenSteps(): void {
    for (const run of this.parts.runs.working())
      for (const { id } of liveSteps(run))
        this.enqueue(run.id, id, (key) => this.parts.executor.cancel(key, 'interrupted'));
  }

  /** Settles once every order so far has reached the executor. A launch that hangs is left to the next server. */
  async flush(): Promise<void> {
    const interruptLaunches = (): void => {
      for (const launch of this.launching.values()) launch.abort('interrupted');
    };
    const timer = setTimeout(interruptLaunches, FLUSH_PATIENCE_MS);
    await Promise.all(this.pending.values());
    clearTimeout(timer);
  }

  private limitsOf(run: RunRecord, step: Step): StepLimits {
    const { live, machine } = this.parts;
    return {
      ...stepLimits(run, step, live.alongside(run, step)),
      batchIsSpent: machine.isBatchSpent(run.request.batch),
    };
  }

  private steer(run: RunRecord, message: string): void {
    const writer = run.steps.find((step) => isOpen(step) && isWriterStep(step));
    const index = run.operator.steers.length - 1;
    if (!writer) return;
    this.enqueue(run.id, writer.id, async (key) => {
      if (await this.parts.executor.steer(key, message))
        this.parts.dispatchInBackground(run.id, { type: 'note_steer_delivered', id: key.stepId, index });
    });
  }

  private enqueue(runId: string, stepId: string, order: (key: StepKey) => Promise<void>): void {
    const key = { runId, stepId };
    const name = nameOf(key);
    const turn: Promise<void> = (this.pending.get(name) ?? Promise.resolve())
      .then(() => (isOpen(this.current(key).step) ? order(key) : undefined))
      .catch((error) => this.parts.log.error({ err: error, ...key }, 'An order did not reach its step'))
      .finally(() => this.pending.get(name) === turn && this.pending.delete(name));
    this.pending.set(name, turn);
  }

  private current({ runId, stepId }: StepKey): { run: RunRecord; step: Step } {
    const run = this.parts.runs.get(runId);
    const step = run.steps.find(({ id }) => id === stepId);
    if (!step) throw new Error(`The run ${runId} has no step ${stepId}.`);
    return { run, step };
  }

  private async launch(key: StepKey): Promise<void> {
    const { finish, log } = this.parts;
    const launch = new AbortController();
    const { signal } = launch;
    this.launching.set(nameOf(key), launch);
    try {
      const { cancelled } = this.current(key).step;
      if (cancelled) launch.abort(cancelled);
      const result = await this.performOrHandOver(key, signal);
      if (result) finish(key, result);
    } catch (error) {
      if (signal.aborted) return finish(key, aborted(signal.reason, 'The step was cancelled.'));
      if (error instanceof MissingRepository) return finish(key, { ...withoutRepository(error), durationMs: 0 });
      log.error({ err: error, ...key }, 'A step could not be launched');
      finish(key, aborted('crashed', error instanceof Error ? error.message : String(error)));
    } finally {
      this.launching.delete(nameOf(key));
    }
  }

  /** Null if the executor has taken the step, and will report its end. */
  private async performOrHandOver(key: StepKey, signal: AbortSignal): Promise<StepResult | null> {
    const { run, step } = this.current(key);
    const { order } = step;
    requireRepository(run.repo);
    if (order.kind === 'forge') return this.forgeStep(run, order.action, signal);
    if (order.kind === 'push') return this.parts.pushes.perform(run, step, signal);
    if (order.kind === 'scan') return unlessAborted(signal, () => this.scan(key));
    if (order.kind === 'merge') return aborted('interrupted', 'An upgrade came before this step began.');
    for (const { id } of 'members' in order ? order.members : [])
      await unlessAborted(signal, () => this.parts.bases.followLocalRename(this.parts.runs.get(id)));
    await this.parts.stored();
    const work = await unlessAborted(signal, () => this.workFor(key));
    await unlessAborted(signal, () => this.parts.followBranchDuring(key));
    await this.parts.stored();
    signal.throwIfAborted();
    if (!work) return aborted('lost', 'The agent is no longer in the settings.');
    await this.handOver(key, work);
    return null;
  }

  private async handOver(key: StepKey, work: Work): Promise<void> {
    const { executor, machine } = this.parts;
    const { run, step } = this.current(key);
    const limits = this.limitsOf(run, step);
    const surroundings = machine.surroundingsOf(run);
    if (sandboxInEffect(surroundings) === 'off' && !run.unconfined && work.kind !== 'release')
      this.parts.dispatchInBackground(run.id, { type: 'note_unconfined', id: step.id });
    await this.parts.stored();
    await executor.launch({ key, workplace: workplaceOf(run), limits, work }, surroundings);
  }

  /** The forge moves open pull requests to a renamed branch itself, but refuses a new one for the old name. */
  private async forgeStep(run: RunRecord, action: ForgeAction, signal: AbortSignal): Promise<StepResult> {
    const { bases, runs } = this.parts;
    const result = await runForgeStep(this.parts, run, action, signal);
    if (action !== 'publish' || run.forge.pullRequest || result.failure === null || result.retryAt) return result;
    await unlessAborted(signal, () => bases.followForgeRename(run));
    await this.parts.stored();
    const now = runs.get(run.id);
    return now.baseRef === run.baseRef ? result : runForgeStep(this.parts, now, action, signal);
  }

  private async scan(key: StepKey): Promise<StepResult> {
    const { run, step } = this.current(key);
    const start = performance.now();
    const found = await this.parts.scanHistory(run, step.head);
    return { kind: 'scan', durationMs: performance.now() - start, ...found };
  }

  private async workFor(key: StepKey): Promise<Work | null> {
    const { run, step } = this.current(key);
    const { order } = step;
    if (order.kind === 'forge' || order.kind === 'scan' || order.kind === 'push' || order.kind === 'merge') return null;
    if (order.kind === 'prepare') {
      const tip = await this.parts.bases.startFor(run, step);
      await this.parts.landings.checkBefore(run, tip ?? run.base);
      return prepareWork(order, tip);
    }
    for (const { id } of order.kind === 'combine' ? order.members : [])
      await this.parts.landings.checkBefore(this.parts.runs.get(id));
    if (order.kind === 'combine' || order.kind === 'land')
      return groupWork(run, order, { run: (id) => this.parts.runs.get(id) });
    if (order.kind === 'pre_push') return prePushWork(run, step, await this.pushRemoteOf(run));
    return order.kind === 'agent' ? this.agentWorkFor(run, { ...step, order }) : operationWork(run, step, order);
  }

  private pushRemoteOf(run: RunRecord): Promise<PushRemote> {
    return run.settings.deliver === 'push' ? this.parts.pushes.remoteOf(run) : this.parts.forge.pushRemote(run.repo);
  }

  private async agentWorkFor(run: RunRecord, step: AgentStep): Promise<Work | null> {
    const agent = this.parts.machine.settings.agents[step.order.agent];
    if (!agent) return null;
    const evidence = await this.parts.evidence.gather(run, step);
    const { text, omitted } = DUTIES[step.order.role].brief(run, step, evidence);
    if (omitted !== 'nothing')
      this.parts.dispatchInBackground(run.id, { type: 'note_truncation', id: step.id, omitted });
    const { lessons = [] } = evidence;
    if (lessons.length > 0) this.parts.dispatchInBackground(run.id, { type: 'note_lessons_given', lessons });
    return { ...agentWork(run, step, agent, text), checkLog: evidence.checkLog };
  }
}
