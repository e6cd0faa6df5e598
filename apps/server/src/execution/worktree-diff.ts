import { existsSync } from 'node:fs';
import type { Diff } from '@countersign/shared';
import type { Home } from '../home.ts';
import { copiesOfRun } from '../workspace/setup/copied-files.ts';
import { readWorktreeDiff } from '../workspace/worktree-diff.ts';
import type { DiffRequest, Surroundings } from './executor.ts';
import { openJobContext } from './jobs/context.ts';
import { knownSecrets } from './secrets.ts';

/** Reads a run's worktree on this machine, with git's filters confined as in a job, and without known secrets. */
export async function diffOfLocalWorktree(
  { home, env }: { home: Home; env: NodeJS.ProcessEnv },
  { runId, workplace, from }: DiffRequest,
  surroundings: Surroundings,
): Promise<Diff | null> {
  if (!existsSync(home.worktree(runId))) return null;
  const { location } = await openJobContext({ ...workplace, home, runId, marker: `diff-${runId}`, env, surroundings });
  const diff = await readWorktreeDiff(location, from);
  const { withheld, agentVariables = [] } = surroundings;
  const copies = await copiesOfRun(location, workplace.copy);
  const { scrub } = knownSecrets({ home, env, withheld, variables: [workplace.env, ...agentVariables], copies });
  return diff && { ...diff, files: diff.files.map((file) => ({ ...file, patch: file.patch && scrub(file.patch) })) };
}
