import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { matchesFromTop } from '../files/globs.ts';
import { type GitOptions, git } from '../git.ts';
import { splitList } from '../git-output.ts';

/** git knows only part of our glob syntax, so it is asked for a superset: every name that holds more is `*`. */
function widened(glob: string): string {
  const names = glob.replace(/[^/]*\{[^}]*\/.*/s, '**').split('/');
  return names.map((name) => (/^[\w.* -]*$/.test(name) ? name : '*')).join('/');
}

/**
 * The untracked files of the checkout at `cwd` that a relative path, folder or glob names. A nested repository is listed
 * as its folder, with a slash at the end.
 */
export async function untrackedFiles(checkout: GitOptions, pattern: string): Promise<string[]> {
  const isPath = existsSync(join(checkout.cwd, pattern));
  const pathspec = isPath ? `:(literal)${pattern}` : `:(glob)${widened(pattern)}`;
  const files = splitList(await git(['ls-files', '-z', '--others', '--', pathspec], checkout));
  return isPath ? files : files.filter((file) => matchesFromTop(file.replace(/\/$/, ''), pattern));
}
