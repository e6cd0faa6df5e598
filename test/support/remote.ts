import { join } from 'node:path';
import { writeFiles } from './repository.ts';
import type { World } from './world.ts';

/** Gives the world's repository a bare `origin` on this machine. */
export function addRemote({ folder, repo }: World) {
  const path = join(folder, 'remote.git');
  repo.git('clone', '--quiet', '--bare', '--template=', '.', path);
  repo.git('remote', 'add', 'origin', path);
  return {
    git: (...args: string[]) => repo.git('--git-dir', path, ...args),
    hook: (name: string, script: string) => writeFiles(path, { [`hooks/${name}`]: `#!/bin/sh\n${script}\n` }),
  };
}
