// Git's settings for a whole repository. They are read again only when one of their files has changed.

import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type GitSetting, parseSourcedSettings } from './git-output.ts';
import { commonDirOf, readIfPresent } from './layout.ts';

interface Reading {
  settings: GitSetting[];
  files: string[];
  stamps: string;
}

const readings = new LRUCache<string, Reading>({ max: 64 });

function stampOf(file: string): string {
  try {
    const found = statSync(file, { bigint: true, throwIfNoEntry: false });
    return found ? `${found.ino} ${found.size} ${found.ctimeNs}` : '';
  } catch (error) {
    // Git does without a file that it cannot reach, as in a ~/.config that belongs to root.
    return `${(error as NodeJS.ErrnoException).code}`;
  }
}

const stampsOf = (files: string[]): string => files.map(stampOf).join();

/** The files that git would read if they existed. */
function usualFiles(commonDir: string, env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME ?? '/';
  return [
    join(commonDir, 'config'),
    env.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    env.GIT_CONFIG_GLOBAL ?? join(home, '.gitconfig'),
    join(env.XDG_CONFIG_HOME ?? join(home, '.config'), 'git', 'config'),
  ];
}

/** `list` gives the output of `git config --list --show-origin -z` for a git folder. Null outside a repository's top. */
export async function readRepositorySettings(
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  list: (commonDir: string) => Promise<string>,
): Promise<GitSetting[] | null> {
  const { GIT_DIR: gitDir } = env;
  const commonDir = gitDir
    ? resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trim() ?? '.')
    : commonDirOf(cwd);
  if (!commonDir || !statSync(commonDir, { throwIfNoEntry: false })) return null;
  const usual = usualFiles(commonDir, env);
  const key = JSON.stringify([usual, Object.entries(env).filter(([name]) => name.startsWith('GIT_CONFIG'))]);
  const known = readings.get(key);
  if (known && known.stamps === stampsOf(known.files)) return known.settings;

  const before = stampsOf(usual);
  const settings = parseSourcedSettings(await list(commonDir));
  const origins = settings.flatMap(({ source: origin, key: name, value }) => {
    if (!origin.startsWith('file:')) return [];
    const file = resolve(commonDir, origin.slice(5));
    // An included file that is empty or missing is the origin of no setting yet.
    const isInclusion = /^include(if\..+)?\.path$/.test(name);
    return isInclusion ? [file, resolve(dirname(file), value.replace(/^~(?=\/)/, env.HOME ?? ''))] : file;
  });
  const files = [...new Set([...usual, ...origins])];
  if (before === stampsOf(usual)) readings.set(key, { settings, files, stamps: stampsOf(files) });
  return settings;
}
