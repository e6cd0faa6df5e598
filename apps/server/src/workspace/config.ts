import { type GitOptions, outputOf, tryGit } from './git.ts';

export type GitConfig = Map<string, string>;

/** Settings whose value is a shell command that git runs in the worktree, where it may find an agent's code. */
const DRIVER = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$/;

const shellQuote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** The user's git settings for the repository at `options.cwd`. A key without a value is true. */
export async function readConfig(options: GitOptions): Promise<GitConfig> {
  const args = ['config', '--list', '-z'];
  const listing = outputOf(args, await tryGit(args, { ...options, asConfigured: true })).toString();
  const entries = [...listing.matchAll(/([^\0\n]+)(?:\n([^\0]*))?\0/g)];
  return new Map(entries.map(([, key = '', value = 'true']) => [key, value]));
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
      const line = [...prefix(), '/bin/sh', '-c', script, 'sh'].map(shellQuote).join(' ');
      return `${key}=${[expands ? line.replaceAll('%', '%%') : line, ...placeholders].join(' ')}`;
    });
}
