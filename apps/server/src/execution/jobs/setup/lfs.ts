// Without Git LFS, a checkout fails or holds pointers in place of the files, and good code looks broken.
import { join } from 'node:path';
import { readPlainFile } from '../../../workspace/files/plain-file.ts';
import { describeFilterFailure, hasFilter } from '../../../workspace/filters.ts';
import { GitError } from '../../../workspace/git.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import type { Worktree, WorktreeLocation } from '../../../workspace/worktree.ts';
import { findExecutable } from '../../executables.ts';

const USES_LFS = /^[^#\n]*filter=lfs/m;
const NOT_INSTALLED = 'The repository uses Git LFS, but git-lfs is not on PATH: install it, then resume the run.';
const NOT_SET_UP =
  'The repository uses Git LFS, but git is not set up for it: run "git lfs install", then resume the run.';

const isInstalled = ({ env }: WorktreeLocation): boolean => findExecutable('git-lfs', env.PATH) !== null;

export async function requireLfsIfUsed(worktree: Worktree): Promise<void> {
  if (!isInstalled(worktree.location)) {
    const search = ['grep', '--quiet', '--cached', '-E', '^[^#]*filter=lfs', '--', ':(glob)**/.gitattributes'];
    if (await worktree.gitSucceeds(search)) throw new SetupFailure(NOT_INSTALLED);
  } else if (USES_LFS.test(readPlainFile(join(worktree.path, '.gitattributes')) ?? '')) {
    if (!hasFilter(await worktree.config(), 'lfs')) throw new SetupFailure(NOT_SET_UP);
  }
}

/** The error of a checkout, as a cause and a cure if a filter is why. */
export function explainCheckoutFailure(location: WorktreeLocation, error: unknown): unknown {
  if (!(error instanceof GitError)) return error;
  const lacksLfs = /git[- ]lfs/.test(error.output) && !isInstalled(location);
  const message = lacksLfs ? NOT_INSTALLED : describeFilterFailure(error.output);
  return message ? new SetupFailure(message, error.output) : error;
}
