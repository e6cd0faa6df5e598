import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Agent, FleetSettings } from '@countersign/shared';
import { Refusal } from '../../../core/model/refusal.ts';
import type { StepResult } from '../../../core/model/results.ts';
import { commandOf } from '../../../engines/registry.ts';
import { installation } from '../../../installation.ts';
import type { CollectedStep } from '../../../store/fleet-store.ts';
import { aborted, describeError, withFailedCommit } from '../../failed-results.ts';
import { refusedWithoutSandbox } from '../../jobs/no-sandbox.ts';
import { readResult } from '../../step-files.ts';
import { ServerNotReady, type WorkerApi } from '../fleet.ts';
import {
  headOf,
  type JobDetails,
  type Orders,
  PROTOCOL,
  type Replies,
  type RequestOf,
  type ServerInfo,
  type Ticket,
} from '../protocol.ts';
import { assignmentOf, type RemoteStep, type StepAssignment } from './remote-step.ts';
import type { FleetScheduler, SchedulerParts } from './scheduler.ts';
import { commitsNamedBy, SourceRepository } from './source-repository.ts';

export interface WorkerRequestsParts extends SchedulerParts {
  scheduler: FleetScheduler;
  env: NodeJS.ProcessEnv;
  settings: FleetSettings;
  /** The agents in the current settings. */
  agents(): Record<string, Agent>;
}

const staleTicket = (): Refusal => new Refusal('conflict', "This step has ended, or is no longer this worker's.");

function namingWorker(result: StepResult, worker: string): StepResult {
  if (result.kind !== 'aborted' || !result.noSandbox) return result;
  return { ...result, ...refusedWithoutSandbox({ ...result.noSandbox, worker }) };
}

/**
 * Answers workers' requests. A request about a step is checked against the step's ticket, and again after each wait,
 * during which the step may have been given up.
 */
export class WorkerRequests implements WorkerApi {
  private readonly version = installation.version();

  constructor(private readonly parts: WorkerRequestsParts) {}

  async hello(name: string): Promise<ServerInfo> {
    const { settings, agents } = this.parts;
    const executables = Object.values(agents()).map((agent) => [agent.name, commandOf(agent)[0]]);
    return { name, settings, agents: Object.fromEntries(executables) };
  }

  async 'check-in'(worker: string, request: RequestOf<'check-in'>): Promise<Replies['check-in']> {
    const { workers, scheduler, locations } = this.parts;
    if (scheduler.isClosed) throw new ServerNotReady();
    if (request.version !== this.version || request.protocol !== PROTOCOL) {
      const versions = `This worker is Countersign ${request.version}, and the server ${request.version === this.version ? 'another build of it' : this.version}`;
      throw new Refusal('conflict', `${versions}. Install the same version on both.`);
    }
    workers.checkIn(worker, request);
    scheduler.giveUpEarlierInstances(worker, request.instance);
    scheduler.placeWaiting();
    return { ...(await this.hello(worker)), over: request.runs.filter((runId) => !locations.of(runId)) };
  }

  async collect(worker: string, { ticket }: RequestOf<'collect'>): Promise<JobDetails> {
    const { scheduler, locations, writes, env } = this.parts;
    const { step, assignment } = this.assignedStep(worker, ticket);
    if (!step.launch) throw staleTicket();
    const { job, surroundings } = step.launch;
    const { workplace, work } = job;
    const source = new SourceRepository(workplace.repo, env);
    const { gitSetup, tip, branches } = await this.endStepOnError(step, async () => ({
      gitSetup: await source.gitSetup(),
      tip: await source.tipOf(workplace),
      branches: work.kind === 'agent' ? await source.branchesAt(workplace.base) : [],
    }));
    const merging = locations.of(ticket.runId)?.merging ?? null;
    const commits = [...commitsNamedBy(job), ...(tip ? [tip] : []), ...(merging ? [merging.commit] : [])];
    const order = work.kind === 'agent' ? work.commit : work.kind === 'commit' ? work.order : null;
    const { repo, branch, base, copy } = workplace;
    const { instance, locationId } = assignment;
    await writes.request(() => {
      this.assignedStep(worker, ticket);
      scheduler.markCollected(step, {
        ...{ ...step.key, ticketId: ticket.id, worker, instance, locationId },
        ...{ repo, branch, base, copy, commits, tip },
        headBefore: order?.from ?? null,
        isAgentCall: work.kind === 'agent',
        sync: work.kind === 'sync' ? work : null,
        noticeCount: step.transcript.count,
      });
    });
    const siblings = scheduler.all().filter(({ key }) => key.runId === ticket.runId);
    return {
      job: { ...job, workplace: { ...workplace, copy: source.relativePatterns(copy) } },
      surroundings,
      gitSetup,
      commits,
      branches,
      tip,
      merging,
      locationId,
      valid: siblings.flatMap(({ assigned }) => assigned?.ticket.id ?? []),
      orders: step.orders.current,
    };
  }

  async bundle(worker: string, { ticket, has }: RequestOf<'bundle'>): Promise<Readable> {
    const { step, collected, source } = this.collectedStep(worker, ticket);
    const file = join(step.folder, `${randomUUID()}.bundle`);
    const remove = (): void => rmSync(file, { force: true });
    await this.endStepOnError(step, () => source.bundle(file, collected.commits, has)).catch((error) => {
      remove();
      throw error;
    });
    return createReadStream(file).on('close', remove);
  }

  async copies(worker: string, { ticket }: RequestOf<'copies'>): Promise<Readable> {
    const { step, collected, source } = this.collectedStep(worker, ticket);
    const { scheduler } = this.parts;
    async function* lines(): AsyncGenerator<string> {
      try {
        for await (const file of source.copies(collected.copy)) yield `${JSON.stringify(file)}\n`;
      } catch (error) {
        scheduler.finish(
          step,
          aborted('crashed', `The files of the setting "copy" cannot be sent: ${describeError(error)}`),
        );
        throw error;
      }
    }
    return Readable.from(lines(), { objectMode: false });
  }

  async orders(worker: string, { ticket, followed, steered }: RequestOf<'orders'>): Promise<Orders> {
    const orders = await this.collectedStep(worker, ticket).step.orders.next(followed, steered);
    this.assignedStep(worker, ticket);
    return orders;
  }

  async report(worker: string, report: RequestOf<'report'>): Promise<Replies['report']> {
    const { observer } = this.parts;
    const { step, collected } = this.collectedStep(worker, report.ticket);
    const stored = (): number => step.transcript.count - collected.noticeCount;
    // Skips entries that are stored already. If some are missing before these, the reply has the worker resend them.
    if (report.offset <= stored()) step.record(report.entries.slice(stored() - report.offset));
    if (report.statusFile !== null) observer.statusFile(step.key, report.statusFile);
    if (report.progress) {
      step.progress = report.progress;
      observer.progress(step.key, report.progress);
    }
    return { stored: stored() };
  }

  async diff(worker: string, { ticket, id, answer }: RequestOf<'diff'>): Promise<Replies['diff']> {
    this.collectedStep(worker, ticket).step.orders.answerDiff(id, answer);
    return {};
  }

  async upload(worker: string, ticket: Ticket, bundle: Readable): Promise<void> {
    const { step } = this.collectedStep(worker, ticket);
    const draft = join(step.folder, `${randomUUID()}.bundle`);
    try {
      await pipeline(bundle, createWriteStream(draft, { mode: 0o600 }));
      this.assignedStep(worker, ticket);
      renameSync(draft, step.uploadedBundle);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async 'hand-in'(worker: string, { ticket, result, kept }: RequestOf<'hand-in'>): Promise<Replies['hand-in']> {
    const { step, collected, source } = this.collectedStep(worker, ticket);
    step.acceptance ??= this.acceptResult(step, collected, source, namingWorker(result, worker), kept);
    return step.acceptance;
  }

  private async acceptResult(
    step: RemoteStep,
    { branch, base, tip, headBefore, sync }: CollectedStep,
    source: SourceRepository,
    result: StepResult,
    kept: string[],
  ): Promise<Replies['hand-in']> {
    const { scheduler, locations } = this.parts;
    const { runId } = step.key;
    const head = headOf(result);
    const outcome = await source
      .acceptCommits({ runId, branch, from: tip, head, kept, bundle: step.uploadedBundle })
      .then(
        () => result,
        (error) => {
          step.addNotice(describeError(error));
          return head === null
            ? result
            : withFailedCommit(result, describeError(error), { head: headBefore ?? base, base });
        },
      );
    locations.recordResult(runId, outcome, sync);
    scheduler.finish(step, outcome);
    return { tip: outcome === result ? (head ?? tip) : tip };
  }

  private assignedStep(worker: string, ticket: Ticket): { step: RemoteStep; assignment: StepAssignment } {
    const { scheduler, home, store } = this.parts;
    if (scheduler.isClosed) throw new ServerNotReady();
    const step = scheduler.find(ticket);
    const stored = step ? null : store.step(ticket);
    const assignment = stored ? assignmentOf(stored) : step?.assigned;
    if (assignment?.ticket.id !== ticket.id || assignment.worker !== worker) throw staleTicket();
    if (step) return { step, assignment };
    // With no result on disk, the step is still open, and the server has yet to resume it after starting.
    throw readResult(home, ticket) ? staleTicket() : new ServerNotReady();
  }

  private collectedStep(
    worker: string,
    ticket: Ticket,
  ): { step: RemoteStep; collected: CollectedStep; source: SourceRepository } {
    const { step } = this.assignedStep(worker, ticket);
    if (!step.collected) throw staleTicket();
    return { step, collected: step.collected, source: new SourceRepository(step.collected.repo, this.parts.env) };
  }

  /** Ends the step as crashed if the user's repository cannot be read, since no worker could do better. */
  private async endStepOnError<T>(step: RemoteStep, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.parts.scheduler.finish(step, aborted('crashed', describeError(error)));
      throw staleTicket();
    }
  }
}
