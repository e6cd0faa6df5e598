import { delayed } from '../../abort.ts';
import { squashMessage } from '../../core/jobs/commit-message.ts';
import type { ForgeResult } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { ForgeAction } from '../../core/model/steps.ts';
import { isoTime } from '../../core/model/world.ts';
import { basisOf } from '../../core/policy/gate.ts';
import { viewOf } from '../../core/views/run.ts';
import { type Forge, RateLimited, TransientFailure, UnsettledMerge } from '../../forge/forge.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';

const REMOTE_AHEAD =
  'The branch on GitHub holds commits that the head lacks, and is never overwritten. If you have amended or rebased it, push it yourself with --force-with-lease.';

/** An exchange that is going well may finish after a stop, so that the run knows of a pull request that it has opened. */
const WIND_UP_MS = 3000;

/**
 * Forge steps run in the server, which alone holds the forge's token. After a restart they are simply run again.
 * Throws if `cancelled` has cut the step short. It never does that to a merge or a close, whose outcome must be known.
 */
export async function runForgeStep(
  { forge, repositories }: { forge: Forge; repositories: Repositories },
  run: RunRecord,
  action: ForgeAction,
  cancelled: AbortSignal,
): Promise<ForgeResult> {
  const start = performance.now();
  const result = (outcome: Omit<ForgeResult, 'kind' | 'durationMs'>): ForgeResult => ({
    kind: 'forge',
    durationMs: performance.now() - start,
    ...outcome,
  });
  const signal = action === 'publish' || action === 'inspect' ? delayed(cancelled, WIND_UP_MS) : undefined;
  try {
    if (action === 'publish') {
      const { report, published } = await forge.publish(viewOf(run), basisOf(run), signal);
      return result({
        pullRequest: report,
        failure: published ? null : REMOTE_AHEAD,
      });
    }
    if (action === 'merge') {
      const message = await repositories.withCredits(run, squashMessage(run));
      const { report, refusal } = await forge.merge(viewOf(run), basisOf(run), message);
      return result({ pullRequest: report, failure: refusal });
    }
    const pullRequest = await (action === 'close' ? forge.close(viewOf(run)) : forge.inspect(viewOf(run), signal));
    return result({ pullRequest, failure: null });
  } catch (error) {
    if (signal?.aborted) throw error;
    const failure = error instanceof Error ? error.message : String(error);
    return result({
      pullRequest: null,
      failure,
      ...(error instanceof RateLimited && { retryAt: isoTime(error.until) }),
      ...(error instanceof TransientFailure && { transient: true }),
      ...(error instanceof UnsettledMerge && { unsettled: true }),
    });
  }
}
