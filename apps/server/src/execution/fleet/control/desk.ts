import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Agent, FleetSettings } from '@countersign/shared';
import { Refusal } from '../../../core/model/refusal.ts';
import type { StepResult } from '../../../core/model/results.ts';
import { installation } from '../../../installation.ts';
import { aborted, withFailedCommit } from '../../failed-results.ts';
import { describeError } from '../../jobs/perform.ts';
import { readResult } from '../../step-files.ts';
import { type Desk, NotReady } from '../fleet.ts';
import {
  type Assignment,
  headOf,
  type Orders,
  type Replies,
  type RequestOf,
  type Ticket,
  type Welcome,
} from '../protocol.ts';
import type { Dispatch, DispatchParts } from './dispatch.ts';
import { commitsNamedBy, Origin } from './origin.ts';
import { type Posting, type Receipt, type RemoteStep, readReceipt } from './remote-step.ts';

export interface DeskParts extends DispatchParts {
  dispatch: Dispatch;
  env: NodeJS.ProcessEnv;
  settings: FleetSettings;
  /** As they are now. */
  agents(): Record<string, Agent>;
}

const givenUp = (): Refusal => new Refusal('conflict', "This step has ended, or is no longer this worker's.");

/** Answers workers. Every request about a step is checked against its ticket, again after each wait. */
export class WorkerDesk implements Desk {
  private readonly version = installation.version();

  constructor(private readonly parts: DeskParts) {}

  async hello(name: string): Promise<Welcome> {
    const { settings, agents } = this.parts;
    const executables = Object.values(agents()).map(({ name, engine, command }) => [name, command?.[0] ?? engine]);
    return { name, settings, agents: Object.fromEntries(executables) };
  }

  async 'check-in'(worker: string, request: RequestOf<'check-in'>): Promise<Replies['check-in']> {
    const { workers, dispatch, stays } = this.parts;
    if (dispatch.isClosed) throw new NotReady();
    if (request.version !== this.version) {
      const versions = `This worker is Countersign ${request.version}, and the server ${this.version}`;
      throw new Refusal('conflict', `${versions}. Install the same version on both.`);
    }
    workers.checkIn(worker, request);
    dispatch.restarted(worker, request.instance);
    dispatch.placeWaiting();
    return { ...(await this.hello(worker)), over: request.runs.filter((runId) => !stays.of(runId)) };
  }

  async collect(worker: string, { ticket }: RequestOf<'collect'>): Promise<Assignment> {
    const { dispatch, stays, env } = this.parts;
    const { step, posting } = this.posted(worker, ticket);
    if (!step.launch) throw givenUp();
    const { job, surroundings } = step.launch;
    const { workplace, work } = job;
    const origin = new Origin(workplace.repo, env);
    const { furnishings, tip, branches } = await this.orCrash(step, async () => ({
      furnishings: await origin.furnishings(),
      tip: (await origin.branch(workplace.branch)).tip,
      branches: work.kind === 'agent' ? await origin.branchesAt(workplace.base) : [],
    }));
    this.posted(worker, ticket);

    const merging = stays.of(ticket.runId)?.merging ?? null;
    const commits = [...commitsNamedBy(job), ...(tip ? [tip] : []), ...(merging ? [merging.commit] : [])];
    const order = work.kind === 'agent' ? work.commit : work.kind === 'commit' ? work.order : null;
    const facts = {
      from: order?.from ?? null,
      isCall: work.kind === 'agent',
      sync: work.kind === 'sync' ? work : null,
    };
    step.collect({ ...posting, ...workplace, ...facts, commits, tip });
    const siblings = dispatch.all().filter(({ key }) => key.runId === ticket.runId);
    return {
      job: { ...job, workplace: { ...workplace, copy: origin.portable(workplace.copy) } },
      surroundings,
      furnishings,
      commits,
      branches,
      tip,
      merging,
      tenure: posting.tenure,
      valid: siblings.flatMap(({ posted }) => posted?.ticket.id ?? []),
      orders: step.orders.current,
    };
  }

  async bundle(worker: string, { ticket, has }: RequestOf<'bundle'>): Promise<Readable> {
    const { step, receipt, origin } = this.collected(worker, ticket);
    const file = join(step.folder, `${randomUUID()}.bundle`);
    const remove = (): void => rmSync(file, { force: true });
    await this.orCrash(step, () => origin.bundle(file, receipt.commits, has)).catch((error) => {
      remove();
      throw error;
    });
    return createReadStream(file).on('close', remove);
  }

  async copies(worker: string, { ticket }: RequestOf<'copies'>): Promise<Readable> {
    const { step, receipt, origin } = this.collected(worker, ticket);
    const { dispatch } = this.parts;
    async function* lines(): AsyncGenerator<string> {
      try {
        for await (const file of origin.copies(receipt.copy)) yield `${JSON.stringify(file)}\n`;
      } catch (error) {
        dispatch.finish(
          step,
          aborted('crashed', `A file of the setting "copy" cannot be read: ${describeError(error)}`),
        );
        throw error;
      }
    }
    return Readable.from(lines(), { objectMode: false });
  }

  async orders(worker: string, { ticket, followed, steered }: RequestOf<'orders'>): Promise<Orders> {
    const orders = await this.collected(worker, ticket).step.orders.next(followed, steered);
    this.posted(worker, ticket);
    return orders;
  }

  async report(worker: string, report: RequestOf<'report'>): Promise<Replies['report']> {
    const { observer } = this.parts;
    const { step, receipt } = this.collected(worker, report.ticket);
    const stored = (): number => step.transcript.count - receipt.preamble;
    // A report may come twice, or after one that a crash took with it.
    if (report.offset <= stored()) step.record(report.entries.slice(stored() - report.offset));
    if (report.statusFile !== null) observer.statusFile(step.key, report.statusFile);
    if (report.progress) {
      step.progress = report.progress;
      observer.progress(step.key, report.progress);
    }
    return { stored: stored() };
  }

  async upload(worker: string, ticket: Ticket, bundle: Readable): Promise<void> {
    const { step } = this.collected(worker, ticket);
    const draft = join(step.folder, `${randomUUID()}.bundle`);
    try {
      await pipeline(bundle, createWriteStream(draft, { mode: 0o600 }));
      this.posted(worker, ticket);
      renameSync(draft, step.uploadedBundle);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async 'hand-in'(worker: string, { ticket, result, kept }: RequestOf<'hand-in'>): Promise<Replies['hand-in']> {
    const { step, receipt, origin } = this.collected(worker, ticket);
    step.landing ??= this.land(step, receipt, origin, result, kept);
    return step.landing;
  }

  private async land(
    step: RemoteStep,
    { branch, base, tip, from, sync }: Receipt,
    origin: Origin,
    result: StepResult,
    kept: string[],
  ): Promise<Replies['hand-in']> {
    const { dispatch, stays, log } = this.parts;
    const { runId } = step.key;
    const head = headOf(result);
    const outcome = await origin.land({ runId, branch, from: tip, head, kept, bundle: step.uploadedBundle }).then(
      () => result,
      (error) => {
        step.say(describeError(error));
        return head === null ? result : withFailedCommit(result, describeError(error), { head: from ?? base, base });
      },
    );
    try {
      stays.absorb(runId, outcome, sync);
    } catch (error) {
      log.warn({ err: error, runId }, "The state of a run's worktree could not be noted");
    }
    dispatch.finish(step, outcome);
    return { tip: outcome === result ? (head ?? tip) : tip };
  }

  private posted(worker: string, ticket: Ticket): { step: RemoteStep; posting: Posting } {
    const { dispatch, home } = this.parts;
    if (dispatch.isClosed) throw new NotReady();
    const step = dispatch.find(ticket);
    const posting = step ? step.posted : readReceipt(home, ticket);
    if (posting?.ticket.id !== ticket.id || posting.worker !== worker) throw givenUp();
    if (step) return { step, posting };
    // Without a result, it is a step that the control plane has yet to pick up after its start.
    throw readResult(home, ticket) ? givenUp() : new NotReady();
  }

  private collected(worker: string, ticket: Ticket): { step: RemoteStep; receipt: Receipt; origin: Origin } {
    const { step } = this.posted(worker, ticket);
    if (!step.receipt) throw givenUp();
    return { step, receipt: step.receipt, origin: new Origin(step.receipt.repo, this.parts.env) };
  }

  /** Trouble with the repository is no worker's to mend, so it ends the step here. */
  private async orCrash<T>(step: RemoteStep, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.parts.dispatch.finish(step, aborted('crashed', describeError(error)));
      throw givenUp();
    }
  }
}
