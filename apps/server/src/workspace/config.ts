import { shellQuote } from '@countersign/shared/wording';
import { type GitOptions, git, repositorySettings } from './git.ts';
import { parseSettings } from './git-output.ts';

export type GitConfig = Map<string, string>;

/** Settings whose value is a shell command that git runs in the worktree, where it may find an agent's code. */
const DRIVER = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$/;

/** With these, one worktree's settings can differ from another's. */
const BY_WORKTREE = /^(includeif\.|extensions\.worktreeconfig$)/;

/** The user's git settings for the repository at `options.cwd`. A key without a value is true. */
export async function readConfig(options: GitOptions): Promise<GitConfig> {
  const shared = await repositorySettings(options);
  const settings = shared?.every(({ key }) => !BY_WORKTREE.test(key))
    ? shared
    : parseSettings(await git(['config', '--list', '-z'], { ...options, asConfigured: true }));
  return new Map(settings.map(({ key, value }) => [key, value]));
}

export const isOn = (config: GitConfig, key: string): boolean => /^(true|yes|on|1)$/i.test(config.get(key) ?? '');

/** Settings that supply a name and an email address for commits, where the user has set none. */
export function fallbackIdentity(config: GitConfig): string[] {
  return Object.entries({ 'user.name': 'Countersign', 'user.email': 'countersign@localhost' })
    .filter(([key]) => !config.get(key))
    .map(([key, value]) => `${key}=${value}`);
}

/** Settings that run each filter and merge driver inside the sandbox, whose command line `prefix` gives. */
export function confinedDrivers(config: GitConfig, prefix: (driver: string) => string[]): string[] {
  return [...config]
    .filter(([key, command]) => DRIVER.test(key) && command)
    .map(([key, command]) => {
      // Git shell-quotes the value that it substitutes for a placeholder such as %f, which would break the quoted
      // script. So the placeholders become the script's arguments.
      const expands = !key.endsWith('.process');
      const placeholders: string[] = [];
      const script = command.replace(/%[%fOABLPSXY]/g, (placeholder) => {
        if (!expands) return placeholder;
        return placeholder === '%%' ? '%' : `"\${${placeholders.push(placeholder)}}"`;
      });
      const line = [...prefix(command), '/bin/sh', '-c', script, 'sh'].map(shellQuote).join(' ');
      return `${key}=${[expands ? line.replaceAll('%', '%%') : line, ...placeholders].join(' ')}`;
    });
}
