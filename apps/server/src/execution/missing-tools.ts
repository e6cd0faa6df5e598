// Finds the programs that a run's setup and checks call, and that this machine lacks.
import type { MachineSettings, RunSettings } from '@countersign/shared';
import { askProgram } from './ask-program.ts';
import { allowedVariables, type Variables } from './environment.ts';
import { findExecutable } from './executables.ts';
import { withPinnedTools } from './pins/pinned-tools.ts';

export interface ProjectSettings {
  repo: string;
  folder?: string | undefined;
  settings: RunSettings;
}

const BEFORE_PROGRAM = /^(\w+=.*|!|\{|if|then|elif|else|while|until|do|time|exec)$/;
const BUILT_IN =
  /^(alias|break|cd|continue|done|echo|exit|export|false|fi|for|kill|printf|pwd|read|return|set|shift|test|trap|true|ulimit|umask|unset|wait)$/;
/** Such a line finds its programs in a way of its own, or holds words that are no commands. */
const NOT_PLAIN = /\bPATH=|<<|\(\)|(^|[\s;&|(])(source|eval|case|which|command|type|hash)\s|(^|[;&|(])\s*\.\s/;
/** The first entry of Python's path is the current folder, from which nothing is to be loaded. */
const LIST_MISSING_MODULES =
  'import sys; del sys.path[0]; from importlib.util import find_spec; [print(m) for m in sys.argv[1:] if not find_spec(m)]';

/** Any other module may be the project's own. */
const isPythonTool = (name: string): boolean =>
  /^(pytest|tox|nox|coverage|mypy|pyright|ruff|flake8|pylint|black|isort|pip|poetry)$/.test(name);

function programsIn(line: string): string[] {
  if (NOT_PLAIN.test(line)) return [];
  const bare = line.replace(/'[^']*'|"(\\.|[^"\\])*"|\$\([^)]*\)+|`[^`]*`|\\.|[<>]&/gs, '%').replace(/(^|\s)#.*/g, '');
  return bare.split(/[;&|()\n]+/).flatMap((command) => {
    const words = command.split(/\s+/).filter(Boolean);
    const program = words.find((word) => !BEFORE_PROGRAM.test(word)) ?? '';
    if (/^((ba)?sh |\.\/)(mvnw|gradlew)\b/.test(words.join(' '))) return ['java'];
    return /^[a-z][\w.+-]*$/i.test(program) && !BUILT_IN.test(program) ? [program] : [];
  });
}

/** The Python tools that a line calls as modules of the `python3` on PATH. */
function pythonToolsIn(line: string): string[] {
  if (NOT_PLAIN.test(line)) return [];
  const calls = line.matchAll(/(?:^|[;&|(])\s*(?:\w+=\S*\s+)*python3 -m (\w+)/g);
  return [...calls].map(([, name = '']) => name).filter(isPythonTool);
}

async function missingPythonTools(names: string[], env: Variables): Promise<string[]> {
  const python = names.length > 0 && findExecutable('python3', env.PATH);
  if (!python) return [];
  const { succeeded, output } = await askProgram([python, '-c', LIST_MISSING_MODULES, ...names], env);
  return succeeded ? names.filter((name) => output.split('\n').includes(name)) : [];
}

/** None in a fleet, whose workers have programs of their own. */
export async function toolsMissingHere(
  { repo, folder, settings }: ProjectSettings,
  { fleet }: Pick<MachineSettings, 'fleet'>,
  machineEnv: NodeJS.ProcessEnv,
): Promise<string[]> {
  if (fleet) return [];
  const { setup, verify, test, env } = settings;
  const lines = [...setup, ...verify, test ?? ''];
  const inherited = allowedVariables(machineEnv, { passEnv: [], withheld: [] });
  const pinned = withPinnedTools(repo, { folder, env }, inherited);
  const { PATH, JAVA_HOME } = { ...pinned, ...env };
  const isMissing = (program: string): boolean => !findExecutable(program, PATH) && !(program === 'java' && JAVA_HOME);
  // Python is asked outside the sandbox, so nothing of the run's settings may choose or steer it.
  const modules = env.PATH || env.PYTHONPATH ? [] : [...new Set(lines.flatMap(pythonToolsIn))];
  return [...new Set([...lines.flatMap(programsIn).filter(isMissing), ...(await missingPythonTools(modules, pinned))])];
}

/** Whether a command failed because Python lacks the tool that it was to run. */
export const lacksPythonTool = (output: string): boolean =>
  isPythonTool(/^\S*python[\d.]*: No module named (\w+)$/.exec(output.slice(output.lastIndexOf('\n') + 1))?.[1] ?? '');
