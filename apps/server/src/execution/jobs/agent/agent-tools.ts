// Gives an agent the variables and the tools that the checks have, without changing how its own CLI runs.

import type { Engine } from '../../../engines/engine.ts';
import { readPlainFile } from '../../../workspace/files/plain-file.ts';
import type { Variables } from '../../environment.ts';
import { findExecutable } from '../../executables.ts';
import { CACHE_VARIABLE } from '../../sandbox/caches.ts';
import { realPath } from '../../sandbox/paths.ts';

/** These say where a CLI finds its login, and by which way it sends it. */
const STEERS_CLI =
  /^(HOME|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|NODE_TLS_REJECT_UNAUTHORIZED)$/i;
const SCRIPT_START_BYTES = 4096;

/**
 * The names in the run setting `env` that a writer does not get. A vendor's key there is for the project's tests, and
 * must not pay for the call. In a folder that it shared with the checks, a writer could leave something for them.
 */
export const keptFromWriter = (env: Variables, engine: Engine, isConfined: boolean): string[] =>
  Object.keys(env).filter(
    (name) =>
      engine.ownsVariable(name) ||
      STEERS_CLI.test(name) ||
      (isConfined && (CACHE_VARIABLE.test(name) || name === 'TMPDIR')),
  );

/** Such a variable may name a file of the commit, whose code would then run inside the CLI that judges it. */
const LOADS_CODE = /^(PATH|NODE_(OPTIONS|PATH)|(BUN|LD|GIT)_\w+|(BASH_)?ENV|PYTHON(HOME|PATH)|RUBY(OPT|LIB)|PERL5\w+)$/;

export const keptFromJudge = (env: Variables, engine: Engine): string[] => [
  ...keptFromWriter(env, engine, true),
  ...Object.keys(env).filter((name) => LOADS_CODE.test(name)),
];

const startOf = (executable: string): string => readPlainFile(realPath(executable), SCRIPT_START_BYTES) ?? '';

/** Whether the CLI is a shell script that starts whichever Node or Python is first on PATH. */
export const followsPath = (executable: string): boolean =>
  /^#!.*sh\b[\s\S]*^\s*exec\s+(node|python3?)\s/m.test(startOf(executable));

/** The words that start a CLI with the interpreter that it has on `ownPath`, where `path` would give it another. */
export function withOwnInterpreter(
  executable: string,
  ownPath: string | undefined,
  path: string | undefined,
): string[] {
  if (path === ownPath) return [executable];
  const [, line = ''] = /^#!\s*\/usr\/bin\/env +(?:-S +)?(.+)/.exec(startOf(executable)) ?? [];
  const [name = '', ...options] = line.trim().split(/\s+/);
  const interpreter = name && findExecutable(name, ownPath);
  return interpreter && interpreter !== findExecutable(name, path)
    ? [interpreter, ...options, executable]
    : [executable];
}
