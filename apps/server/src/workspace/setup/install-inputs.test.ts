import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Repository } from '../../../../../test/support/repository.ts';
import { Worktree } from '../worktree.ts';
import { splitSetup } from './install-commands.ts';
import { installInputs } from './install-inputs.ts';

const [NPM, PNPM, UV, BUNDLE] = ['npm ci', 'pnpm install --frozen-lockfile', 'uv sync --frozen', 'bundle install'];
const root = (manifest: object) => ({ 'package.json': JSON.stringify(manifest) });
const member = { 'lib/package.json': JSON.stringify({ scripts: { postinstall: 'node build.js' } }) };
const local = root({ dependencies: { lib: 'file:lib' } });
const project = (text: string) => ({ 'pyproject.toml': `[project]\nreadme = "README.md"\n${text}` });

async function installsAgain(command: string, files: Record<string, string>, change = { 'lib/code': 'changed' }) {
  const path = mkdtempSync(join(tmpdir(), 'install-inputs-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: path, GIT_CONFIG_NOSYSTEM: '1' };
  const repo = new Repository(path, env, files);
  const gitDir = join(path, '.git');
  const location = { repo: path, commonDir: gitDir, path, branch: 'main', env, confinement: null };
  const worktree = new Worktree({ ...location, notesFile: join(gitDir, 'notes') }, gitDir);
  const inputs = async () => JSON.stringify(await installInputs(worktree, 'HEAD', splitSetup([command]).tools));
  const before = await inputs();
  repo.commit(change);
  return before !== (await inputs());
}

test.for([
  [NPM, root({ scripts: { prepare: 'is-ci || husky', postinstall: 'patch-package', build: 'tsc' } })],
  [NPM, root({ scripts: { prepare: 'npm run hooks', hooks: 'cd .. && husky web/.husky' } })],
  [NPM, { ...root({}), ...member }],
  [NPM, local],
  [UV, project('[tool.uv.sources]\nlib = { path = "lib", editable = true }')],
  [BUNDLE, { 'a.gemspec': 'require_relative "lib/a/version"', Gemfile: 'gem "b", require: false' }],
] as const)('%s is not run again for a changed source file beside %j', async ([command, files]) => {
  expect(await installsAgain(command, files)).toBe(false);
});

test.for([
  [NPM, root({ scripts: { preinstall: 'husky && node check.js' } })],
  [NPM, root({ scripts: { prepare: 'npm run a', a: 'echo $(cat lib/code)' } })],
  [NPM, { ...root({ workspaces: ['lib'] }), ...member }],
  [NPM, { ...local, '.npmrc': 'install-links=true' }],
  [PNPM, local],
  [PNPM, root({ dependenciesMeta: { lib: { injected: true } } })],
  [UV, { 'setup.py': '' }],
  [UV, project('dynamic = ["dependencies"]')],
  [UV, project('[tool.uv.sources]\nlib = { path = "lib" }')],
  [UV, project('[build-system]\nbuild-backend = "maturin"')],
  [BUNDLE, { Gemfile: 'eval_gemfile "lib/code"' }],
] as const)('%s is run again for a changed source file beside %j', async ([command, files]) => {
  expect(await installsAgain(command, files)).toBe(true);
});

test('a Python install follows which top packages exist, but not their text', async () => {
  const files = { ...project(''), 'src/a/__init__.py': '' };
  expect(await installsAgain(UV, files, { 'src/a/__init__.py': 'changed' })).toBe(false);
  expect(await installsAgain(UV, files, { 'src/b/__init__.py': '' })).toBe(true);
});
