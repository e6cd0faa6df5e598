import { type GitOptions, outputOf, tryGit } from './git.ts';

export type GitConfig = Map<string, string>;

/** Settings whose value is a shell command that git runs in the worktree, where it may find an agent's code. */
const DRIVER = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$/;

export async function readConfig(options: GitOptions): Promise<GitConfig> {
  const args = ['config', '--list', '-z'];
  const entries = outputOf(args, await tryGit(args, { ...options, asConfigured: true }))
    .toString()
    .split('\0');
  return new Map(
    entries.map((entry) => {
      const at = entry.indexOf('\n');
      return at < 0 ? [entry, 'true'] : [entry.slice(0, at), entry.slice(at + 1)];
    }),
  );
}

export const isOn = (config: GitConfig, key: string): boolean => /^(true|yes|on|1)$/i.test(config.get(key) ?? '');

/** A stand-in for whatever part of an identity the user has not set. */
export function missingIdentity(config: GitConfig): string[] {
  return Object.entries({ 'user.name': 'Countersign', 'user.email': 'countersign@localhost' })
    .filter(([key]) => !config.get(key))
    .map(([key, value]) => `${key}=${value}`);
}

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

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
