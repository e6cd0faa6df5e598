// A hook often runs other files only if it finds them, as husky and a `pre-commit.d` folder do. Were they hidden from
// it, it would pass without having checked anything.
import { join, relative } from 'node:path';
import { git } from '../../../workspace/git.ts';
import { entriesOf, entryAt, isWithin, realPath } from '../../sandbox/paths.ts';
import type { JobContext } from '../context.ts';

const MAX_DEPTH = 3;
/** Each costs a mount. */
const MAX_FILES = 500;

/** Links are followed, and kept in the paths. */
function filesIn(folder: string, depth = 1): string[] {
  return entriesOf(folder).flatMap(({ name }) => {
    const path = join(folder, name);
    if (name === '.git' || name.endsWith('.sample')) return [];
    if (!entryAt(realPath(path))?.isDirectory()) return [path];
    return depth < MAX_DEPTH ? filesIn(path, depth + 1) : [];
  });
}

/** The tracked files of the outermost folder around `path` that has few enough. */
function trackedAround(path: string, tracked: string[]): string[] {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  const groups = folders.map((folder) => tracked.filter((file) => isWithin(file, folder)));
  return groups.find(({ length }) => length <= MAX_FILES) ?? [];
}

/**
 * What the hooks in `folder` may run from outside the worktree: their neighbours, the repository's own hooks, which a
 * global one may call, and the tracked files around any of these that lies in the user's checkout.
 */
export async function filesOfHooks(folder: string, { location, userCheckouts }: JobContext): Promise<string[]> {
  const { path: worktree, commonDir, env } = location;
  const folders = [...new Set([folder, join(commonDir, 'hooks')])].filter((each) => !isWithin(each, worktree));
  const hooks = folders.flatMap((each) => filesIn(each)).slice(0, MAX_FILES);
  const files = new Set(hooks);
  for (const checkout of userCheckouts) {
    const kept = hooks.map(realPath).filter((path) => isWithin(path, checkout) && !isWithin(path, commonDir));
    if (kept.length === 0) continue;
    const tracked = (await git(['ls-files', '-z'], { cwd: checkout, env })).split('\0');
    for (const hook of kept)
      for (const file of trackedAround(relative(checkout, hook), tracked)) files.add(join(checkout, file));
  }
  return [...files];
}
