// An id tells a task only from the others of its list, and a repository can have several lists.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { digest } from '../hash.ts';
import type { TaskSet } from './task-file.ts';

/** From the top of its checkout, so that it is the same in a linked worktree. Outside any checkout, the whole path. */
function placeOf(folder: string): string {
  const real = existsSync(folder) ? realpathSync(folder) : resolve(folder);
  for (let top = real; top !== dirname(top); top = dirname(top))
    if (existsSync(join(top, '.git'))) return relative(top, real);
  return real;
}

/** Adds to each task's key the folder that it was read from. */
export function withPlacesInKeys(set: TaskSet): TaskSet {
  const folders = new Set(set.tasks.map(({ path }) => dirname(path)));
  const places = new Map([...folders].map((folder) => [folder, digest(placeOf(folder)).slice(0, 12)]));
  return {
    ...set,
    tasks: set.tasks.map((task) => ({ ...task, key: `${task.key}@${places.get(dirname(task.path))}` })),
  };
}
