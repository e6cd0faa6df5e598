import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { StepKey } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import type { Home } from '../../home.ts';
import { findWorktree } from '../../workspace/checkout.ts';
import { readExchangeFile } from '../../workspace/exchange-folder.ts';
import { discardLeftovers } from '../../workspace/restore.ts';
import { failedCall } from '../failed-results.ts';
import { endProcesses } from '../processes/end-processes.ts';
import { scrubberFor } from '../secrets.ts';
import { openJobContext } from './context.ts';
import { concludeLostLanding } from './landing.ts';
import { describeError } from './perform.ts';
import { restoreAfterLostReader } from './readers.ts';
import { markerOf, type Progress, readClaim, readProgress } from './records.ts';

const LOST = 'The runner process ended while this step was at work.';

/** Resets the worktree as the step asked. Returns whether a reader had changed it. */
async function restore(
  home: Home,
  key: StepKey,
  env: NodeJS.ProcessEnv,
  wanted: Progress['restore'],
): Promise<boolean> {
  const claim = readClaim(home, key);
  if (!claim || !wanted) return false;
  const surroundings = { sandbox: claim.sandbox, passEnv: [], withheld: claim.withheld };
  const { location } = await openJobContext({
    ...claim,
    home,
    runId: key.runId,
    marker: markerOf(home, key),
    env,
    surroundings,
  });
  const worktree = findWorktree(location);
  if (!worktree) return false;
  if (wanted.after === 'reader') return (await restoreAfterLostReader(worktree, wanted.to)).tampered;
  await discardLeftovers(worktree, wanted.to);
  return false;
}

/**
 * Ends the processes of a step whose runner has died, and builds its result. A writer's work stays in the worktree, for
 * the next commit.
 */
export async function recover(home: Home, key: StepKey, env: NodeJS.ProcessEnv): Promise<StepResult> {
  const { elapsedMs: durationMs, process: root = null, agent, answered, restore: wanted } = readProgress(home, key);
  let message = LOST;
  let tampered = false;
  try {
    await endProcesses({ marker: markerOf(home, key), root });
    await concludeLostLanding(home, key, env);
    tampered = await restore(home, key, env, wanted);
    await rm(join(home.step(key.runId, key.stepId), 'scratch'), { recursive: true, force: true });
  } catch (error) {
    message = `${LOST} Clearing up after it failed: ${describeError(error)}`;
  }
  if (answered) return answered;
  if (!agent) return { kind: 'aborted', durationMs, exit: 'lost', message };

  const claim = readClaim(home, key) ?? undefined;
  const statusFile = agent.hasStatusFile ? readExchangeFile(home.worktree(key.runId), 'STATUS.md') : null;
  return {
    ...failedCall('lost', message, { elapsedMs: durationMs, telemetry: agent.telemetry }),
    tampered,
    statusFile: statusFile && scrubberFor({ home, env, withheld: claim?.withheld ?? [], copied: claim })(statusFile),
  };
}
