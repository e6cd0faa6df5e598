import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { z } from 'zod';
import type { InstallCommand } from '../workspace/install-commands.ts';

export type Detected = Pick<RunSettingsLayer, 'setup' | 'verify' | 'test'>;

/** The top folder of a repository. */
interface Project {
  has(name: string): boolean;
  /** Empty for a file that is missing. */
  read(name: string): Promise<string>;
}

/** What one language's tools contribute. `test` runs after the other checks. */
interface Toolchain {
  setup?: InstallCommand | undefined;
  checks?: string[];
  test?: string | undefined;
}

const MAX_MANIFEST_BYTES = 1 << 20;

const NODE_LOCKS = [
  { lock: 'pnpm-lock.yaml', tool: 'pnpm', setup: 'pnpm install --frozen-lockfile' },
  { lock: '.yarnrc.yml', tool: 'yarn', setup: 'yarn install --immutable' },
  { lock: 'yarn.lock', tool: 'yarn', setup: 'yarn install --frozen-lockfile' },
  { lock: 'bun.lock', tool: 'bun', setup: 'bun install --frozen-lockfile' },
  { lock: 'bun.lockb', tool: 'bun', setup: 'bun install --frozen-lockfile' },
  { lock: 'package-lock.json', tool: 'npm', setup: 'npm ci' },
  { lock: 'npm-shrinkwrap.json', tool: 'npm', setup: 'npm ci' },
] as const;

const PYTHON_LOCKS = [
  { lock: 'uv.lock', setup: 'uv sync --frozen', pytest: 'uv run pytest' },
  { lock: 'poetry.lock', setup: 'poetry install', pytest: 'poetry run pytest' },
  { lock: 'Pipfile.lock', setup: 'pipenv sync --dev', pytest: 'pipenv run pytest' },
] as const;

const Entries = z.record(z.string(), z.string()).catch({});
const Manifest = z.object({ scripts: Entries, dependencies: Entries, devDependencies: Entries });

function parseManifest(text: string): z.infer<typeof Manifest> {
  try {
    return Manifest.parse(JSON.parse(text));
  } catch {
    // Fixing a broken package.json may be the task itself, so it must not keep a run from starting.
    return Manifest.parse({});
  }
}

async function node(project: Project): Promise<Toolchain> {
  if (!project.has('package.json')) return {};
  const { scripts, dependencies, devDependencies } = parseManifest(await project.read('package.json'));
  const needsPackages = Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  const { tool, setup } = NODE_LOCKS.find(({ lock }) => project.has(lock)) ?? {
    tool: 'npm',
    setup: needsPackages ? ('npm install --no-package-lock' as const) : undefined,
  };
  const checks = ['lint', 'typecheck', 'type-check', 'build'].filter((name) => scripts[name]);
  // `npm init` writes a test script that always fails. `bun test` runs Bun's own test runner instead of the script.
  const hasTests = scripts.test && !scripts.test.includes('no test specified');
  const test = tool === 'bun' ? 'bun run test' : `${tool} test`;
  return { setup, checks: checks.map((name) => `${tool} run ${name}`), test: hasTests ? test : undefined };
}

async function python(project: Project): Promise<Toolchain> {
  const { setup, pytest = 'python3 -m pytest' } = PYTHON_LOCKS.find(({ lock }) => project.has(lock)) ?? {};
  const manifests = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'Pipfile', 'requirements.txt', 'requirements-dev.txt'];
  const texts = await Promise.all(manifests.map(project.read));
  const usesPytest = project.has('pytest.ini') || project.has('conftest.py') || /\bpytest\b/.test(texts.join('\n'));
  return { setup, test: usesPytest ? pytest : undefined };
}

const rust = (project: Project): Toolchain =>
  project.has('Cargo.toml') ? { setup: project.has('Cargo.lock') ? 'cargo fetch' : undefined, test: 'cargo test' } : {};

const go = (project: Project): Toolchain =>
  project.has('go.mod')
    ? { setup: project.has('go.sum') ? 'go mod download' : undefined, checks: ['go vet ./...'], test: 'go test ./...' }
    : {};

const ruby = (project: Project): Toolchain =>
  project.has('Gemfile.lock')
    ? { setup: 'bundle install', test: project.has('.rspec') ? 'bundle exec rspec' : undefined }
    : {};

async function make(project: Project): Promise<Toolchain> {
  const makefile = (await Promise.all(['GNUmakefile', 'makefile', 'Makefile'].map(project.read))).join('\n');
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w-]+ +)*${name}( +[\\w-]+)* *:(?!:?=)`, 'm').test(makefile),
  );
  return { test: target && `make ${target}` };
}

async function openProject(repo: string): Promise<Project> {
  const names = new Set(await readdir(repo));
  return {
    has: (name) => names.has(name),
    async read(name) {
      if (!names.has(name)) return '';
      const path = join(repo, name);
      // A dangling link says nothing about the project.
      const stats = await stat(path).catch(() => null);
      return stats?.isFile() && stats.size <= MAX_MANIFEST_BYTES ? new TextDecoder().decode(await readFile(path)) : '';
    },
  };
}

/** Setup and checks as the files at the top of a repository suggest them. A key with nothing to say is left out. */
export async function detectCommands(repo: string): Promise<Detected> {
  const project = await openProject(repo);
  const toolchains = await Promise.all([node, python, rust, go, ruby].map((detect) => detect(project)));
  // A Makefile beside a language's own tests nearly always calls them, so it would run them twice.
  if (!toolchains.some(({ test }) => test)) toolchains.push(await make(project));
  const setup = toolchains.flatMap((toolchain) => toolchain.setup ?? []);
  const tests = toolchains.flatMap((toolchain) => toolchain.test ?? []);
  const verify = [...toolchains.flatMap(({ checks }) => checks ?? []), ...tests];
  return {
    ...(setup.length > 0 && { setup }),
    ...(verify.length > 0 && { verify }),
    ...(tests.length > 0 && { test: tests.join(' && ') }),
  };
}
