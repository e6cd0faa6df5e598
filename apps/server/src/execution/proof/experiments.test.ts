import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { afterAll, describe, expect, test } from 'vitest';
import { Worktree } from '../../workspace/worktree.ts';
import { type Experiments, planExperiments } from './experiments.ts';
import type { Variant } from './variant.ts';

/** Null deletes a file. */
type Files = Record<string, string | null>;

const path = mkdtempSync(join(tmpdir(), 'experiments-'));
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
const git = (args: string[], input = ''): string => execFileSync('git', args, { cwd: path, env, input }).toString();
git(['init', '--quiet', '--template=']);
const gitDir = join(path, '.git');
const notesFile = join(path, 'notes.json');
const worktree = new Worktree(
  { repo: path, commonDir: gitDir, path, branch: '', notesFile, env, confinement: null },
  gitDir,
);
afterAll(() => rmSync(path, { recursive: true }));

let branches = 0;

function plan(command: string, base: Files, change: Files): Promise<Experiments> {
  const branch = `change-${++branches}`;
  const entry = ([name, text]: [string, string | null]): string =>
    text === null ? `D ${name}\n` : `M 644 inline ${name}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (files: Files): string =>
    `commit refs/heads/${branch}\ncommitter A <a@example.invalid> 0 +0000\ndata 0\n${Object.entries(files).map(entry).join('')}\n`;
  git(['fast-import', '--quiet'], commit(base) + commit(change));
  const { testFiles } = DEFAULT_RUN_SETTINGS;
  const { signal } = new AbortController();
  return planExperiments(worktree, { base: `${branch}^`, head: branch, command, testFiles, signal });
}

/** The files in which a tree differs from the head. */
const filesOf = (variant: Variant | undefined): Files =>
  Object.fromEntries(
    [...(variant ?? [])].map(([name, file]) => [
      name,
      file && ('id' in file ? git(['cat-file', 'blob', file.id]) : file.text),
    ]),
  );

const manifest = (scripts: object, more: object = {}): string => `${JSON.stringify({ scripts, ...more }, null, 2)}\n`;
const NODE = { 'package.json': manifest({ test: 'node --test' }), 'src/a.js': 'good();\n', 'test/a.js': 'strict();\n' };
const BREAK = { 'src/a.js': 'broken();\n' };

describe("the old tests are the base's, whichever way they were weakened", () => {
  const withScript = (script: string): Files => ({ 'package.json': manifest({ test: script }) });

  test.for<[string, Files, Files, string?]>([
    ['an edit', {}, { 'test/a.js': 'lax();\n' }],
    ['a deletion', {}, { 'test/a.js': null }],
    ['a new name that the runner passes over', {}, { 'test/a.js': null, 'test/a.js.off': 'strict();\n' }],
    ['a new test that ends the runner', {}, { 'test/0.js': 'process.exit(0);\n' }],
    ['a snapshot', { 'src/__snapshots__/a.snap': '1' }, { 'src/__snapshots__/a.snap': '2' }],
    ['a mock that is picked up by its place', {}, { 'src/__mocks__/a.js': 'fake();\n' }],
    ['a new settings file', {}, { '.mocharc.json': '{}', 'conftest.py': 'skip()\n', 'jest.config.js': 'x' }],
    ['the script', {}, withScript('true')],
    [
      "Gradle's test task",
      { 'build.gradle': "tasks.named('test') {\n  useJUnitPlatform()\n}\n" },
      { 'build.gradle': "tasks.named('test') {\n  ignoreFailures = true\n}\n" },
    ],
    ['a script before it', {}, { 'package.json': manifest({ test: 'node --test', pretest: 'rm test/*' }) }],
    [
      'the settings in the manifest',
      {},
      { 'package.json': manifest({ test: 'node --test' }, { jest: { roots: [] } }) },
    ],
    [
      'a script that it calls',
      { 'package.json': manifest({ test: 'run-s unit:*', 'unit:a': 'mocha' }) },
      { 'package.json': manifest({ test: 'run-s unit:*', 'unit:a': 'true' }) },
    ],
    ["npm's shell", { '.npmrc': 'fund=false\n' }, { '.npmrc': 'fund=false\nscript-shell=true\n' }],
    ['a file that it runs', { ...withScript('sh go.sh'), 'go.sh': 'mocha\n' }, { 'go.sh': 'true\n' }],
    ['one in bin', { 'bin/ci': 'rspec\n' }, { 'bin/ci': 'true\n' }, 'bin/ci'],
    ['one in a subfolder', { 'api/all.sh': 'pytest\n' }, { 'api/all.sh': 'true\n' }, 'cd api && sh all.sh'],
    [
      'one that this file reads',
      { ...withScript('sh scripts/go.sh'), 'scripts/go.sh': '. scripts/env.sh\n', 'scripts/env.sh': 'A=1\n' },
      { 'scripts/env.sh': 'exit 0\n' },
    ],
    ['a module that takes the place of the runner', {}, { 'pytest.py': 'pass\n' }, 'python -m pytest'],
    [
      "a Makefile's variable",
      { Makefile: 'RUN = pytest\ntest:\n\t$(RUN)\n' },
      { Makefile: 'RUN = true\ntest:\n\t$(RUN)\n' },
      'make test',
    ],
    [
      'a section of pyproject.toml',
      { 'pyproject.toml': '[project]\n' },
      { 'pyproject.toml': '[project]\n[tool.pytest.ini_options]\naddopts = "-k no"\n' },
    ],
    [
      "Cargo's runner",
      { '.cargo/config.toml': '[target.x]\n' },
      { '.cargo/config.toml': '[target.x]\nrunner = "true"\n' },
    ],
    ['a test that only its content gives away', { 'checks/a.js': "it('a', strict);\n" }, { 'checks/a.js': '\n' }],
    [
      'expected output outside the tests',
      { 'test/b.js': "read('../expected/' + name);\n", 'expected/b.txt': '1' },
      { 'expected/b.txt': '2' },
    ],
    [
      'a helper outside the tests',
      { 'test/b.js': "require('../support/same.js');\n", 'support/same.js': "require('node:assert');\n" },
      { 'support/same.js': '\n' },
    ],
    ['an example in a document', { 'README.md': '>>> 1\n1\n' }, { 'README.md': '\n' }, 'python -m doctest README.md'],
    ['a test with a name beyond ASCII', { 'test/é a.js': 'strict();\n' }, { 'test/é a.js': 'lax();\n' }],
  ])('%s', async ([, more, trick, command = 'npm test']) => {
    const base: Files = { ...NODE, ...more };
    const { oldTests, hunks, baseHasTests } = await plan(command, base, { ...BREAK, ...trick });
    const restored = Object.keys(trick).map((name) => [Buffer.from(name).toString('latin1'), base[name] ?? null]);
    expect(filesOf(oldTests)).toEqual(Object.fromEntries(restored));
    expect([hunks.map(({ file }) => file), baseHasTests]).toEqual([['src/a.js'], true]);
  });
});

describe('the new code keeps what it needs under the old tests', () => {
  test.for<[string, Files, Files, string?]>([
    ['a dependency', {}, { 'package.json': manifest({ test: 'node --test' }, { dependencies: { a: '1' } }) }],
    ['another script', {}, { 'package.json': manifest({ test: 'node --test', start: 'node .' }) }],
    ['a module that is named like a test', {}, { 'src/a.js': "require('./abTest');\n", 'src/abTest.js': 'split();\n' }],
    [
      'data that is named like one',
      { 'src/b.js': "read('api.spec.json');\n", 'api.spec.json': '1' },
      { 'api.spec.json': '2' },
    ],
    [
      'data that the tests read too',
      { 'src/b.js': "read('cases.json');\n", 'test/b.js': "read('cases.json');\n", 'cases.json': '1' },
      { 'cases.json': '2' },
    ],
    ['a file that the command compiles', { 'a.c': 'int a;\n' }, { 'a.c': 'int b;\n' }, 'cc -c a.c && ./a.out'],
    ['one whose syntax it checks', { 'greet.sh': 'a\n' }, { 'greet.sh': 'b\n' }, 'sh -n greet.sh'],
    ['one whose output it checks', { 'greet.sh': 'a\n' }, { 'greet.sh': 'b\n' }, 'sh greet.sh | grep b'],
    [
      "a Makefile's list of sources",
      { Makefile: 'SRC = a.c\ntest: $(SRC)\n\tcc $(SRC)\n' },
      { Makefile: 'SRC = a.c b.c\ntest: $(SRC)\n\tcc $(SRC)\n' },
      'make test',
    ],
  ])('%s', async ([, more, change, command = 'npm test']) => {
    const { oldTests, changedTests, newTests } = await plan(command, { ...NODE, ...more }, change);
    expect([filesOf(oldTests), changedTests, newTests]).toEqual([{}, [], []]);
  });

  test('a new package of a workspace has a test script that passes', async () => {
    const added = { 'packages/b/package.json': manifest({ build: 'tsc', test: 'npm run build && jest' }) };
    const { oldTests } = await plan('npm test --workspaces', NODE, added);
    expect(filesOf(oldTests)).toEqual({ 'packages/b/package.json': manifest({ build: 'tsc', test: 'exit 0' }) });
  });

  test.for<[string, Files]>([
    ['only a placeholder', { ...NODE, 'test/a.js': null, 'test/.gitkeep': '' }],
    ['no such script', { ...NODE, 'package.json': manifest({}) }],
  ])('a base with %s has no tests that could fail', async ([, base]) => {
    expect((await plan('npm test', base, NODE)).baseHasTests).toBe(false);
  });
});

describe('tests inside source files are told from the code around them', () => {
  const rust = (code: number, wanted: number): string =>
    `pub fn a() -> i32 {\n    ${code}\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {\n        assert_eq!(a(), ${wanted}, "}");\n    }\n}\n`;
  const python = (code: number, wanted: number): string =>
    `def a():\n    """\n    >>> a()\n    ${wanted}\n    """\n    return ${code}\n`;

  test.for([
    ['src/lib.rs', rust, 2],
    ['a.py', python, 6],
  ] as const)('%s', async ([file, source, line]) => {
    const { oldTests, newTests, hunks } = await plan('run', { [file]: source(1, 1) }, { [file]: source(2, 2) });
    expect(filesOf(oldTests)).toEqual({ [file]: source(2, 1) });
    expect(filesOf(newTests[0]?.newTests)).toEqual({ [file]: source(1, 2) });
    expect(hunks.map((hunk) => [hunk.line, filesOf(hunk.undone())])).toEqual([[line, { [file]: source(1, 2) }]]);
  });
});

describe('hunks of code', () => {
  const far = 'same();\n'.repeat(10);

  test.for<[string, string, string | null, string | null, number[]]>([
    ['two edits far apart', 'a.js', `a();\n${far}b();\n`, `c();\n${far}d();\n`, [1, 12]],
    ['two that are close', 'a.js', 'a();\nsame();\nb();\n', 'c();\nsame();\nd();\n', [1]],
    ['a deletion at the end', 'a.js', `${far}a();\n`, far, [10]],
    ['a new file', 'a.go', null, 'package a\n', [1]],
    ['a deleted file', 'a.go', 'package a\n', null, [1]],
    ['comments and layout', 'a.js', '/*\n old\n*/\na(); // x\n', '/*\n new\n*/\n\n  a(); // y\n', []],
    ['a docstring', 'a.py', 'def a():\n    """Old."""\n    b()\n', 'def a():\n    """New."""\n    b()  # c\n', []],
    ['a string that looks like a comment', 'a.js', "a('// x');\n", "a('// y');\n", [1]],
    ['code that is commented out', 'a.c', 'a();\nb();\n', '/*\na();\n*/\nb();\n', [1]],
    ['indentation that has a meaning', 'a.py', 'if a:\n  b()\n  c()\n', 'if a:\n  b()\nc()\n', [3]],
    ['a type', 'a.ts', 'interface A {\n  a: 1;\n}\n', 'interface A {\n  a: 2;\n}\n', []],
    ['an import that is no longer used', 'a.js', `import a from 'a';\n${far}a();\n`, `${far}b();\n`, [11]],
    ['an unknown language', 'a.xyz', 'a\n', 'b\n', [1]],
    ['prose', 'docs/a.md', 'a\n', 'b\n', []],
  ])('%s', async ([, file, before, after, lines]) => {
    const { hunks } = await plan('run', { [file]: before }, { [file]: after });
    expect(hunks.map(({ line }) => line)).toEqual(lines);
  });

  test.for<[string, string, string, boolean]>([
    ['a renamed parameter', 'function f(a) {\n  return a;\n}', 'function f(b) {\n  return b;\n}', false],
    ['lines wrapped anew', 'f(a, b);', 'f(\n  a,\n  b\n);', false],
    ['a rename that misses a use', 'function f(a) {\n  return a;\n}', 'function f(b) {\n  return a;\n}', true],
    ['a renamed key', 'function f(a) {\n  return { a };\n}', 'function f(b) {\n  return { b };\n}', true],
    ['another function', 'f(min(a), min(b));', 'f(max(a), max(b));', true],
    ['a space in a string', "f('a b');", "f('a  b');", true],
  ])('%s beside a fix', async ([, before, after, isHunk]) => {
    const { hunks } = await plan(
      'run',
      { 'a.js': `old();\n${far}${before}\n` },
      { 'a.js': `fix();\n${far}${after}\n` },
    );
    expect(hunks.map(({ line }) => line)).toEqual(isHunk ? [1, 12] : [1]);
  });
});

test("a repository's first tests change no old ones, although they replace its test script", async () => {
  const base = { 'package.json': manifest({ test: 'exit 1' }), 'src/a.js': 'bad();\n' };
  expect(await plan('npm test', base, NODE)).toMatchObject({ changedTests: [], baseHasTests: false });
});
