import { isForGit, type Variables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import { confinement, type Workspace } from './confinement.ts';
import type { SandboxLayout } from './layout.ts';

const PLAIN_LFS = /^git[- ]lfs (clean|smudge|filter-process)( (--skip|--|%f))*$/;

/**
 * The command line that confines one of git's filters or merge drivers. Git LFS keeps the user's logins, since it
 * downloads with them and runs nothing from the worktree. Any other driver may be a script that an agent has edited.
 *
 * In a clean checkout a driver gets no layer of the caches. Its command line lasts for a whole job, in which the layer is
 * removed again and again, and git may start it once for each file.
 */
export function driverConfinement(
  layout: SandboxLayout,
  workspace: Workspace,
  driver: string,
  gitVariables: Variables,
): string[] {
  const writable = findExecutable('git-lfs', gitVariables.PATH) ? [layout.gitFiles.lfsStore] : [];
  if (PLAIN_LFS.test(driver)) return confinement(layout, workspace, [], gitVariables, { writable, logins: 'all' });
  const env = Object.fromEntries(Object.entries(gitVariables).filter(([name]) => !isForGit(name)));
  const unset = Object.keys(gitVariables).filter(isForGit);
  const { cacheLayer, ...unlayered } = workspace;
  const caches = cacheLayer ? 'drivers' : workspace.caches;
  return confinement(layout, { ...unlayered, caches }, [driver], env, { writable, unset });
}
