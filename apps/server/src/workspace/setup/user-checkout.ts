// The user's own checkout holds other code than a run's. What leads back into it would have checks test that code.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readPlainFile } from '../files/plain-file.ts';
import { commonDirOf } from '../layout.ts';

/** The files through which Python finds a project that was installed in editable form. */
export const EDITABLE_INSTALL = /(^|\/)([^/]+\.(pth|egg-link)|__editable__[^/]*\.py|_editable_impl_[^/]*\.py)$/;

export const realPathOf = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

/** The checkout at `repo` and, if that is a linked worktree, the repository's main checkout. */
export function userCheckouts(repo: string): string[] {
  const commonDir = commonDirOf(repo);
  const main = commonDir && basename(commonDir) === '.git' ? [dirname(commonDir)] : [];
  return [...new Set([repo, ...main].map(realPathOf))];
}

/** Whether the path is in one of the folders, once links are resolved. */
export const leadsInto = (folders: string[], path: string): boolean =>
  folders.some((folder) => join(realPathOf(path), '/').startsWith(join(folder, '/')));

/** Whether the file's text names one of the folders, or a path in one. */
export function namesOneOf(folders: string[], file: string): boolean {
  const text = readPlainFile(realPathOf(file)) ?? '';
  return folders.some((folder) =>
    text
      .split(folder)
      .slice(1)
      .some((rest) => /^($|[/\s'":;])/.test(rest)),
  );
}
