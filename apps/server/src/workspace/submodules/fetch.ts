import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SetupFailure } from '../setup/setup-failure.ts';
import type { Worktree } from '../worktree.ts';
import { ADDRESS_REFUSED, refusedSubmodules } from './hosts.ts';

/** Checks out the submodules at `paths`, or else all. */
export async function fetchSubmodules(worktree: Worktree, signal?: AbortSignal, paths: string[] = []): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  const [refused] = await refusedSubmodules(worktree);
  if (refused !== undefined) throw new SetupFailure(`The submodule ${refused} was not fetched: ${ADDRESS_REFUSED}.`);
  const update = ['submodule', 'update', '--quiet', '--checkout'];
  const only = ['--', ...paths.map((path) => `:(literal)${path}`)];
  const run = async (args: string[], config: string[] = []): Promise<void> => {
    const { code, stderr } = await worktree.tryGit([...args, ...only], { config, signal });
    signal?.throwIfAborted();
    if (code !== 0) throw new SetupFailure(`A submodule could not be fetched: ${stderr.split('\n')[0]}`, stderr);
  };
  // Git refuses local paths for submodules by default, as a cloned repository could name any. This command updates only
  // submodules that the user has initialised, so they are allowed.
  await run(update, ['protocol.file.allow=always']);
  const unknown = await worktree.git(['submodule', 'status', '--cached', '--recursive', ...only]);
  if (!/^-/m.test(unknown)) return;
  // Activates the remaining submodules for this command alone, so that the user's settings stay as they are.
  await run([...update, '--recursive'], ['submodule.active=.']);
}
