import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../../../../test/executor/rig.ts';
import { lacksPythonTool, toolsMissingHere } from '../../execution/missing-tools.ts';
import { Home } from '../../home.ts';
import { configurationFor, loadConfig } from '../load.ts';
import { detectCommands } from './commands.ts';

function repoWith(files: Record<string, string>) {
  const repo = mkdtempSync(join(tmpdir(), 'detect-'));
  onTestFinished(() => rmSync(repo, { recursive: true }));
  writeFiles(repo, files);
  return repo;
}

const pkg = (scripts: object, more = {}) => JSON.stringify({ scripts, ...more });
const MEMBERS = {
  'packages/app/package.json': pkg({ build: 'b', test: 't' }, { name: 'app', dependencies: { lib: '*' } }),
  'packages/lib/package.json': pkg({ build: 'b' }, { name: 'lib' }),
};
const PNPM = {
  ...MEMBERS,
  'package.json': '{}',
  'pnpm-lock.yaml': '',
  'pnpm-workspace.yaml': 'packages: [packages/**]',
};

test.each([
  [
    { 'package.json': `\ufeff${pkg({ test: 't', lint: 'l' })}`, 'package-lock.json': '' },
    ['npm ci'],
    ['npm run lint', 'npm test'],
  ],
  [
    { 'package.json': pkg({ test: 't' }), 'pnpm-lock.yaml': '', Makefile: 'test:' },
    ['pnpm install --frozen-lockfile'],
    ['pnpm test'],
  ],
  [PNPM, ['pnpm install --frozen-lockfile'], ['pnpm --recursive run build', 'pnpm --recursive run test']],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, ['uv sync --frozen'], ['uv run pytest']],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest>=8"]', 'uv.lock': '' },
    ['uv sync --frozen'],
    ['uv run --extra test pytest'],
  ],
  [
    { ...MEMBERS, 'package.json': pkg({}, { workspaces: ['packages/*'] }) },
    ['npm install --no-package-lock'],
    [
      '(cd packages/lib && npm run build) && (cd packages/app && npm run build)',
      'npm run test --workspaces --if-present',
    ],
  ],
])('setup and checks are detected in %j', (files, setup, verify) => {
  expect(detectCommands(repoWith(files)).detected).toMatchObject({ setup, verify });
});

test.each([
  [{ 'package.json': pkg({ test: 'echo no test specified', types: 'wrangler types' }) }, undefined],
  [{ 'package.json': '{ broken' }, undefined],
  [
    { 'package.json': pkg({ 'types:check': 't', lint: 'eslint .', build: 'b', 'test:unit': 'u' }) },
    ['npm run lint', 'npm run build', 'npm run types:check', 'npm run test:unit'],
  ],
  [{ 'package.json': pkg({ lint: 'publint', build: 'b' }) }, ['npm run build', 'npm run lint']],
  [{ 'package.json': pkg({ test: 'jest --watch', 'test:ci': 'jest' }) }, ['npm run test:ci']],
  [{ 'package.json': pkg({ test: 'jest --watchAll -i', build: 'nodemon b' }) }, ["npm exec -c 'jest -i'"]],
  [{ 'package.json': pkg({ test: 'ng test' }) }, ['npm test -- --watch=false']],
  [{ 'Cargo.toml': '[workspace]', 'go.mod': '' }, ['go vet ./...', 'cargo test --workspace', 'go test ./...']],
  [{ 'tests/test_a.py': 'class A(unittest.TestCase):' }, ['python3 -m unittest discover -s tests']],
  [{ 'pytest.ini': '', 'src/shop/__init__.py': '' }, ['PYTHONPATH="src:$PYTHONPATH" python3 -m pytest']],
  [{ 'pom.xml': '', 'build.gradle': '' }, ['mvn -B test']],
  [{ 'build.gradle.kts': '', gradlew: '' }, ['bash gradlew --no-daemon test']],
  [{ 'My Shop.sln': '', 'a.csproj': '' }, ["dotnet build 'My Shop.sln'", "dotnet test 'My Shop.sln'"]],
  [{ Makefile: 'test := a\nlint check: all' }, ['make check']],
])('checks are detected in %j', (files, verify) => {
  const { detected } = detectCommands(repoWith(files));
  expect(detected.verify).toEqual(verify);
  expect(detected.test).toBe(verify?.filter((command) => /test|jest|make/.test(command)).join(' && ') || undefined);
});

async function configured(files: Record<string, string>, folder: string, tightenOnly = false) {
  const repo = repoWith(files);
  const config = await loadConfig(new Home(join(repo, 'no-home')), {});
  const { settings, settingsWarnings } = await configurationFor(config, repo, [], { folder, tightenOnly });
  return { ...settings, warning: settingsWarnings.join(' ') };
}

test.each([
  ['verify: [cargo clippy, cargo test --lib, cargo test --doc]', 'cargo test --lib && cargo test --doc'],
  ['verify: [cargo test, cargo test --release]', 'cargo test'],
  ['verify: cargo test && ./slow', 'cargo test'],
  ['verify: make lint', 'cargo test'],
  ['{ verify: cargo test --lib, test: mine }', 'mine'],
])('with %s, the test command is %s', async (yaml, command) => {
  expect((await configured({ 'Cargo.toml': '', 'countersign.yaml': yaml }, '.')).test).toBe(command);
});

test('a subfolder gets its own checks, with the install and the builds of its workspace', async () => {
  expect(await configured(PNPM, 'packages/app')).toMatchObject({
    setup: ['pnpm install --frozen-lockfile'],
    verify: ['pnpm --recursive run build', 'cd packages/app && pnpm test'],
    test: 'pnpm --recursive run build && (cd packages/app && pnpm test)',
    warning: '',
  });
  expect(
    await configured({ 'pom.xml': '<module>api</module>', 'api/pom.xml': '', 'api/src/A.java': '' }, 'api/src'),
  ).toMatchObject({
    verify: ['mvn -B -pl api -am test'],
    warning: 'The task was given in api/src, and gets the checks that are detected in api.',
  });
});

test("a subfolder's file is read as from there, lifts no protection, and loosens nothing for who may only tighten", async () => {
  const files = {
    'countersign.yaml': 'verify: all\nprotect: .ci/**',
    'my shop/countersign.yaml': 'verify: a || b\nprotect: "*.lock"\ncopy: .env\nreview: { policy: "off" }',
  };
  expect(await configured(files, 'my shop')).toMatchObject({
    verify: ["cd 'my shop' || exit; a || b"],
    protect: ['.ci/**', 'my shop/**/*.lock'],
    copy: ['my shop/.env'],
    review: { policy: 'off' },
  });
  expect(await configured(files, 'my shop', true)).toMatchObject({
    verify: ['all'],
    review: { policy: 'full' },
    warning: expect.stringContaining('set in the countersign.yaml at the top'),
  });
  expect(await configured({ ...files, 'countersign.yaml': '' }, 'my shop', true)).toMatchObject({
    verify: [expect.stringContaining('a || b')],
    review: { policy: 'full' },
  });
});

test('a missing tool is told from the other words of a command', async () => {
  const repo = repoWith({ 'bin/here': '#!/bin/sh' });
  const verify = [
    'cd a && CI=1 gone "b; c" 2>&1 | here x; ./script',
    'for each in a b; do echo $(date); done # lost; too',
    '. .venv/bin/activate && pytest',
    'bash gradlew test',
  ];
  const settings = { ...DEFAULT_RUN_SETTINGS, setup: ['pnpm install'], verify };
  expect(await toolsMissingHere({ repo, settings }, {}, { PATH: join(repo, 'bin') })).toEqual(['pnpm', 'gone', 'java']);
});

test("a tool that Python lacks is missing, but a module of the project's own is not", async () => {
  const repo = repoWith({ 'bin/python3': '#!/bin/sh\nshift 2; printf "%s\\n" "$@"' });
  const verify = ['cd a && PYTHONPATH="src" python3 -m pytest', 'uv run python3 -m mypy', 'python3 -m shop'];
  const settings = { ...DEFAULT_RUN_SETTINGS, verify };
  expect(await toolsMissingHere({ repo, settings }, {}, { PATH: join(repo, 'bin') })).toEqual(['uv', 'pytest']);
  const outputs = ['pytest', 'shop'].map((name) => `/usr/bin/python3: No module named ${name}`);
  expect(outputs.map(lacksPythonTool)).toEqual([true, false]);
});
