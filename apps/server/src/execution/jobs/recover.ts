import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { StepKey } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import type { Home } from '../../home.ts';
import { findWorktree } from '../../workspace/checkout.ts';
import { collect } from '../../workspace/mailbox.ts';
import { discardLeftovers } from '../../workspace/restore.ts';
import { failedCall } from '../endings.ts';
import { sweep } from '../processes/sweep.ts';
import { scrubberFor, secretsIn } from '../secrets.ts';
import { openBench } from './bench.ts';
import { explain } from './perform.ts';
import { inspectAlone } from './readers.ts';
import { markerOf, type Progress, readClaim, readProgress } from './records.ts';

const LOST = 'The runner process ended while this step was at work.';

/** Says whether a reader had changed the worktree. */
async function restore(
  home: Home,
  key: StepKey,
  env: NodeJS.ProcessEnv,
  wanted: Progress['restore'],
): Promise<boolean> {
  const claim = readClaim(home, key);
  if (!claim || !wanted) return false;
  const surroundings = { sandbox: claim.sandbox, passEnv: [], withheld: [] };
  const { site } = await openBench({
    ...claim,
    home,
    runId: key.runId,
    marker: markerOf(home, key),
    env,
    surroundings,
  });
  const worktree = findWorktree(site);
  if (!worktree) return false;
  if (wanted.after === 'reader') return (await inspectAlone(worktree, wanted.to)).tampered;
  await discardLeftovers(worktree, wanted.to);
  return false;
}

/** Winds up a step whose runner has died. A writer's work stays in the worktree, for the next commit. */
export async function recover(home: Home, key: StepKey, env: NodeJS.ProcessEnv): Promise<StepResult> {
  const { elapsedMs: durationMs, process: root = null, agent, answered, restore: wanted } = readProgress(home, key);
  let message = LOST;
  let tampered = false;
  try {
    await sweep({ marker: markerOf(home, key), root });
    tampered = await restore(home, key, env, wanted);
    await rm(join(home.step(key.runId, key.stepId), 'scratch'), { recursive: true, force: true });
  } catch (error) {
    message = `${LOST} Clearing up after it failed: ${explain(error)}`;
  }
  if (answered) return answered;
  if (!agent) return { kind: 'aborted', durationMs, exit: 'lost', message };

  const statusFile = agent.hasStatusFile ? collect(home.worktree(key.runId), 'STATUS.md') : null;
  return {
    ...failedCall('lost', message, { elapsedMs: durationMs, telemetry: agent.telemetry }),
    tampered,
    statusFile: statusFile && scrubberFor(secretsIn(env))(statusFile),
  };
}
