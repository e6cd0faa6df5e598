// Takes out of an environment whatever would have a program load code from the user's own checkout.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { hasCode } from '../error-code.ts';
import { EDITABLE_INSTALL, leadsInto, namesOneOf } from '../workspace/setup/user-checkout.ts';
import type { Variables } from './environment.ts';

export interface FilteredVariables {
  variables: Variables;
  /** Each as the variable's name and the part of its value. */
  leftOut: string[];
}

/** The variables that say where programs, modules and libraries are found. */
const SEARCH_PATH =
  /^((PYTHON|MYPY|NODE_|GO|GEM_|CLASS|C|PKG_CONFIG_|CMAKE_PREFIX_|JULIA_LOAD_|(\w+_)?(LIBRARY|INCLUDE)_)?PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(HOME|USERBASE)|UV_PROJECT(_ENVIRONMENT)?|PIPENV_PIPFILE|GEM_HOME|BUNDLE_(GEMFILE|PATH)|RUBYLIB|PERL5?LIB|R_LIBS(_USER)?|ERL_LIBS|GOWORK|CARGO_TARGET_DIR|LD_PRELOAD)$/;
/** The variables that hold options, such as `--require`, which can name a file to load. */
const OPTIONS = /^(NODE_OPTIONS|RUBYOPT|PERL5OPT|PYTEST_ADDOPTS|JAVA_TOOL_OPTIONS|GOFLAGS)$/;

/** A folder that may not be read has nothing in it that a check could load. */
export function childrenOf(folder: string): string[] {
  try {
    return statSync(folder, { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(folder).map((name) => join(folder, name))
      : [];
  } catch (error) {
    if (hasCode(error, 'EACCES', 'ENOTDIR')) return [];
    throw error;
  }
}

/** Whether the Python packages under `prefix` include one that was installed from a checkout with `pip install -e`. */
function hasEditableInstall(checkouts: string[], prefix: string): boolean {
  return childrenOf(join(prefix, 'lib'))
    .filter((folder) => /\/python[^/]*$/.test(folder))
    .flatMap((folder) => childrenOf(join(folder, 'site-packages')))
    .some((file) => EDITABLE_INSTALL.test(file) && namesOneOf(checkouts, file));
}

const isPythonEnvironment = (prefix: string): boolean =>
  ['pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(prefix, name)));

function entryLeadsBack(checkouts: string[], name: string, entry: string): boolean {
  if (!isAbsolute(entry)) return false;
  if (leadsInto(checkouts, entry)) return true;
  if (name === 'NODE_PATH' || name === 'PYTHONPATH') {
    // A package may be a link into the checkout, as after `npm link`.
    const packages = childrenOf(entry).flatMap((path) => (/\/@[^/]+$/.test(path) ? childrenOf(path) : path));
    return packages.some((path) => leadsInto(checkouts, path) && !checkouts.includes(path));
  }
  const prefix = name === 'PATH' ? dirname(entry) : entry;
  return isPythonEnvironment(prefix) && hasEditableInstall(checkouts, prefix);
}

export function withoutUserCheckouts(env: Variables, userCheckouts: string[]): FilteredVariables {
  const { HOME: home } = env;
  // A repository of dotfiles holds the whole home, with every tool that the user has installed there.
  const checkouts = userCheckouts.filter((checkout) => !home || !leadsInto([checkout], home));
  const variables: Variables = {};
  const leftOut: string[] = [];
  for (const [name, value] of Object.entries(env)) {
    const entries = SEARCH_PATH.test(name) ? value.split(delimiter) : [value];
    const dropped = entries.filter((entry) =>
      OPTIONS.test(name)
        ? entry.match(/\/[^\s'"=:]+/g)?.some((path) => leadsInto(checkouts, path))
        : SEARCH_PATH.test(name) && entryLeadsBack(checkouts, name, entry),
    );
    const kept = entries.filter((entry) => !dropped.includes(entry));
    if (kept.length > 0) variables[name] = kept.join(delimiter);
    leftOut.push(...new Set(dropped.map((entry) => `${name} (${entry})`)));
  }
  if (home && hasEditableInstall(checkouts, join(home, '.local'))) {
    variables.PYTHONNOUSERSITE = '1';
    leftOut.push(`the Python packages in ${join(home, '.local')}`);
  }
  return { variables, leftOut };
}

export const describeLeftOut = (leftOut: string[]): string =>
  `Left out of the environment, because checks would load code from your own checkout and not the run's: ${leftOut.join(', ')}. Have "setup" install what the checks need.`;
