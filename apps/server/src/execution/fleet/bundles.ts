// Moves commits between two repositories that cannot reach each other. See gitformat-bundle(5).
import { appendFileSync, writeFileSync } from 'node:fs';
import { type GitOptions, git } from '../../workspace/git.ts';

export type GitLocation = Pick<GitOptions, 'cwd' | 'env' | 'signal'>;

const SHA1_LENGTH = 40;

export const objectFormatOf = (commit: string): string => (commit.length === SHA1_LENGTH ? 'sha1' : 'sha256');

/** Those of the commits that the repository has. */
export async function existingCommits(location: GitLocation, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const input = [...new Set(commits)].map((commit) => `${commit}\n`).join('');
  const listing = await git(['cat-file', '--batch-check=%(objectname) %(objecttype)'], { ...location, input });
  return [...listing.matchAll(/^(\w+) commit$/gm)].map(([, commit = '']) => commit);
}

/**
 * Writes the history of `wanted`, less that of `known`, which the reader must have. `git bundle create` takes only
 * commits that have a ref, and none is to be made in the user's repository for this.
 */
export async function writeBundle(
  location: GitLocation,
  file: string,
  wanted: string[],
  known: string[],
): Promise<void> {
  const header = [
    '# v3 git bundle',
    `@object-format=${objectFormatOf(wanted[0] ?? '')}`,
    ...known.map((commit) => `-${commit} known`),
    ...wanted.map((commit) => `${commit} refs/bundled/${commit}`),
  ];
  writeFileSync(file, `${header.join('\n')}\n\n`, { mode: 0o600 });
  const failure = new AbortController();
  const onOutput = (chunk: Buffer): void => {
    try {
      appendFileSync(file, chunk);
    } catch (error) {
      failure.abort(error);
    }
  };
  const input = [...wanted, ...known.map((commit) => `^${commit}`), ''].join('\n');
  await git(['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'], {
    ...location,
    input,
    onOutput,
  });
  failure.signal.throwIfAborted();
}

/** Adds a bundle's objects to the repository. It moves no ref. */
export async function readBundle(location: GitLocation, file: string): Promise<void> {
  await git(['bundle', 'unbundle', file], location);
}
