// After `pip install -e .` outside a virtual environment, Python loads the project from the user's own checkout. That
// Python cannot be left out of PATH, so the same folders of the run's checkout are put ahead of the user's.
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import { readPlainFile } from '../workspace/files/plain-file.ts';
import { EDITABLE_INSTALL, leadsInto, realPathOf } from '../workspace/setup/user-checkout.ts';
import type { Variables } from './environment.ts';
import { findExecutable } from './executables.ts';
import { childrenOf } from './search-paths.ts';

function prefixesOf(python: string): string[] {
  const prefix = dirname(dirname(python));
  if (basename(dirname(python)) === 'shims')
    return [...childrenOf(join(prefix, 'versions')), ...childrenOf(join(prefix, 'installs', 'python'))];
  // A distribution's Python has pip install under /usr/local.
  return prefix === '/usr' || prefix === '/' ? ['/usr/local'] : [prefix, dirname(dirname(realPathOf(python)))];
}

/** A `.pth` file lists folders that hold packages. The finder that setuptools writes maps each package to its own. */
function importFoldersIn(file: string): string[] {
  const lines = (readPlainFile(file) ?? '').split('\n').map((line) => line.trim());
  if (!file.endsWith('.py')) return lines.filter((line) => line.startsWith('/'));
  const mapping = lines.find((line) => line.startsWith('MAPPING')) ?? '';
  return [...mapping.matchAll(/'(\/[^']+)'/g)].map(([, path = '']) => dirname(path));
}

/** `checkout` is where the process works. */
export function withEditableInstallsFrom(checkout: string, env: Variables, userCheckouts: string[]): Variables {
  const python = findExecutable('python3', env.PATH);
  const imported = [...new Set(python ? prefixesOf(python) : [])]
    .flatMap((prefix) => childrenOf(join(prefix, 'lib')))
    .filter((folder) => basename(folder).startsWith('python'))
    .flatMap((folder) => [...childrenOf(join(folder, 'site-packages')), ...childrenOf(join(folder, 'dist-packages'))])
    .filter((file) => EDITABLE_INSTALL.test(file))
    .flatMap(importFoldersIn);
  const ours = userCheckouts
    .flatMap((theirs) =>
      imported
        .filter((folder) => leadsInto([theirs], folder))
        .map((folder) => join(checkout, relative(theirs, realPathOf(folder)))),
    )
    .filter(existsSync);
  if (ours.length === 0) return env;
  return { ...env, PYTHONPATH: [...new Set([env.PYTHONPATH, ...ours])].filter(Boolean).join(delimiter) };
}
