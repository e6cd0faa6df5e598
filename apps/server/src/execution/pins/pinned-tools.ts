// Gives a process the versions of its tools that the project pins.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Workplace } from '../../core/model/jobs.ts';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { askProgram, versionIn } from '../ask-program.ts';
import type { Variables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import { installedVersions, programOf, pyenvRoot, reportsPinned, satisfies } from './installed-versions.ts';
import { type Pin, readPins } from './pin-files.ts';

type Project = Pick<Workplace, 'folder' | 'env'>;

const HOME_VARIABLES = new Map(Object.entries({ java: 'JAVA_HOME', go: 'GOROOT' }));
const VERSION_ARGUMENTS = new Map(Object.entries({ java: '-version', go: 'version' }));
/** Only these are asked for their version, since a pin may name any program. */
const KNOWN_TOOLS = /^(node|python|ruby|go|java|rust|maven|gradle|dotnet|deno|bun|pnpm|yarn|npm|uv|poetry|php)$/;

/** The folder of the pinned programs. A PATH in the settings and an active environment were chosen, and stay. */
function binFor({ tool, versions }: Pin, project: Project, env: Variables): string | undefined {
  if (project.env.PATH !== undefined || (tool === 'python' && env.VIRTUAL_ENV)) return undefined;
  const installed = installedVersions(tool, env);
  const fitting = versions.flatMap((version) => installed.filter(({ name }) => satisfies(name, version)));
  // The user's global packages belong to the version that is on PATH.
  const onPath = dirname(findExecutable(programOf(tool), env.PATH) ?? '');
  return (fitting.find(({ bin }) => bin === onPath) ?? fitting[0])?.bin;
}

/** pyenv's shims refuse to run where a missing version is pinned, unless they are told of another. */
function pyenvFallback(env: Variables): Variables {
  const root = pyenvRoot(env);
  if (findExecutable('python3', env.PATH) !== join(root, 'shims/python3')) return {};
  return { PYENV_VERSION: readPlainFile(join(root, 'version'))?.trim().split(/\s+/).join(':') || 'system' };
}

export function withPinnedTools(checkout: string, project: Project, env: Variables): Variables {
  const pinned = { ...env };
  for (const pin of readPins(checkout, project.folder).reverse()) {
    const bin = binFor(pin, project, env);
    if (!bin) {
      if (pin.tool === 'python' && !env.PYENV_VERSION) Object.assign(pinned, pyenvFallback(env));
      continue;
    }
    pinned.PATH = [bin, pinned.PATH ?? '/usr/bin:/bin'].join(delimiter);
    const variable = HOME_VARIABLES.get(pin.tool);
    if (variable && !project.env[variable] && existsSync(join(bin, '../lib'))) pinned[variable] = dirname(bin);
  }
  return pinned;
}

async function describeIfUnmet(pin: Pin, project: Project, machineEnv: Variables): Promise<string | null> {
  const env = { ...machineEnv, ...project.env };
  const { tool, versions, file } = pin;
  if (versions.includes('system') || binFor(pin, project, env)) return null;
  const program = findExecutable(programOf(tool), env.PATH);
  const pins = `${file} pins ${tool} ${versions.join(' or ')}`;
  if (!program) return `${pins}, which was not found.`;
  // It runs outside the sandbox, so nothing of the run's settings may choose or steer it.
  const mayAsk = KNOWN_TOOLS.test(tool) && program === findExecutable(programOf(tool), machineEnv.PATH);
  const answer = mayAsk ? await askProgram([program, VERSION_ARGUMENTS.get(tool) ?? '--version'], machineEnv) : null;
  const used = answer?.succeeded ? versionIn(answer.output) : null;
  if (used && versions.some((version) => reportsPinned(used, version))) return null;
  const fetched = tool === 'python' && findExecutable('uv', env.PATH) ? ', except where uv fetches the pinned one' : '';
  const why = project.env.PATH === undefined ? 'which was not found' : 'but the setting "env" gives the PATH';
  return `${pins}, ${why}. Setup and checks use ${used ? `${used} (${program})` : program}${fetched}.`;
}

/** A sentence for each pin that is not met, with what is used in its place. `env` is the machine's. */
export async function describeUnmetPins(checkout: string, project: Project, env: Variables): Promise<string[]> {
  const sentences = await Promise.all(
    readPins(checkout, project.folder).map((pin) => describeIfUnmet(pin, project, env)),
  );
  return sentences.filter((sentence) => sentence !== null);
}
