import type { ActionRequest, SubmitRequest } from '@countersign/shared';
import type { Lookups } from '../core/commands/handler.ts';
import type { Command } from '../core/decision/decide.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { RunRecord } from '../core/model/run.ts';
import { liveSteps } from '../core/model/status.ts';
import { machineAction } from '../core/model/streams.ts';
import { withdrawnWork } from '../core/policy/dependencies.ts';
import type { Home } from '../home.ts';
import { writeSetting } from '../settings/edit.ts';
import { type Config, configurationFor } from '../settings/load.ts';
import type { ReceiptFor } from '../store/receipts.ts';
import { Locks } from '../workspace/locks.ts';
import type { Runtime } from './runtime.ts';
import { checkNoFrontMatter, prepareSubmission } from './submission.ts';
import { checkTightenedStart } from './tightened-start.ts';

const MAX_UNFINISHED_RUNS = 5000;
/** Before these actions the branch is read, in case someone has committed to it by hand. */
const RELY_ON_HEAD: ActionRequest['action'][] = ['clear', 'merge', 'revise', 'resume', 'extend', 'reconfigure'];

/** Turns operators' requests into commands, reading first whatever the core may not read itself. Each gives a run's id. */
export class Requests {
  private readonly locks = new Locks();

  constructor(
    private readonly home: Home,
    private readonly runtime: Runtime,
    private readonly readConfig: () => Promise<Config>,
  ) {}

  submit(request: SubmitRequest, by: string): Promise<string> {
    return this.runtime.store.receipts.once(['submit'], request, async (receiptFor) => {
      await checkNoFrontMatter(request);
      return this.start(request, by, receiptFor);
    });
  }

  wasSubmitted(requestId: string): boolean {
    return this.runtime.store.receipts.has(['submit'], requestId);
  }

  async act(name: string, request: ActionRequest, by: string): Promise<string> {
    const { runs, receipts } = this.runtime.store;
    const id = runs.resolve(name);
    return receipts.once([request.action, id], request, (receiptFor) => {
      if (request.action === 'rerun') return this.rerun(id, request, by, receiptFor);
      const work = (): Promise<string> => this.actOn(id, request, by, receiptFor);
      // What these read of the run must still be true when they act. The others, such as stop, never wait.
      return RELY_ON_HEAD.includes(request.action) ? this.locks.exclusive(id, work) : work();
    });
  }

  /** Settings files are read whenever they are about to matter, so an edit needs no restart. */
  async refreshConfig(): Promise<Config> {
    const { machine, dispatcher, sandbox } = this.runtime;
    const [before, config] = [machine.config, await this.readConfig()];
    machine.config = config;
    if (config !== before && JSON.stringify(config.machine) !== JSON.stringify(before.machine)) dispatcher.reconsider();
    await sandbox.check();
    return config;
  }

  /** Writes `sandbox: off` to config.yaml. The runs that asked for a sandbox go on. */
  turnSandboxOff(by: string): Promise<void> {
    return this.locks.exclusive(this.home.config, async () => {
      const { sandbox } = (await this.refreshConfig()).machine;
      if (sandbox === 'off') return;
      if (sandbox === 'required')
        throw new Refusal('conflict', `${this.home.config} says "sandbox: required". Only an edit of it changes that.`);
      await writeSetting(this.home.config, 'sandbox', 'off');
      this.runtime.dispatcher.record(machineAction('turn_sandbox_off', by));
      await this.refreshConfig();
    });
  }

  private async actOn(id: string, request: ActionRequest, by: string, receiptFor: ReceiptFor<string>): Promise<string> {
    const { runs, dispatcher } = this.runtime;
    const before = runs.get(id).flow.announced.state;
    const lookups = await this.lookUp(runs.get(id), request);
    if (RELY_ON_HEAD.includes(request.action)) await this.syncHead(runs.get(id));
    // New settings or a new head may be all that the run was waiting for, and then it has resumed already.
    const resumed =
      request.action === 'resume' && before === 'needs_operator' && runs.get(id).flow.announced.state !== before;
    if (!resumed) dispatcher.dispatch(id, { type: 'act', request, by, lookups }, receiptFor(id));
    return id;
  }

  private async start(
    request: SubmitRequest,
    by: string,
    receiptFor: ReceiptFor<string>,
    alongside?: { runId: string; command: Command },
  ): Promise<string> {
    const { runs, dispatcher } = this.runtime;
    if (runs.all().length >= MAX_UNFINISHED_RUNS)
      throw new Refusal('too_many', `${MAX_UNFINISHED_RUNS} runs are unfinished. Wait for some to end, or stop some.`);
    const submission = await prepareSubmission(request, by, await this.refreshConfig(), this.home, this.runtime);
    // A rerun is an operator's choice, and names the base of the run that it repeats.
    if (request.tightenOnly && !alongside) await checkTightenedStart(submission, this.runtime);
    dispatcher.submit(submission, receiptFor(submission.id), alongside);
    return submission.id;
  }

  private rerun(runId: string, request: ActionRequest, by: string, receiptFor: ReceiptFor<string>): Promise<string> {
    const run = this.runtime.runs.get(runId);
    // The base is named, so that the new run does not follow the user's checkout to another branch.
    const base = run.request.base ?? run.baseRef ?? undefined;
    const leavesOut = run.flow.announced.reason === 'dependency_rejected';
    const after = run.after.filter((id) => !leavesOut || !this.holdsRejectedWork(id));
    const again = { ...run.request, repo: run.repo, base, after };
    return this.start(again, by, receiptFor, { runId, command: { type: 'act', request, by, lookups: {} } });
  }

  private holdsRejectedWork(runId: string): boolean {
    const world = { run: (id: string) => this.runtime.runs.get(id) };
    const run = world.run(runId);
    if (run.operator.control === 'merged') return false;
    return run.operator.control === 'rejected' || withdrawnWork({ run, world })?.is === 'rejected';
  }

  private async lookUp(run: RunRecord, request: ActionRequest): Promise<Lookups> {
    switch (request.action) {
      case 'reconfigure': {
        const layers = request.settings ? [...run.layers, request.settings] : run.layers;
        return { configuration: await configurationFor(await this.refreshConfig(), run.repo, layers) };
      }
      case 'resume':
        await this.refreshConfig();
        return {};
      case 'prioritize':
        return { topPriority: this.runtime.runs.all().reduce((top, run) => Math.max(top, run.operator.priority), 0) };
      default:
        return {};
    }
  }

  private async syncHead(run: RunRecord): Promise<void> {
    if (liveSteps(run).length === 0) await this.runtime.followBranch(run.id);
  }
}
