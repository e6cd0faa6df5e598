// From version 2.54, git runs the hooks that its settings name (`hook.<name>.command`), whatever `core.hooksPath` is.
import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { commonDirOf, readIfPresent } from './layout.ts';

export interface ConfiguredHook {
  name: string;
  /** A line of shell, to which git adds the hook's arguments. Null if the hook has none, or is turned off. */
  command: string | null;
  events: string[];
}

interface Reading {
  hooks: ConfiguredHook[];
  files: string[];
  stamps: string;
}

/** A reading holds until one of the files of settings changes, so nearly no command waits for one. */
const readings = new LRUCache<string, Reading>({ max: 64 });

const stampsOf = (files: string[]): string =>
  files
    .map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }))
    .map((found) => found && `${found.ino} ${found.size} ${found.ctimeNs}`)
    .join();

function hooksIn(settings: { key: string; value: string }[]): ConfiguredHook[] {
  const hooks = new Map<string, ConfiguredHook & { isOff?: boolean }>();
  for (const { key, value } of settings) {
    const [, name, field] = /^hook\.(.+)\.(command|event|enabled)$/s.exec(key) ?? [];
    if (name === undefined) continue;
    const hook = hooks.get(name) ?? { name, command: null, events: [] };
    hooks.set(name, hook);
    if (field === 'command') hook.command = value;
    else if (field === 'enabled') hook.isOff = /^(false|no|off|0|)$/i.test(value);
    else hook.events = value === '' ? [] : [...hook.events, value];
  }
  return [...hooks.values()].map(({ isOff, ...hook }) => (isOff ? { ...hook, command: null } : hook));
}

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

/** `list` gives the output of `git config --list --show-origin -z` for a git folder. */
export async function readConfiguredHooks(
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  list: (commonDir: string) => Promise<string>,
): Promise<ConfiguredHook[]> {
  const { GIT_DIR: gitDir } = env;
  const commonDir = gitDir
    ? resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trim() ?? '.')
    : commonDirOf(cwd);
  if (!commonDir || !statSync(commonDir, { throwIfNoEntry: false })) return [];
  const usual = usualFiles(commonDir, env);
  const key = JSON.stringify([usual, Object.entries(env).filter(([name]) => name.startsWith('GIT_CONFIG'))]);
  const known = readings.get(key);
  if (known && known.stamps === stampsOf(known.files)) return known.hooks;

  const before = stampsOf(usual);
  const lines = [...(await list(commonDir)).matchAll(/([^\0]*)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)];
  const hooks = hooksIn(lines.map(([, , name = '', value = 'true']) => ({ key: name, value })));
  const origins = lines.flatMap(([, origin = '', name = '', value = '']) => {
    if (!origin.startsWith('file:')) return [];
    const file = resolve(commonDir, origin.slice(5));
    // An included file that is empty or missing is the origin of no setting yet.
    const isInclusion = /^include(if\..+)?\.path$/.test(name);
    return isInclusion ? [file, resolve(dirname(file), value.replace(/^~(?=\/)/, env.HOME ?? ''))] : file;
  });
  const files = [...new Set([...usual, ...origins])];
  if (before === stampsOf(usual)) readings.set(key, { hooks, files, stamps: stampsOf(files) });
  return hooks;
}
