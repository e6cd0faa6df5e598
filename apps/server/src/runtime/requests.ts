import type { ActionRequest, SubmitRequest } from '@countersign/shared';
import type { Lookups } from '../core/commands/handler.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { RunRecord } from '../core/model/run.ts';
import { liveSteps } from '../core/model/status.ts';
import type { Home } from '../home.ts';
import type { Config } from '../settings/load.ts';
import { admit, configurationFor } from './intake.ts';
import type { Runtime } from './runtime.ts';

const MAX_UNFINISHED_RUNS = 5000;
/** Actions that speak of a commit, or build on one, go by the branch as it really is. */
const RELY_ON_HEAD: ActionRequest['action'][] = ['clear', 'merge', 'revise', 'resume', 'extend', 'reconfigure'];

const receiptFor = (scope: string, requestId: string | undefined): string | undefined =>
  requestId === undefined ? undefined : `${scope} ${requestId}`;

/** Turns operators' requests into commands, reading first whatever the core may not read itself. Each gives a run's id. */
export class Requests {
  constructor(
    private readonly home: Home,
    private readonly runtime: Runtime,
    private readonly readConfig: () => Promise<Config>,
  ) {}

  submit(request: SubmitRequest, by: string): Promise<string> {
    return this.start(request, by, receiptFor('submit', request.requestId));
  }

  async act(name: string, request: ActionRequest, by: string): Promise<string> {
    const { store, runs, dispatcher } = this.runtime;
    const id = store.runs.resolve(name);
    const receipt = receiptFor(`${request.action} ${id}`, request.requestId);
    const earlier = this.answered(receipt);
    if (earlier) return earlier;
    if (request.action === 'rerun') return this.rerun(runs.get(id), request, by, receipt);

    const before = runs.get(id).announced.state;
    const lookups = await this.lookUp(runs.get(id), request);
    if (RELY_ON_HEAD.includes(request.action)) await this.syncHead(runs.get(id));
    // New settings or a new head may be all that the run was waiting for, and then it has resumed already.
    if (request.action === 'resume' && before === 'needs_operator' && runs.get(id).announced.state !== before)
      return id;
    // A repeat may have overtaken this request while it waited for git.
    if (!this.answered(receipt)) dispatcher.dispatch(id, { type: 'act', request, by, lookups }, receipt);
    return id;
  }

  /** Settings files are read whenever they are about to matter, so an edit needs no restart. */
  async refreshConfig(): Promise<Config> {
    const { machine, dispatcher } = this.runtime;
    const [before, config] = [machine.config, await this.readConfig()];
    machine.config = config;
    if (config !== before && JSON.stringify(config.machine) !== JSON.stringify(before.machine)) dispatcher.reconsider();
    return config;
  }

  private answered(receipt: string | undefined): string | undefined {
    return receipt === undefined ? undefined : this.runtime.store.receipt(receipt);
  }

  private async start(
    request: SubmitRequest,
    by: string,
    receipt: string | undefined,
    admitted?: () => void,
  ): Promise<string> {
    const { runs, dispatcher } = this.runtime;
    const earlier = this.answered(receipt);
    if (earlier) return earlier;
    if (runs.all().length >= MAX_UNFINISHED_RUNS)
      throw new Refusal('too_many', `${MAX_UNFINISHED_RUNS} runs are unfinished. Wait for some to end, or stop some.`);
    const submission = await admit(request, by, await this.refreshConfig(), this.home, this.runtime);
    const overtaken = this.answered(receipt);
    if (overtaken) return overtaken;
    dispatcher.submit(submission, receipt);
    admitted?.();
    return submission.id;
  }

  private rerun(run: RunRecord, request: ActionRequest, by: string, receipt: string | undefined): Promise<string> {
    const record = (): void => this.runtime.dispatcher.dispatch(run.id, { type: 'act', request, by, lookups: {} });
    // The base is named, so that the new run does not follow the user's checkout to another branch.
    const base = run.request.base ?? run.baseRef ?? undefined;
    return this.start({ ...run.request, repo: run.repo, base, after: run.after }, by, receipt, record);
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
        return { topPriority: this.runtime.runs.all().reduce((top, { priority }) => Math.max(top, priority), 0) };
      default:
        return {};
    }
  }

  private async syncHead(run: RunRecord): Promise<void> {
    if (!run.prepared || liveSteps(run).length > 0) return;
    const head = await this.runtime.repositories.tip(run.repo, run.branch);
    const unchanged = this.runtime.runs.get(run.id).version === run.version;
    if (head !== null && head !== run.head && unchanged)
      this.runtime.dispatcher.dispatch(run.id, { type: 'note_branch_tip', head });
  }
}
