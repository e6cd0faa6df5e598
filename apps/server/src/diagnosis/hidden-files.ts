import { existsSync } from 'node:fs';
import type { Diagnosis, MachineSettings } from '@countersign/shared';
import { agentFoldersOf } from '../engines/registry.ts';
import { hasCode } from '../error-code.ts';
import { findExecutable } from '../execution/executables.ts';
import { hiddenFiles } from '../execution/sandbox/hidden.ts';
import { overlaysWork } from '../execution/sandbox/overlays.ts';
import { expandHome, isWithin, realPath, userFolders } from '../execution/sandbox/paths.ts';
import type { Home } from '../home.ts';
import { ok, warning } from './results.ts';

const COPIED_CACHES =
  'Overlays do not work here, so each clean checkout takes the time and disk to copy the caches. They need bubblewrap 0.11.';

function copiesCaches(home: Home, env: NodeJS.ProcessEnv): boolean {
  const bubblewrap = findExecutable('bwrap', env.PATH);
  try {
    return bubblewrap !== null && !overlaysWork(bubblewrap, home.root);
  } catch (error) {
    // The trial writes in the home. One that is full or read-only has a diagnosis of its own.
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EROFS', 'ENOSPC', 'EDQUOT')) return false;
    throw error;
  }
}

/** Says what the sandbox keeps from confined processes on this machine, and whether `expose` has its effect. */
export function describeHiddenFiles(
  { expose, agents }: MachineSettings,
  home: Home,
  env: NodeJS.ProcessEnv,
): Diagnosis {
  const userHome = userFolders(env).home;
  const expand = (paths: string[]): string[] => paths.map((path) => expandHome(path, userHome));
  const line = (label: string, paths: string[]): string[] => {
    const short = paths.map((path) => (isWithin(path, userHome) ? `~${path.slice(userHome.length)}` : path));
    return paths.length > 0 ? [`${label}: ${short.join(', ')}`] : [];
  };
  const exposed = expand(expose);
  const hidden = hiddenFiles([env], exposed, expand(agentFoldersOf(Object.values(agents))));
  const emptied = hidden.emptied.filter(
    (folder) => !hidden.emptied.some((outer) => outer !== folder && isWithin(folder, outer)),
  );
  const isInHome = (path: string): boolean => isWithin(realPath(path), realPath(home.root));
  const ineffective = exposed.filter((path) => !existsSync(path) || isInHome(path));
  const detail = [
    `Your checkout's files and ${home.root} are hidden from agents, setup, hooks and checks.`,
    ...line("Hidden too, but for toolchains and git's settings", emptied.filter(existsSync)),
    ...line('Hidden logins', hidden.logins.filter(existsSync)),
    ...line('Seen by setup alone', hidden.registryLogins.filter(existsSync)),
    ...line(
      'Exposed',
      exposed.filter((path) => !ineffective.includes(path)),
    ),
    ...(copiesCaches(home, env) ? [COPIED_CACHES] : []),
    ...line("Not exposed, being missing or in Countersign's home", ineffective),
  ].join('\n');
  return ineffective.length > 0 ? warning('hidden', detail, 'Correct "expose" in config.yaml.') : ok('hidden', detail);
}
