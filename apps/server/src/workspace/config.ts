import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type GitOptions, outputOf, tryGit } from './git.ts';
import { quote } from './warm-shell.ts';

export type GitConfig = Map<string, string>;

/** Settings whose value is a shell command that git runs in the worktree, where it may find an agent's code. */
const DRIVER = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$/;

/** These make the settings depend on more than the files that they were read from. */
const CONDITIONAL = /^(include|extensions\.worktreeconfig)/;

const lastRead = new Map<string, { files: string[]; version: string; config: GitConfig }>();

function versionOf(files: string[], env: NodeJS.ProcessEnv): string {
  const variables = Object.entries(env).filter(([name]) => /^(GIT_CONFIG|HOME$|XDG_CONFIG_HOME$|PATH$)/.test(name));
  const stats = files.map((file) => (existsSync(file) ? statSync(file) : null));
  return JSON.stringify([variables, stats.map((stat) => stat && [stat.ino, stat.size, stat.ctimeMs])]);
}

/** Git is asked again only when a file of settings has changed. */
export async function readConfig(commonDir: string, options: GitOptions): Promise<GitConfig> {
  const known = lastRead.get(commonDir);
  if (known && known.version === versionOf(known.files, options.env)) return known.config;

  const { HOME = '/', XDG_CONFIG_HOME = join(HOME, '.config'), GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = options.env;
  const usual = [
    ...[join(commonDir, 'config'), GIT_CONFIG_GLOBAL ?? join(HOME, '.gitconfig')],
    ...[join(XDG_CONFIG_HOME, 'git', 'config'), GIT_CONFIG_SYSTEM ?? '/etc/gitconfig'],
  ];
  const before = versionOf(usual, options.env);
  const args = ['config', '--list', '--show-origin', '-z'];
  const listing = outputOf(args, await tryGit(args, { ...options, asConfigured: true })).toString();

  const config: GitConfig = new Map();
  const origins = new Set(usual);
  for (const [, origin = '', key = '', value = 'true'] of listing.matchAll(/([^\0]*)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)) {
    config.set(key, value);
    if (origin.startsWith('file:')) origins.add(origin.slice('file:'.length));
  }
  if (before === versionOf(usual, options.env) && ![...config.keys()].some((key) => CONDITIONAL.test(key))) {
    lastRead.set(commonDir, { files: [...origins], version: versionOf([...origins], options.env), config });
  }
  return config;
}

export const isOn = (config: GitConfig, key: string): boolean => /^(true|yes|on|1)$/i.test(config.get(key) ?? '');

/** A stand-in for whatever part of an identity the user has not set. */
export function fallbackIdentity(config: GitConfig): string[] {
  return Object.entries({ 'user.name': 'Countersign', 'user.email': 'countersign@localhost' })
    .filter(([key]) => !config.get(key))
    .map(([key, value]) => `${key}=${value}`);
}

/** Settings that make each filter and merge driver run behind `prefix`. */
export function confinedDrivers(config: GitConfig, prefix: () => string[]): string[] {
  return [...config]
    .filter(([key, command]) => DRIVER.test(key) && command)
    .map(([key, command]) => {
      // Git quotes what it puts in for a placeholder, so placeholders move out of the script to be its arguments.
      const expands = !key.endsWith('.process');
      const placeholders: string[] = [];
      const script = command.replace(/%[%fOABLPSXY]/g, (placeholder) => {
        if (!expands) return placeholder;
        return placeholder === '%%' ? '%' : `"\${${placeholders.push(placeholder)}}"`;
      });
      const line = [...prefix(), '/bin/sh', '-c', script, 'sh'].map(quote).join(' ');
      return `${key}=${[expands ? line.replaceAll('%', '%%') : line, ...placeholders].join(' ')}`;
    });
}
