import { writeFiles } from './repository.ts';
import type { World } from './world.ts';

/** Gives a repository, by default the world's, a bare `origin` on this machine. */
export function addRemote({ repo }: Pick<World, 'repo'>) {
  const path = `${repo.path}-remote.git`;
  repo.git('clone', '--quiet', '--bare', '--template=', '.', path);
  repo.git('remote', 'add', 'origin', path);
  return {
    git: (...args: string[]) => repo.git('--git-dir', path, ...args),
    hook: (name: string, script: string) => writeFiles(path, { [`hooks/${name}`]: `#!/bin/sh\n${script}\n` }),
  };
}
