import type { RunRecord } from '../../core/model/run.ts';
import { liveSteps } from '../../core/model/status.ts';
import { isOpen } from '../../core/model/steps.ts';
import { viewOf } from '../../core/views/run.ts';
import { ForgePoll } from './poll.ts';

const forgeSteps = ({ steps }: RunRecord): RunRecord['steps'] => steps.filter(({ order }) => order.kind === 'forge');
const isWatched = (run: RunRecord): boolean => run.forge.pullRequest?.state === 'open' && !forgeSteps(run).some(isOpen);

/** Reads each open pull request, and keeps its description current. */
export class PullRequestWatch extends ForgePoll {
  protected async round(): Promise<void> {
    for (const { id } of this.runtime.runs.groups.list('withOpenPullRequest').filter(isWatched))
      await this.attempt(`The pull request of run ${id} could not be read or updated`, () => this.watch(id));
  }

  private async watch(runId: string): Promise<void> {
    const { forge, runs, dispatcher, store } = this.runtime;
    const before = runs.get(runId);
    if (!isWatched(before)) return;
    const report = await forge[before.operator.control === 'rejected' ? 'close' : 'inspect'](viewOf(before));
    const isNoted = await store.writes.write(() => {
      // If the run had a forge step meanwhile, this report may be older than what the run knows.
      if (this.isStopped || !report || forgeSteps(runs.get(runId)).length > forgeSteps(before).length) return false;
      dispatcher.dispatch(runId, { type: 'note_pull_request', report });
      return true;
    });
    const run = runs.get(runId);
    // Each edit may start workflows, so work in progress is not shown bit by bit.
    if (isNoted && isWatched(run) && liveSteps(run).length === 0) await forge.updateDescription(viewOf(run));
  }
}
