// Which hooks git would run for a person who works in the repository, and which of those cannot run here.
import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { GitConfig } from '../../../workspace/config.ts';
import { readPlainFile } from '../../../workspace/files/plain-file.ts';
import { configuredHooks } from '../../../workspace/git.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import { isExecutable } from '../../executables.ts';

export interface Hook {
  event: string;
  /** The hook's arguments follow it. */
  command: string[];
}

export const BEFORE_COMMIT = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];

/** A setting of a worker's copy of the repository: the events that have a hook in the server's `core.hooksPath`. */
const HOOKS_ON_SERVER = 'countersign.hooksonserver';

const HUSKY = /^((?:.*\/)?\.husky)\/_\/?$/;
/** Husky's own stubs do the same: stop at the first error, and find the project's tools. */
const AS_HUSKY = 'PATH="$PWD/node_modules/.bin:$PATH"; exec sh -e "$@" 2>&1';
/** Through the shell, which like git also runs a script that has no #! line. */
const AS_GIT = '"$@" 2>&1';

/** By a file that declares hooks, the tool that would install them. */
const MANAGERS: [files: string[], tool: string][] = [
  [['.husky/pre-commit', '.husky/commit-msg', '.husky/prepare-commit-msg', '.huskyrc', '.huskyrc.json'], 'husky'],
  [['', '.'].flatMap((dot) => ['yml', 'yaml', 'toml', 'json'].map((type) => `${dot}lefthook.${type}`)), 'lefthook'],
  [['.pre-commit-config.yaml', '.pre-commit-config.yml', 'prek.toml'], 'pre-commit'],
  [
    ['.simple-git-hooks.json', '.simple-git-hooks.js', '.simple-git-hooks.cjs', '.simple-git-hooks.mjs'],
    'simple-git-hooks',
  ],
  [['.overcommit.yml'], 'overcommit'],
  [['.githooks/pre-commit', '.githooks/commit-msg'], '.githooks'],
];
const IN_MANIFEST = /"(simple-git-hooks|husky|gitHooks)"\s*:\s*\{/;

/** What the stubs of hook managers print where they cannot find their tool. Some then pass. */
export const TOOL_IS_MISSING =
  /^(Can't find (lefthook|Husky|yorkie)\b.*|`pre-commit` not found\..*|.*(cannot open \S*husky\.sh|husky\.sh: No such file).*)$/im;

/** Where the repository's hooks are. A relative path is from the top of a checkout. */
export function hooksFolder(
  config: GitConfig,
  { commonDir, env }: Pick<WorktreeLocation, 'commonDir' | 'env'>,
): string {
  return config.get('core.hookspath')?.replace(/^~(?=\/)/, env.HOME ?? '~') || join(commonDir, 'hooks');
}

/**
 * Husky's folder, if husky is installed. In the sandbox, setup makes its stubs but cannot change git's settings, so the
 * stubs alone count too.
 */
function huskyFolder(config: GitConfig, { path }: WorktreeLocation): string | null {
  const configured = config.get('core.hookspath');
  if (configured) return HUSKY.exec(configured)?.[1] ?? null;
  return existsSync(join(path, '.husky', '_')) ? '.husky' : null;
}

function hookFile(config: GitConfig, location: WorktreeLocation, event: string): string[] | null {
  const file = resolve(location.path, hooksFolder(config, location), event);
  const husky = huskyFolder(config, location);
  const script = husky && resolve(location.path, husky, event);
  const asHusky = script && existsSync(script) ? ['/bin/sh', '-c', AS_HUSKY, 'sh', script] : null;
  const asGit = isExecutable(file) ? ['/bin/sh', '-c', AS_GIT, 'sh', file] : null;
  // Once husky has set `core.hooksPath`, git no longer looks in its own folder.
  return config.has('core.hookspath') ? (asGit ?? asHusky) : (asHusky ?? asGit);
}

/** For each event, the hooks that git's settings name, and then the one in the folder. */
export async function findHooks(config: GitConfig, location: WorktreeLocation, events: string[]): Promise<Hook[]> {
  const configured = await configuredHooks({ cwd: location.repo, env: location.env });
  return events.flatMap((event) => {
    const lines = configured.flatMap(({ command, events }) => (command && events.includes(event) ? command : []));
    const file = hookFile(config, location, event);
    const commands = [
      ...lines.map((line) => ['/bin/sh', '-c', `exec 2>&1; ${line} "$@"`, 'sh']),
      ...(file ? [file] : []),
    ];
    return commands.map((command) => ({ event, command }));
  });
}

/** For a worker, which can see neither the user's checkout nor their home, so that it knows which hooks it lacks. */
export function hooksOnServer(
  config: GitConfig,
  repository: Pick<WorktreeLocation, 'repo' | 'commonDir' | 'env'>,
): [key: string, value: string][] {
  const folder = hooksFolder(config, repository);
  if (!config.has('core.hookspath') || HUSKY.test(folder)) return [];
  const events = [...BEFORE_COMMIT, 'pre-push'].filter((event) =>
    isExecutable(resolve(repository.repo, folder, event)),
  );
  return [[HOOKS_ON_SERVER, events.join(' ')]];
}

/** A warning about the hooks for these events that the user's checkout has, and that are not among those `found`. */
export function lostHooks(
  config: GitConfig,
  location: WorktreeLocation,
  { events, found }: { events: string[]; found: Hook[] },
): string | null {
  const folder = hooksFolder(config, location);
  const absent = events.filter((event) => !found.some((hook) => hook.event === event));
  const isOnServer = (event: string): boolean => (config.get(HOOKS_ON_SERVER) ?? '').split(' ').includes(event);
  const isOnlyInCheckout = (event: string): boolean =>
    !isAbsolute(folder) && !HUSKY.test(folder) && isExecutable(join(location.repo, folder, event));
  const lost = absent.filter((event) => isOnServer(event) || isOnlyInCheckout(event));
  if (lost.length === 0) return null;
  const why = isAbsolute(folder)
    ? 'it is on the server, but not on the worker. Put it at that path there.'
    : `it is in your checkout, but not in the run's worktree. Commit it, or add ${folder} to the setting "copy".`;
  return `The hook ${lost.map((event) => join(folder, event)).join(' and ')} did not run: ${why}`;
}

/** For a worktree in which no hook was found: a warning if it declares some. */
export function uninstalledHooks(location: WorktreeLocation): string | null {
  const tool =
    MANAGERS.find(([files]) => files.some((file) => existsSync(join(location.path, file))))?.[1] ??
    IN_MANIFEST.exec(readPlainFile(join(location.path, 'package.json')) ?? '')?.[1];
  return tool
    ? `The repository's hooks (${tool}) are not installed, so commits were made without them. Install them in your checkout, or add their commands to the setting "verify".`
    : null;
}
