// Git's filters, such as those of Git LFS and git-crypt, convert a file on its way into a commit and out of one.
import { dirname, join } from 'node:path';
import type { GitConfig } from './config.ts';
import { readPlainFile } from './files/plain-file.ts';
import { ENCRYPTED } from './git-crypt.ts';
import type { StatusEntry } from './status.ts';
import type { Worktree } from './worktree.ts';

export const hasFilter = (config: GitConfig, name: string): boolean =>
  Boolean(config.get(`filter.${name}.process`) || config.get(`filter.${name}.clean`));

/** Settings for staging. Unless a filter is required, git stores a file unconverted when the filter fails. */
export function requiredFilters(config: GitConfig): string[] {
  const names = [...config.keys()].flatMap((key) => /^filter\.(.+)\.(?:process|clean)$/.exec(key)?.[1] ?? []);
  return [...new Set(names)].filter((name) => hasFilter(config, name)).map((name) => `filter.${name}.required=true`);
}

/** Spares most commits the question to git. */
function mayHaveFilters({ path: top, location }: Worktree, entries: StatusEntry[]): boolean {
  const folders = new Set<string>();
  for (const { path } of entries)
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  const files = [...folders].map((folder) => join(top, folder, '.gitattributes'));
  if (files.length > 0) files.push(join(location.commonDir, 'info', 'attributes'));
  return files.some((file) => readPlainFile(file)?.includes('filter='));
}

/** Those of the entries whose attributes name a filter, each with that name. */
export async function filtersOf(worktree: Worktree, entries: StatusEntry[]): Promise<Map<StatusEntry, string>> {
  if (!mayHaveFilters(worktree, entries)) return new Map();
  const args = ['check-attr', '-z', '--stdin', 'filter'];
  const input = Buffer.concat(entries.flatMap(({ bytes }) => [bytes, Buffer.of(0)]));
  // Git answers in order, with the path, the attribute and its value.
  const fields = (await worktree.git(args, { input })).split('\0');
  const named = entries.map((entry, place): [StatusEntry, string] => [entry, fields[place * 3 + 2] ?? 'unset']);
  return new Map(named.filter(([, name]) => !['unspecified', 'unset', 'set'].includes(name)));
}

/** Throws if a file that git-crypt should encrypt would be committed in the clear. */
export async function refuseUnencrypted(worktree: Worktree, changes: StatusEntry[]): Promise<void> {
  const written = changes.filter(({ staged, unstaged }) => staged !== 'D' && unstaged !== 'D');
  for (const [{ path }, filter] of await filtersOf(worktree, written)) {
    if (!filter.startsWith('git-crypt') || hasFilter(await worktree.config(), filter)) continue;
    // A merge brings files to a locked repository as they were encrypted.
    if (readPlainFile(join(worktree.path, path), ENCRYPTED.length) === ENCRYPTED) continue;
    throw new Error(`${path} would be committed unencrypted. Run "git-crypt unlock" in your checkout.`);
  }
}

/** A sentence for git's `output` about a checkout, if it tells of a filter that failed. */
export function describeFilterFailure(output: string): string | null {
  const [, path, filter] = /^fatal: (.+): smudge filter '?(\S+?)'? failed/m.exec(output) ?? [];
  if (path === undefined || filter === undefined) return null;
  const cure =
    filter === 'lfs'
      ? 'Run "git lfs fetch" in your checkout'
      : filter.startsWith('git-crypt')
        ? 'See that git-crypt is installed, and run "git-crypt unlock" in your checkout'
        : 'Mend it';
  return `The git filter "${filter}" could not check out ${path}. ${cure}, then resume the run.`;
}
