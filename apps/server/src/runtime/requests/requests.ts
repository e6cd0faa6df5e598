import { existsSync } from 'node:fs';
import type {
  ActionPreview,
  ActionRequest,
  Effect,
  SubmitPreview,
  SubmitPreviewRequest,
  SubmitRequest,
  SubmittedRun,
} from '@countersign/shared';
import { startsNewRun } from '@countersign/shared';
import type { Lookups } from '../../core/commands/handler.ts';
import type { Seen } from '../../core/commands/seen.ts';
import { effectOf, previewOf } from '../../core/effects/effect.ts';
import type { ActCommand } from '../../core/effects/trial.ts';
import { replay } from '../../core/evolve/evolve.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord, Submission } from '../../core/model/run.ts';
import { liveSteps } from '../../core/model/status.ts';
import { toolsMissingHere } from '../../execution/missing-tools.ts';
import { checkAgentNames } from '../../settings/agent-names.ts';
import { configurationFor } from '../../settings/load.ts';
import type { ReceiptFor } from '../../store/receipts.ts';
import { Locks } from '../../workspace/locks.ts';
import { checkAllowListHolds } from '../allow-list.ts';
import { withdrawFromForgeQueue } from '../forge/queue-withdrawal.ts';
import type { Runtime } from '../runtime.ts';
import { placeInBatch } from './batch-place.ts';
import { describeEarlierRun, requestForFollowUp } from './follow-up.ts';
import { requestForRerun } from './rerun.ts';
import { checkNoFrontMatter, prepareSubmission } from './submission.ts';
import { previewSubmission } from './submit-preview.ts';
import { checkTightenedStart } from './tightened-start.ts';

export const MAX_UNFINISHED_RUNS = 5000;
/** Before these actions the branch is read, in case someone has committed to it by hand. */
const RELY_ON_HEAD: ActionRequest['action'][] = [
  'clear',
  'waive',
  'merge',
  'revise',
  'resume',
  'extend',
  'reconfigure',
  'hand-back',
];

type NewRunRequest = Extract<ActionRequest, { action: 'rerun' | 'follow-up' }>;

/** The run that was acted on, or the new one that the action started, and what the action did. */
interface Done {
  id: string;
  effect: Effect;
}

type Submitted = Pick<SubmittedRun, 'id' | 'alreadyInBatch'>;

const RESUMED_BY_ITSELF: Effect = [
  { text: 'New settings or a new commit had settled the question, so there was nothing to resume.', warns: false },
];

/** What a preview says of a request that would be refused. Anything else that was thrown is a fault. */
function refused(id: string, error: unknown): ActionPreview {
  if (!(error instanceof Refusal)) throw error;
  return { id, refusal: error.message, effect: [], acceptedFindings: [], after: null };
}

/** Turns operators' requests into commands, reading first whatever the core may not read itself. */
export class Requests {
  private readonly locks = new Locks();

  constructor(private readonly runtime: Runtime) {}

  async submit(request: SubmitRequest, by: string): Promise<Submitted> {
    const { store, dispatcher } = this.runtime;
    const { batch } = request;
    // A stored receipt holds only the new run's id.
    const done = await store.receipts.once<Submitted | string>(['submit'], request, async (receiptFor) => {
      await checkNoFrontMatter(request.task);
      const submission = await this.prepare(request, by);
      const start = async (task: Submission): Promise<string> => {
        if (request.tightenOnly) await checkTightenedStart(task, this.runtime);
        await store.writes.request(() => dispatcher.submit(task, receiptFor(task.id)));
        return task.id;
      };
      if (batch === undefined) return start(submission);
      // One at a time, so that of two requests for one task the second finds the first.
      return this.locks.exclusive(`batch ${batch}`, async () => {
        const place = await placeInBatch(this.runtime, batch, submission);
        return typeof place === 'string' ? { id: place, alreadyInBatch: true } : start(place);
      });
    });
    return typeof done === 'string' ? { id: done } : done;
  }

  async previewSubmit({ repo, base, mode, task, rerunOf }: SubmitPreviewRequest): Promise<SubmitPreview> {
    const { runs, store } = this.runtime;
    const request = rerunOf
      ? await requestForRerun(runs.get(store.runs.resolve(rerunOf)), runs, { base, mode, task })
      : { repo, base: base || undefined, mode, task: task ?? '' };
    return previewSubmission(request, await this.runtime.refreshConfig(), this.runtime);
  }

  wasSubmitted(requestId: string): boolean {
    return this.runtime.store.receipts.has(['submit'], requestId);
  }

  async act(name: string, request: ActionRequest, by: string): Promise<Done> {
    const { runs, receipts } = this.runtime.store;
    const id = runs.resolve(name);
    // A receipt that 0.1.0 stored holds only the id.
    const done = await receipts.once<Done | string>([request.action, id], request, (receiptFor) => {
      if (request.action === 'rerun' || request.action === 'follow-up')
        return this.startFrom(id, request, by, receiptFor);
      return this.oneAtATime(id, request, () => this.actOn(id, request, by, receiptFor));
    });
    return typeof done === 'string' ? { id: done, effect: [] } : done;
  }

  /** What these actions would do, one after the other. Like them, it first notices commits that were made by hand. */
  async preview(actions: { run: string; request: ActionRequest }[], by: string): Promise<ActionPreview[]> {
    const prepared: ({ id: string; command: ActCommand } | ActionPreview)[] = [];
    for (const { run, request } of actions) {
      const id = this.runtime.store.runs.resolve(run);
      try {
        prepared.push({ id, command: await this.oneAtATime(id, request, () => this.commandFor(id, request, by)) });
      } catch (error) {
        prepared.push(refused(id, error));
      }
    }
    const trial = this.runtime.dispatcher.trial();
    return prepared.map((each) => {
      try {
        return 'command' in each ? previewOf(trial.act(each.id, each.command)) : each;
      } catch (error) {
        return refused(each.id, error);
      }
    });
  }

  /** Actions that read the run's branch first go one at a time, so that the reading still holds. A stop never waits. */
  private oneAtATime<T>(id: string, { action }: ActionRequest, work: () => Promise<T>): Promise<T> {
    return RELY_ON_HEAD.includes(action) ? this.locks.exclusive(id, work) : work();
  }

  private async commandFor(id: string, request: ActionRequest, by: string): Promise<ActCommand> {
    const { runs } = this.runtime;
    const lookups = await this.lookUp(runs.get(id), request);
    if (request.action === 'merge' || startsNewRun(request.action))
      await this.runtime.bases.followLocalRename(runs.get(id));
    if (request.action === 'follow-up') await this.runtime.landings.check(runs.get(id));
    if (request.action === 'resume') await this.runtime.landings.checkBefore(runs.get(id));
    if (RELY_ON_HEAD.includes(request.action)) await this.syncHead(runs.get(id));
    return { type: 'act', request, by, lookups: { ...lookups, seen: this.seenIn(id, request) } };
  }

  /** A run's version is the number of its events, so the log holds every version that anyone has seen. */
  private seenIn(id: string, { seen }: ActionRequest): Seen | undefined {
    if (seen === undefined) return undefined;
    const run = this.runtime.runs.get(id);
    if (seen === run.version) return { run, since: [] };
    if (seen > run.version)
      throw new Refusal(
        'conflict',
        `The run is at version ${run.version}, and has had no version ${seen}. Read it again.`,
      );
    const events = this.runtime.store.log.ofRun(id);
    return { run: replay(events.slice(0, seen)), since: events.slice(seen) };
  }

  private async actOn(id: string, request: ActionRequest, by: string, receiptFor: ReceiptFor<Done>): Promise<Done> {
    const { runs, dispatcher, store } = this.runtime;
    const before = runs.get(id).flow.announced.state;
    const command = await this.commandFor(id, request, by);
    await withdrawFromForgeQueue(this.runtime, id, command);
    return store.writes.request(() => {
      // New settings or a new head may be all that the run was waiting for, and then it has resumed already.
      if (request.action === 'resume' && before === 'needs_operator' && runs.get(id).flow.announced.state !== before)
        return { id, effect: RESUMED_BY_ITSELF };
      // Nothing is decided between the trial and the action, so the one says what the other does.
      const done = { id, effect: effectOf(dispatcher.trial().act(id, command)) };
      dispatcher.dispatch(id, command, receiptFor(done));
      return done;
    });
  }

  private async prepare(request: SubmitRequest, by: string): Promise<Submission> {
    if (this.runtime.runs.groups.count('all') >= MAX_UNFINISHED_RUNS)
      throw new Refusal('too_many', `${MAX_UNFINISHED_RUNS} runs are unfinished. Wait for some to end, or stop some.`);
    const config = await this.runtime.refreshConfig();
    checkAllowListHolds(this.runtime.machine);
    const prepared = await prepareSubmission(request, by, config, this.runtime);
    return { ...prepared, missingTools: await toolsMissingHere(prepared, config.machine, this.runtime.env) };
  }

  /** The action goes on the old run's record in the transaction that stores the new run. */
  private async startFrom(
    runId: string,
    request: NewRunRequest,
    by: string,
    receiptFor: ReceiptFor<Done>,
  ): Promise<Done> {
    const { runs, dispatcher, store } = this.runtime;
    const task = request.action === 'rerun' ? request.task : request.message;
    if (task !== undefined) await checkNoFrontMatter(task);
    const command = await this.commandFor(runId, request, by);
    const effect = effectOf(dispatcher.trial().act(runId, command));
    const submission = await this.submissionFrom(runs.get(runId), request, by);
    const done = { id: submission.id, effect };
    await store.writes.request(() => dispatcher.submit(submission, receiptFor(done), { runId, command }));
    return done;
  }

  /** These are an operator's choice, so they may name the old run's base, and a batch takes the same task again. */
  private async submissionFrom(run: RunRecord, request: NewRunRequest, by: string): Promise<Submission> {
    const { runs, evidence } = this.runtime;
    const [next, follows] =
      request.action === 'rerun'
        ? [await requestForRerun(run, runs, request), run.follows]
        : [requestForFollowUp(run, runs, request), await describeEarlierRun(run, evidence)];
    return { ...(await this.prepare(next, by)), follows };
  }

  private async lookUp(run: RunRecord, request: ActionRequest): Promise<Lookups> {
    switch (request.action) {
      case 'reconfigure': {
        const layers = request.settings ? [...run.layers, request.settings] : run.layers;
        const config = await this.runtime.refreshConfig();
        const place = { folder: run.folder, tightenOnly: run.request.tightenOnly };
        const configuration = await configurationFor(config, run.repo, layers, place);
        checkAgentNames(configuration, config.machine, run.settings);
        const missingTools = await toolsMissingHere({ ...run, ...configuration }, config.machine, this.runtime.env);
        return { configuration: { ...configuration, missingTools } };
      }
      case 'resume':
        await this.runtime.refreshConfig();
        return {};
      case 'hand-back':
        await this.checkBranchIsFree(run);
        return {};
      case 'prioritize':
        return { topPriority: this.runtime.runs.all().reduce((top, run) => Math.max(top, run.operator.priority), 0) };
      default:
        return {};
    }
  }

  /** In a fleet the person has worked in a checkout of their own, from which nothing is committed for them. */
  private async checkBranchIsFree({ id, repo, branch, operator }: RunRecord): Promise<void> {
    const { machine, home, repositories } = this.runtime;
    if (!machine.settings.fleet || operator.takenOverBy === null || existsSync(home.worktree(id))) return;
    const checkout = await repositories.checkedOutAt(repo, branch);
    if (checkout === null) return;
    throw new Refusal(
      'conflict',
      `The branch ${branch} is still checked out in ${checkout}, so the run could not move it. Commit your work there, switch to another branch, and hand the run back again.`,
    );
  }

  private async syncHead(run: RunRecord): Promise<void> {
    if (liveSteps(run).length === 0) await this.runtime.followBranch(run.id);
  }
}
