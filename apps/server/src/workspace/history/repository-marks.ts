// Tells a repository from an earlier one at the same path.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type FromRepository, type RepositoryMarks, sharesMark } from '../../core/model/repository-marks.ts';
import { digest } from '../../hash.ts';
import { type GitOptions, git } from '../git.ts';
import { commonDirOf, readIfPresent } from '../layout.ts';

const ORIGIN_URL = /^\[remote "origin"\]\s*\n(?:[ \t].*\n)*?[ \t]*url *= *"?([^"\r\n]+)/m;

/** The same over ssh and HTTPS, and with any login. */
const plainAddress = (url: string): string =>
  url
    .replace(/^([\w+]+:\/\/)?([^/]*@)?/, '')
    .replace(/:(\d+\/)?\/?/, '/')
    .replace(/(\/?\.git)?\/*$/, '')
    .toLowerCase();

/** It reads files and runs no git, since every submission needs it. */
export function readMarks(repo: string): RepositoryMarks {
  const commonDir = commonDirOf(repo);
  if (!commonDir) return { gitFolder: null, origin: null };
  // A file system gives a removed folder's inode to the next one, so that alone says nothing.
  const { ino, birthtimeNs } = statSync(commonDir, { bigint: true });
  const url = ORIGIN_URL.exec(readIfPresent(join(commonDir, 'config')) ?? '')?.[1];
  return {
    gitFolder: birthtimeNs > 0n ? `${ino} ${birthtimeNs}` : null,
    origin: url === undefined ? null : digest(plainAddress(url)),
  };
}

/** Those of `items` that come from this repository. */
export async function ownAmong<Item extends FromRepository>(items: Item[], repository: GitOptions): Promise<Item[]> {
  const marks = readMarks(repository.cwd);
  const doubtful = new Set(items.filter((item) => !sharesMark(item, marks)).map(({ base }) => base));
  if (doubtful.size === 0) return items;
  // With `--missing`, a partial clone does not ask its remote for what it lacks.
  const args = ['rev-list', '--no-walk', '--ignore-missing', '--missing=allow-any', ...doubtful, '--'];
  const held = new Set((await git(args, repository)).split('\n'));
  return items.filter((item) => sharesMark(item, marks) || held.has(item.base));
}
