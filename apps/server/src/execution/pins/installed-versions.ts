// Finds the versions of a tool that version managers have installed, and tells which of them a pin names.
import { join } from 'node:path';
import { isExecutable } from '../executables.ts';
import { entriesOf, pathsIn, userFolders } from '../sandbox/paths.ts';

export interface InstalledVersion {
  /** As its folder is called. */
  name: string;
  /** The folder of its programs. */
  bin: string;
}

const PROGRAMS = new Map(Object.entries({ python: 'python3', rust: 'cargo', maven: 'mvn', erlang: 'erl' }));
const PLUGINS = new Map(Object.entries({ node: 'nodejs', go: 'golang' }));
const BIN_FOLDERS = ['bin', 'installation/bin', 'go/bin', 'Contents/Home/bin', '.'];
/** Node's releases with long support have a name for each even number, from 4 on. */
const NODE_LTS = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton'.split(' ');
const ANY_VERSION = /^(latest|node|stable|current|lts(\/\*|\/latest|-latest)?)$/;

/** The program by which a tool is known. */
export const programOf = (tool: string): string => PROGRAMS.get(tool) ?? tool;

export const pyenvRoot = (env: NodeJS.ProcessEnv): string =>
  pathsIn(env.PYENV_ROOT)[0] ?? join(userFolders(env).home, '.pyenv');

export const uvPythons = (env: NodeJS.ProcessEnv): string =>
  pathsIn(env.UV_PYTHON_INSTALL_DIR)[0] ?? join(userFolders(env).data, 'uv/python');

/** The folders that have an entry for each installed version. */
function versionFolders(tool: string, env: NodeJS.ProcessEnv): string[] {
  const { home, data, config } = userFolders(env);
  const root = (variable: string, usual: string): string => pathsIn(env[variable])[0] ?? join(home, usual);
  const fnm = [root('FNM_DIR', '.fnm'), join(data, 'fnm'), join(home, 'Library/Application Support/fnm')];
  const ofOneTool = new Map(
    Object.entries({
      node: [
        ...[root('NVM_DIR', '.nvm'), join(config, 'nvm')].map((nvm) => join(nvm, 'versions/node')),
        ...fnm.map((folder) => join(folder, 'node-versions')),
        join(root('VOLTA_HOME', '.volta'), 'tools/image/node'),
        join(home, '.nodenv/versions'),
        join(data, 'nvm'),
      ],
      python: [join(pyenvRoot(env), 'versions'), uvPythons(env)],
      ruby: [join(root('RBENV_ROOT', '.rbenv'), 'versions'), join(home, '.rubies'), join(home, '.rvm/rubies')],
      go: [join(home, '.goenv/versions'), join(home, 'sdk')],
      java: [join(home, '.jenv/versions')],
    }),
  );
  return [
    ...(ofOneTool.get(tool) ?? []),
    join(pathsIn(env.MISE_DATA_DIR)[0] ?? join(data, 'mise'), 'installs', tool),
    join(root('ASDF_DATA_DIR', '.asdf'), 'installs', PLUGINS.get(tool) ?? tool),
    join(root('SDKMAN_DIR', '.sdkman'), 'candidates', tool),
  ];
}

/** Takes `v20.1.0`, `cpython-3.12.1-linux-x86_64-gnu` or `temurin-21.0.2+13` apart. Only a flavour has a `kind`. */
function parseVersion(text: string): { kind: string; numbers: number[] } {
  const [, prefix = '', digits = ''] = /^(\D*)(\d+(?:\.\d+)*)/.exec(text) ?? [];
  const name = prefix.replace(/[^a-z]/gi, '').replace(/^(v|c?python|ruby|go|node)$/, '');
  const kind = /\dt$|freethreaded/.test(text) ? `${name}t` : name;
  return { kind, numbers: digits ? digits.split('.').map(Number) : [] };
}

function compare(a: number[], b: number[]): number {
  return a.map((number, place) => number - (b[place] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** Whether a version is one that a pin names, such as `20`, `20.x`, `^20.1`, `>=18` or `lts/iron`. */
export function satisfies(version: string, pin: string): boolean {
  const found = parseVersion(version);
  if (version === pin) return true;
  if (found.numbers.length === 0) return false;
  if (ANY_VERSION.test(pin)) return found.kind === '' && (!pin.startsWith('lts') || (found.numbers[0] ?? 0) % 2 === 0);
  const lts = NODE_LTS.indexOf(pin.toLowerCase().replace(/^lts[/-]/, ''));
  const { kind, numbers } = parseVersion(lts < 0 ? pin : String(4 + 2 * lts));
  const fixed = pin.startsWith('>') ? 0 : pin.startsWith('^') ? 1 : pin.startsWith('~') ? 2 : numbers.length;
  return (
    kind === found.kind &&
    numbers.length > 0 &&
    numbers.slice(0, fixed).every((number, place) => number === found.numbers[place]) &&
    compare(numbers, found.numbers) <= 0
  );
}

/** Whether the version that a program gives for itself is the pinned one. It does not say who built it. */
export const reportsPinned = (reported: string, pin: string): boolean =>
  satisfies(reported, pin.replace(/^[a-z-]+-(?=\d)/, ''));

/** The newest first. */
export function installedVersions(tool: string, env: NodeJS.ProcessEnv): InstalledVersion[] {
  const installed = versionFolders(tool, env).flatMap((folder) =>
    entriesOf(folder).flatMap(({ name }) => {
      const bins = BIN_FOLDERS.map((bin) => join(folder, name, bin));
      const bin = bins.find((each) => isExecutable(join(each, programOf(tool))));
      return bin ? [{ name, bin }] : [];
    }),
  );
  return installed.sort((a, b) => compare(parseVersion(b.name).numbers, parseVersion(a.name).numbers));
}
