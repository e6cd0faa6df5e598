// Settings for a task that is given in a subfolder of its repository.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { detectCommands } from './detect/commands.ts';
import { inFolder } from './detect/project.ts';

/** What is found in these belongs to the project around them. */
const PART_OF_PROJECT = /(^|\/)(tests?|__tests__|spec|docs?|fixtures|node_modules|vendor)(\/|$)/;
const PYTHON_PROJECT = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'Pipfile', 'manage.py'];

/** Where `path` lies in the checkout whose top is `repo`. Undefined for the top itself. */
export function subfolderOf(repo: string, path: string): string | undefined {
  const real = realpathSync(path);
  const folder = relative(repo, statSync(real).isDirectory() ? real : dirname(real));
  return folder === '' || /^(\.\.|\.git)(\/|$)/.test(folder) ? undefined : folder;
}

function hasOwnChecks(repo: string, folder: string): boolean {
  if (PART_OF_PROJECT.test(folder) || !existsSync(join(repo, folder))) return false;
  const { verify = [] } = detectCommands(repo, folder).detected;
  // Python's tests lie among its sources, so they alone do not make a folder a project.
  const isPythonProject = PYTHON_PROJECT.some((name) => existsSync(join(repo, folder, name)));
  return verify.some((command) => isPythonProject || !/&& (\S+ )?python3 /.test(command));
}

/** The folder and those that hold it, from the top down. */
export const foldersDownTo = (folder: string): string[] =>
  folder === '.' ? [folder] : [...foldersDownTo(dirname(folder)), folder];

/** The nearest folder, from this one up, in which checks are detected. `.` if only the top is left. */
export const projectFolder = (repo: string, folder: string): string =>
  foldersDownTo(folder).findLast((each) => each === '.' || hasOwnChecks(repo, each)) ?? '.';

/** A subfolder's settings as they would be written at the top. What the top protects stays protected. */
export function fromTop(folder: string, layer: RunSettingsLayer, protectedAbove: string[]): RunSettingsLayer {
  const { setup, verify, test, copy, protect, testFiles } = layer;
  const command = (line: string): string => inFolder(folder, line);
  const path = (glob: string): string => `${folder}/${glob.replace(/^\.?\//, '')}`;
  const anywhere = (glob: string): string => path(glob.includes('/') ? glob : `**/${glob}`);
  return {
    ...layer,
    ...(setup && { setup: setup.map(command) }),
    ...(verify && { verify: verify.map(command) }),
    ...(test && { test: command(test) }),
    ...(copy && { copy: copy.map(path) }),
    ...(protect && { protect: [...protectedAbove, ...protect.map(anywhere)] }),
    ...(testFiles && { testFiles: testFiles.map(anywhere) }),
  };
}
