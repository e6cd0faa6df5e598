import { existsSync } from 'node:fs';
import type { Diff } from '@countersign/shared';
import type { Home } from '../home.ts';
import { readWorktreeDiff } from '../workspace/worktree-diff.ts';
import type { DiffRequest, Surroundings } from './executor.ts';
import { openJobContext } from './jobs/context.ts';
import { scrubberFor } from './secrets.ts';

/** Reads a run's worktree on this machine, with git's filters confined as in a job, and without known secrets. */
export async function diffOfLocalWorktree(
  { home, env }: { home: Home; env: NodeJS.ProcessEnv },
  { runId, workplace, from }: DiffRequest,
  surroundings: Surroundings,
): Promise<Diff | null> {
  if (!existsSync(home.worktree(runId))) return null;
  const { location } = await openJobContext({ ...workplace, home, runId, marker: `diff-${runId}`, env, surroundings });
  const diff = await readWorktreeDiff(location, from);
  const { withheld } = surroundings;
  const scrub = scrubberFor({ home, env, withheld, variables: [workplace.env], copied: workplace });
  return diff && { ...diff, files: diff.files.map((file) => ({ ...file, patch: file.patch && scrub(file.patch) })) };
}
