import { durationToMs } from '@countersign/shared';
import type { Logger } from 'pino';
import type { ForgeResult } from '../core/model/results.ts';
import type { RunRecord } from '../core/model/run.ts';
import { type ForgeAction, isOpen } from '../core/model/steps.ts';
import { viewOf } from '../core/views/run.ts';
import type { Forge } from '../forge/forge.ts';
import type { ActiveRuns } from './active-runs.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Machine } from './machine.ts';

/** Forge steps run in the server, which alone holds the forge's token. After a restart they are simply run again. */
export async function runForgeStep(forge: Forge, run: RunRecord, action: ForgeAction): Promise<ForgeResult> {
  const start = performance.now();
  const result = (outcome: Pick<ForgeResult, 'pullRequest' | 'failure'>): ForgeResult => ({
    kind: 'forge',
    durationMs: performance.now() - start,
    ...outcome,
  });
  try {
    if (action === 'publish') {
      const { report, published } = await forge.publish(viewOf(run));
      return result({
        pullRequest: report,
        failure: published ? null : 'The pull request changed before the head could be pushed.',
      });
    }
    const report = await forge[action](viewOf(run));
    const unmerged = action === 'merge' && report.state === 'open';
    return result({ pullRequest: report, failure: unmerged ? 'The forge did not merge the pull request.' : null });
  } catch (error) {
    return result({ pullRequest: null, failure: error instanceof Error ? error.message : String(error) });
  }
}

/** Reads each open pull request every `github.poll`. */
export class PullRequestWatch {
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly parts: { forge: Forge; runs: ActiveRuns; machine: Machine; dispatcher: Dispatcher; log: Logger },
  ) {}

  start(): void {
    const wait = durationToMs(this.parts.machine.settings.github.poll);
    if (!this.stopped)
      this.timer = setTimeout(() => this.pollAll().finally(() => this.start()), Math.min(wait, 2 ** 31 - 1)).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async pollAll(): Promise<void> {
    for (const { id } of this.parts.runs.all()) if (!this.stopped) await this.poll(id);
  }

  private async poll(runId: string): Promise<void> {
    const { forge, runs, dispatcher, log } = this.parts;
    const run = runs.get(runId);
    if (run.pullRequest?.state !== 'open' || run.steps.some((step) => isOpen(step) && step.order.kind === 'forge'))
      return;
    try {
      const report = await forge.inspect(viewOf(run));
      // A reading that a later step of the run overtook may be older than what the run knows.
      if (!this.stopped && runs.get(runId).steps.length === run.steps.length)
        dispatcher.dispatch(runId, { type: 'note_pull_request', report });
    } catch (error) {
      log.warn({ err: error, runId }, 'A pull request could not be read; the run stays as it is until the next poll');
    }
  }
}
