// Git removes a file before it writes the new one, so a filter that fails leaves files missing. They are noted, and
// checked out again before anything could take them for deletions.

import { rmSync } from 'node:fs';
import { pathOnDisk, rawInput } from './files/raw-paths.ts';
import { describeFilterFailure, filtersOf } from './filters.ts';
import { type GitExit, type GitOptions, outputOf } from './git.ts';
import type { StatusEntry } from './status.ts';
import type { Worktree } from './worktree.ts';

type Options = Pick<GitOptions, 'config' | 'input'>;

const rawPathOf = ({ bytes }: StatusEntry): string => bytes.toString('latin1');

function noteUnwritten({ notes }: Worktree, rawPaths: string[]): void {
  if (rawPaths.length > 0) notes.record({ unwritten: [...new Set([...notes.unwritten, ...rawPaths])] });
}

/** Throws for as long as one of them cannot be written. */
export async function restoreUnwrittenFiles(worktree: Worktree): Promise<void> {
  const noted = new Set(worktree.notes.unwritten);
  if (noted.size === 0) return;
  const missing = new Set(await worktree.index.missingFiles());
  for (const { rawPath, isUnmerged } of await worktree.index.specialEntries()) if (isUnmerged) missing.delete(rawPath);
  const paths = [...missing].filter((path) => noted.has(path));
  const args = ['checkout-index', '-z', '--stdin'];
  const exit = await worktree.tryGit(args, { input: rawInput(paths) });
  const failure = exit.code === 0 ? null : describeFilterFailure(exit.stderr);
  if (failure) throw new Error(`${failure}\n${exit.stderr}`);
  outputOf(args, exit);
  worktree.notes.record({ unwritten: [] });
}

/**
 * For files that are gone from the worktree alone. One that its filter cannot write may have been lost by a hook's or
 * an agent's git, so this throws.
 */
export async function refuseLostFiles(worktree: Worktree, gone: StatusEntry[]): Promise<void> {
  const filtered = [...(await filtersOf(worktree, gone)).keys()];
  for (const { path } of filtered) {
    const { code, stderr } = await worktree.tryGit(['cat-file', '--filters', `:0:${path}`], { onOutput: () => {} });
    if (code === 0) continue;
    noteUnwritten(worktree, filtered.map(rawPathOf));
    throw new Error(`${describeFilterFailure(stderr) ?? `The git filter of ${path} fails.`}\n${stderr}`);
  }
}

/**
 * Runs a git command that writes the worktree's files. Git will not replace a file that it takes for modified, so if
 * the command fails, it is tried again without those that only look so.
 */
export async function tryWritingFiles(worktree: Worktree, args: string[], options?: Options): Promise<GitExit> {
  const wasMerging = worktree.isMerging;
  const attempt = async (): Promise<GitExit & { hasFailed: boolean }> => {
    const exit = await worktree.tryGit(args, options);
    // A merge that stops at a conflict has written all its files.
    const hasFailed = exit.code !== 0 && (wasMerging || !worktree.isMerging);
    if (hasFailed) noteUnwritten(worktree, await worktree.index.missingFiles());
    return { ...exit, hasFailed };
  };
  const first = await attempt();
  const inTheWay = first.hasFailed ? await worktree.falselyModified() : [];
  if (inTheWay.length === 0) return first;
  noteUnwritten(worktree, inTheWay.map(rawPathOf));
  for (const { bytes } of inTheWay) rmSync(pathOnDisk(worktree.path, bytes));
  const second = await attempt();
  await restoreUnwrittenFiles(worktree);
  return second;
}

/** As `tryWritingFiles`, for a command that must succeed. */
export async function writeFiles(worktree: Worktree, args: string[], options?: Options): Promise<void> {
  outputOf(args, await tryWritingFiles(worktree, args, options));
}
