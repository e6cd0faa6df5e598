import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Repository } from '../../../../../test/support/repository.ts';
import { repositories } from '../../workspace/history/git-repositories.ts';
import { changesCheckScript, findCheckScripts } from './check-scripts.ts';

const SCRIPTS = { lint: 'npm run style', style: 'node tools/style.js src/a.js', test: 'mocha', start: 'node .' };
const manifest = (scripts = {}) => JSON.stringify({ description: 'A • B', scripts: { ...SCRIPTS, ...scripts } });
const makefile = (types = 'mypy .', docs = 'sphinx') => `types:\n\t${types}\n\ndocs:\n\t${docs}\n`;
const BASE = {
  'package.json': manifest(),
  Makefile: makefile(),
  'tools/style.js': 'style();\n',
  'tools/release.js': 'release();\n',
  'src/a.js': 'a();\n',
};

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'check-scripts-')));
afterAll(() => rmSync(dir, { recursive: true }));
const repo = new Repository(join(dir, 'clone'), { PATH: process.env.PATH, HOME: dir });
const base = await repositories.filesAt(repo.path, repo.commit(BASE));
const scripts = () => findCheckScripts(['npm run lint', 'make types'], base);

test.for<[string, string, boolean]>([
  ['package.json', manifest({ style: 'true' }), true],
  ['package.json', manifest({ prelint: 'rm -r src' }), true],
  ['package.json', manifest({ test: 'mocha --bail', start: 'node src', docs: 'typedoc' }), false],
  ['Makefile', makefile('-mypy .'), true],
  ['Makefile', makefile('mypy .', 'mkdocs'), false],
  ['tools/style.js', '', true],
  ['tools/release.js', '', false],
  ['src/a.js', '', false],
])('%s as %j changes a script of the checks: %s', async ([path, text, expected]) =>
  expect(await changesCheckScript(path, scripts, async () => [BASE[path], text])).toBe(expected),
);
