import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { StepKey } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import type { Home } from '../../home.ts';
import { rewind } from '../../workspace/commits/restore.ts';
import { readExchangeFile } from '../../workspace/exchange-folder.ts';
import { removeTree } from '../../workspace/files/folders.ts';
import { git } from '../../workspace/git.ts';
import { noteLostWriter, OUTLIVES_RUNNER_MS } from '../../workspace/outside-changes.ts';
import type { WorktreeLocation } from '../../workspace/worktree.ts';
import { findWorktree, removeWorktree } from '../../workspace/worktree-lifecycle.ts';
import { CheckoutPool } from '../checkouts/pool.ts';
import { describeError, failedCall } from '../failed-results.ts';
import { SOCKETS_FOLDER } from '../network/step-network.ts';
import { endProcesses } from '../processes/end-processes.ts';
import { CLI_FOLDER } from '../sandbox/cli-folder.ts';
import { copiesOf, knownSecrets } from '../secrets.ts';
import { stepFile } from '../step-files.ts';
import { undoStartUpEdits } from './agent/start-up-edits.ts';
import { concludeLostLanding } from './merge-queue/branch-move.ts';
import { openGitOnlyContext } from './no-sandbox.ts';
import { type Claim, markerOf, type Progress, readClaim, readProgress } from './records.ts';

const LOST = 'The runner process ended while this step was at work.';

async function locationOf(
  home: Home,
  key: StepKey,
  env: NodeJS.ProcessEnv,
  claim: Claim,
  runId: string,
): Promise<WorktreeLocation> {
  const surroundings = { sandbox: claim.sandbox, network: claim.network, passEnv: [], withheld: claim.withheld };
  return (await openGitOnlyContext({ ...claim, home, runId, marker: markerOf(home, key), env, surroundings })).location;
}

/** The runner may have died long ago, and a person may have worked in the worktree since. */
async function concludeLostCall(home: Home, key: StepKey, env: NodeJS.ProcessEnv): Promise<void> {
  const claim = readClaim(home, key);
  const worktree = claim && findWorktree(await locationOf(home, key, env, claim, key.runId));
  const aliveAt = statSync(stepFile(home, key, 'progress.json')).mtimeMs;
  if (worktree) await noteLostWriter(worktree, aliveAt);
  undoStartUpEdits(home.step(key.runId, key.stepId), aliveAt + OUTLIVES_RUNNER_MS);
}

/**
 * A step of 0.1.0 may have left a reader's or a check's changes in the run's worktree, which must not be taken for
 * work, or a worktree and a branch that it made for a merge.
 */
async function clearUpAfterEarlierRelease(
  home: Home,
  key: StepKey,
  env: NodeJS.ProcessEnv,
  restore: Progress['restore'],
): Promise<void> {
  const claim = readClaim(home, key);
  const hasMergeWorktree = existsSync(home.worktree(`${key.runId}-merge`));
  if (!claim || !(restore || hasMergeWorktree)) return;
  const location = await locationOf(home, key, env, claim, restore ? key.runId : `${key.runId}-merge`);
  if (restore) {
    const worktree = findWorktree(location);
    if (worktree) await rewind(worktree, restore.to);
    return;
  }
  await git(['update-ref', '-d', `refs/heads/${claim.branch}-merge`], { cwd: claim.repo, env: location.env });
  await removeWorktree(location);
}

/**
 * Ends the processes of a step whose runner has died, and builds its result. A writer's work stays in the worktree, for
 * the next commit.
 */
export async function recover(home: Home, key: StepKey, env: NodeJS.ProcessEnv): Promise<StepResult> {
  const { elapsedMs: durationMs, process: root = null, agent, answered, restore } = readProgress(home, key);
  let message = LOST;
  try {
    await endProcesses({ marker: markerOf(home, key), root });
    await concludeLostLanding(home, key, env);
    await new CheckoutPool(home).removeLentTo(markerOf(home, key));
    await clearUpAfterEarlierRelease(home, key, env, restore);
    for (const name of ['scratch', CLI_FOLDER, SOCKETS_FOLDER])
      await removeTree(join(home.step(key.runId, key.stepId), name));
    if (agent) await concludeLostCall(home, key, env);
  } catch (error) {
    message = `${LOST} Clearing up after it failed: ${describeError(error)}`;
  }
  if (answered) return answered;
  if (!agent) return { kind: 'aborted', durationMs, exit: 'lost', message };

  const claim = readClaim(home, key) ?? undefined;
  const statusFile = agent.hasStatusFile ? readExchangeFile(home.worktree(key.runId), 'STATUS.md') : null;
  // If the secrets cannot be learnt, the ticks are lost and the result is not.
  const copies = statusFile && claim ? await copiesOf(claim, env).catch(() => null) : [];
  return {
    ...failedCall('lost', message, { elapsedMs: durationMs, telemetry: agent.telemetry }),
    statusFile:
      statusFile && copies && knownSecrets({ home, env, withheld: claim?.withheld ?? [], copies }).scrub(statusFile),
  };
}
