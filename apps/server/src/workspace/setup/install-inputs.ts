// Which files of a commit decide what an install makes. Nobody can tell what a project's own code reads, so where an
// install runs any, they all do.

import { basename } from 'node:path';
import { type Package, parsePackage } from '../files/package-json.ts';
import { GITLINK, parseBlobs, parseTree, type TreeEntry } from '../git-output.ts';
import type { Worktree } from '../worktree.ts';
import { type Install, type InstallTool, matchesIn } from './install-commands.ts';

/** From each manifest's path to its text. */
type Manifests = Map<string, string>;

/** The manifests that can have an install run or copy the project's code. Lock files are large, and cannot. */
const DECIDING_MANIFEST =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc|pyproject\.toml|Pipfile|Gemfile|[^/]+\.gemspec)$/;

/** The files that pin a version of a tool, for which packages may be compiled. */
const PIN_FILE = /(^|\/)(\.?mise\.toml|\.tool-versions|\.nvmrc|\.\w+-version)$/;

const LIFECYCLE_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall)$/;
/** Commands that read nothing of the project but what counts as a manifest, or only set up git's hooks. */
const HARMLESS_COMMAND =
  /^((npx( -y| --yes| --no-install)?|pnpm( exec)?|yarn|bunx) )?(husky|is-ci|lefthook install|simple-git-hooks|patch-package|prisma generate|only-allow|git config|node \.husky\/install\.[cm]?js|cd|echo|exit|true)( [^`$<]*)?$/;
const LOCAL_PACKAGE = /^(file:|exec:|\.{1,2}\/)/;

function isHarmless(name: string, scripts: Package['scripts'], callers: string[] = []): boolean {
  if (callers.includes(name)) return false;
  const commands = (scripts[name] ?? '').split(/[&|;()\n]+/).map((command) => command.trim());
  return commands.filter(Boolean).every((command) => {
    const called = command.match(/^(?:npm|pnpm|yarn|bun) run (\S+)$/)?.[1];
    if (!called || !Object.hasOwn(scripts, called)) return HARMLESS_COMMAND.test(command);
    return [`pre${called}`, called, `post${called}`].every((each) => isHarmless(each, scripts, [...callers, name]));
  });
}

const runsOwnCode = ({ scripts }: Package): boolean =>
  Object.keys(scripts).some((name) => LIFECYCLE_SCRIPT.test(name) && !isHarmless(name, scripts));

const hasLocalPackages = (each: Package): boolean =>
  [each.dependencies, each.devDependencies, each.optionalDependencies]
    .flatMap((dependencies) => Object.values(dependencies))
    .some((version) => LOCAL_PACKAGE.test(version) && !version.endsWith('.tgz'));

const anyMatches = (manifests: Manifests, name: RegExp, patterns: RegExp[]): boolean =>
  [...manifests].some(([path, text]) => name.test(basename(path)) && patterns.some((pattern) => pattern.test(text)));

function nodeReadsSources(manifests: Manifests, paths: string[], tool: InstallTool): boolean {
  const root = parsePackage(manifests.get('package.json') ?? '{}');
  const hasMembers = root.workspaces !== undefined || manifests.has('pnpm-workspace.yaml') || hasLocalPackages(root);
  const isInstalled = (path: string): boolean => hasMembers || !path.includes('/');
  const packages = [...manifests]
    .filter(([path]) => basename(path) === 'package.json' && isInstalled(path))
    .map(([, text]) => parsePackage(text));
  const copies = tool.copiesLocalPackages || anyMatches(manifests, /^\.npmrc$/, [/^install-links\s*=\s*true/m]);
  const injects = [/"injected"\s*:\s*true/, /^inject-?workspace-?packages\s*[=:]\s*true/im, /^\s+\S+: ['"]?file:/m];
  return (
    packages.some(runsOwnCode) ||
    paths.some((path) => /^(binding\.gyp|package\.(json5|yaml))$/.test(basename(path)) && isInstalled(path)) ||
    (copies && anyMatches(manifests, /^package\.json$/, [/"file:(?![^"]*\.tgz")/])) ||
    (copies && packages.some(hasLocalPackages)) ||
    anyMatches(manifests, /./, injects)
  );
}

const PYTHON_READS_SOURCES = [
  // A local dependency is copied, unless it is editable.
  /^(?!.*\b(editable|develop)\s*=\s*true).*(?<![\w-])path\s*=/m,
  /@\s*file:/,
  // The version or the dependencies come from other files.
  /^\s*dynamic\s*=/m,
  // The build runs the project's code, or compiles it.
  /^\s*build-backend\s*=\s*["'](?!hatchling|setuptools|poetry|flit|uv_build|pdm)/m,
  /^\s*(backend-path|build|ext-modules)\s*=/m,
  /^\s*\[+tool\.(hatch\.\S*(hooks|force-include)|poetry\.build|setuptools\.(cmdclass|ext-modules))/m,
];

const pythonReadsSources = (manifests: Manifests, paths: string[]): boolean =>
  paths.some((path) => /^(setup|pdm_build)\.py$/.test(basename(path))) ||
  anyMatches(manifests, /^(pyproject\.toml|Pipfile)$/, PYTHON_READS_SOURCES);

/** Its manifests are programs. The `version.rb` that nearly every gemspec loads counts as a manifest. */
const rubyReadsSources = (manifests: Manifests): boolean =>
  anyMatches(manifests, /^Gemfile$|\.gemspec$/, [
    /^(?!.*version)\s*(require|require_relative|load)[\s(]/m,
    /^(?!.*\.ruby-version).*\b(eval_gemfile|instance_eval|File\.read|extensions)\b/m,
  ]);

const READS_SOURCES = { node: nodeReadsSources, python: pythonReadsSources, ruby: rubyReadsSources };

function readsSources(manifests: Manifests, paths: string[], tool: Install): boolean {
  const { language, prefix } = tool;
  if (!language) return false;
  const within = (path: string): string[] => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []);
  const own: Manifests = new Map(
    [...manifests].flatMap(([path, text]) => within(path).map((name) => [name, text] as const)),
  );
  // What a subfolder's install takes from outside that folder is not followed.
  if (prefix !== '' && [...own.values()].some((text) => text.includes('../'))) return true;
  return READS_SOURCES[language](own, paths.flatMap(within), tool);
}

async function readManifests(worktree: Worktree, entries: TreeEntry[]): Promise<Manifests> {
  if (entries.length === 0) return new Map();
  const input = entries.map(({ id }) => `${id}\n`).join('');
  const blobs = parseBlobs(await worktree.gitBytes(['cat-file', '--batch'], { input }));
  return new Map(entries.map(({ path }, place) => [path, blobs[place]?.toString() ?? '']));
}

/** A list that is the same for two commits only if the tools install the same from both. */
export async function installInputs(worktree: Worktree, commit: string, tools: Install[]): Promise<unknown[]> {
  const entries = parseTree(await worktree.git(['ls-tree', '-r', '-z', commit]));
  const paths = entries.map(({ path }) => path);
  const named = entries.filter(
    ({ mode, path }) => mode === GITLINK || PIN_FILE.test(path) || tools.some((tool) => tool.manifests.test(path)),
  );
  const manifests = await readManifests(
    worktree,
    named.filter(({ mode, path }) => mode !== GITLINK && DECIDING_MANIFEST.test(path)),
  );
  if (tools.some((tool) => readsSources(manifests, paths, tool))) return entries;
  return [...named, ...paths.filter((path) => tools.some((tool) => matchesIn(tool, tool.lookedFor, path)))];
}
