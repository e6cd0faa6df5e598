// Runs the move of the base branch so that neither a cancel nor the runner's death leaves it half done.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StepKey } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import {
  type BranchMove,
  concludeMove,
  type FastForwardResult,
  fastForward,
} from '../../../workspace/branches/fast-forward.ts';
import { gitEnvironment } from '../../../workspace/git.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import { endProcesses, MARKER_VARIABLE } from '../../processes/end-processes.ts';
import { markerOf } from '../records.ts';
import type { RunningStep } from '../step.ts';

const journalOf = (home: Home, { runId, stepId }: StepKey): string => join(home.step(runId, stepId), 'landing.json');

/** Not the step's own marker, so that ending the step cannot kill git halfway through the user's checkout. */
const landingMarker = (home: Home, key: StepKey): string => `landing-${markerOf(home, key)}`;

export function moveBranch(
  { home, job }: RunningStep,
  location: WorktreeLocation,
  move: Omit<BranchMove, 'journal'>,
): Promise<FastForwardResult> {
  const env = { ...location.env, [MARKER_VARIABLE]: landingMarker(home, job.key) };
  return fastForward({ ...location, env }, { ...move, journal: journalOf(home, job.key) });
}

/** Completes or takes back the landing of a step whose runner has died, if it was in the middle of one. */
export async function concludeLostLanding(home: Home, key: StepKey, env: NodeJS.ProcessEnv): Promise<void> {
  const journal = journalOf(home, key);
  if (!existsSync(journal)) return;
  await endProcesses({ marker: landingMarker(home, key), root: null });
  await concludeMove(journal, gitEnvironment(env));
}
