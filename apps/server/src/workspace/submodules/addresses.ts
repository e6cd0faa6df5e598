// The user's settings remember where each submodule came from, so no checkout here shows that a commit has broken
// `.gitmodules`. Only a new clone would.

import { mkdirSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { removeTree } from '../files/folders.ts';
import { git, tryGit } from '../git.ts';
import { GITLINK, parseTree } from '../git-output.ts';
import type { Worktree } from '../worktree.ts';
import { hasSubmodules } from './submodules.ts';

/** A submodule that a commit declares otherwise than an earlier one did, or no longer declares. */
export interface RedeclaredSubmodule {
  path: string;
  pointer: string;
  /** The name under which the user's settings would know it. */
  name: string | undefined;
}

/** By each submodule's path. Empty if git cannot read the commit's `.gitmodules`. */
async function declaredIn(worktree: Worktree, commit: string): Promise<Map<string, { name: string; url?: string }>> {
  const { stdout } = await worktree.tryGit(['config', '--list', '-z', '--blob', `${commit}:.gitmodules`]);
  const settings = [...stdout.toString().matchAll(/submodule\.([^\0\n]+)\.(path|url)\n([^\0]*)\0/g)];
  const valuesOf = (key: string): Map<string, string> =>
    new Map(settings.filter((setting) => setting[2] === key).map(([, name = '', , value = '']) => [name, value]));
  const urls = valuesOf('url');
  return new Map([...valuesOf('path')].map(([name, path]) => [path, { name, url: urls.get(name) }]));
}

/** The worktree must be clean at `head`. */
export async function redeclaredSubmodules(
  worktree: Worktree,
  base: string,
  head: string,
): Promise<RedeclaredSubmodule[]> {
  if (!(await hasSubmodules(worktree))) return [];
  if (await worktree.gitSucceeds(['diff-tree', '--quiet', base, head, '--', '.gitmodules'])) return [];
  const [before, after] = [await declaredIn(worktree, base), await declaredIn(worktree, head)];
  const listing = await worktree.git(['ls-tree', '-r', '-z', head]);
  return parseTree(listing)
    .filter(({ mode }) => mode === GITLINK)
    .map(({ id: pointer, path }) => ({ path, pointer, name: (before.get(path) ?? after.get(path))?.name }))
    .filter(({ path }) => before.get(path)?.url !== after.get(path)?.url);
}

/** Fetches the submodule as a new clone of `head` would, in the throwaway `folder`. Returns git's words if that fails. */
export async function tryFreshFetch(
  worktree: Worktree,
  head: string,
  { path, pointer, name }: RedeclaredSubmodule,
  { folder, signal }: { folder: string; signal: AbortSignal },
): Promise<string | null> {
  const { repo, env } = worktree.location;
  const settings = await worktree.config();
  // A relative address starts from the project's own. Git refuses a local one, unless the user's own was local too.
  const config = [`remote.origin.url=${settings.get('remote.origin.url') ?? repo}`];
  if (isAbsolute(settings.get(`submodule.${name}.url`) ?? '')) config.push('protocol.file.allow=always');
  const options = { cwd: folder, env, signal };
  mkdirSync(folder, { recursive: true });
  try {
    const format = await worktree.git(['rev-parse', '--show-object-format']);
    await git(['init', '--quiet', '--template=', `--object-format=${format}`], options);
    const declarations = await worktree.tryGit(['cat-file', 'blob', `${head}:.gitmodules`]);
    writeFileSync(join(folder, '.gitmodules'), declarations.stdout);
    await git(['update-index', '--add', '--cacheinfo', '160000', pointer, path], options);
    const update = ['submodule', 'update', '--quiet', '--init', '--checkout', '--', `:(literal)${path}`];
    const { code, stderr } = await tryGit(update, { ...options, config });
    signal.throwIfAborted();
    return code === 0 ? null : stderr;
  } finally {
    await removeTree(folder);
  }
}
