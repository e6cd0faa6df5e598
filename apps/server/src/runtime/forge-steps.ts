import type { ForgeResult } from '../core/model/results.ts';
import type { RunRecord } from '../core/model/run.ts';
import type { ForgeAction } from '../core/model/steps.ts';
import { isoTime } from '../core/model/world.ts';
import { basisOf } from '../core/policy/gate.ts';
import { viewOf } from '../core/views/run.ts';
import { type Forge, RateLimited } from '../forge/forge.ts';

/** Forge steps run in the server, which alone holds the forge's token. After a restart they are simply run again. */
export async function runForgeStep(forge: Forge, run: RunRecord, action: ForgeAction): Promise<ForgeResult> {
  const start = performance.now();
  const result = (outcome: Pick<ForgeResult, 'pullRequest' | 'failure' | 'retryAt'>): ForgeResult => ({
    kind: 'forge',
    durationMs: performance.now() - start,
    ...outcome,
  });
  try {
    if (action === 'publish') {
      const { report, published } = await forge.publish(viewOf(run), basisOf(run));
      return result({
        pullRequest: report,
        failure: published ? null : 'The branch on GitHub holds commits that the head lacks, and is never overwritten.',
      });
    }
    const report = await (action === 'merge' ? forge.merge(viewOf(run), basisOf(run)) : forge[action](viewOf(run)));
    const unmerged = action === 'merge' && report?.state === 'open';
    return result({ pullRequest: report, failure: unmerged ? 'The forge did not merge the pull request.' : null });
  } catch (error) {
    const failure = error instanceof Error ? error.message : String(error);
    return result({
      pullRequest: null,
      failure,
      ...(error instanceof RateLimited && { retryAt: isoTime(error.until) }),
    });
  }
}
