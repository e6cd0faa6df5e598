import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../../../../test/executor/rig.ts';
import { satisfies } from './installed-versions.ts';
import { withPinnedTools } from './pinned-tools.ts';

test.each([
  [
    'v20.11.1',
    ['20', 'v20.11', '20.x', '^20.2', '>=18', 'lts/iron', 'lts/*'],
    ['2', '20.1', '~20.2', '^20.12', 'lts/jod'],
  ],
  ['cpython-3.12.4-linux-x86_64-gnu', ['3.12', 'cpython@3.12'], ['3.1', 'pypy3.12', '3.12t']],
  ['temurin-21.0.2+13', ['temurin-21'], ['zulu-21', 'temurin-17']],
  ['shop-env', ['shop-env'], ['3', 'latest']],
])('%s is what %j name, and not %j', (version, fitting, others) => {
  expect([...fitting, ...others].filter((pin) => satisfies(version, pin))).toEqual(fitting);
});

test.each([
  [{ '.node-version': 'v18\r\n' }, '.local/share/fnm/node-versions/v18.2.0/installation/bin/node'],
  [{ 'package.json': '{"volta":{"node":"18.2.0"}}' }, '.volta/tools/image/node/18.2.0/bin/node'],
  [{ '.tool-versions': 'golang 1.30 1.22.1' }, '.asdf/installs/golang/1.22.1/go/bin/go'],
  [{ 'mise.toml': '[tools]\nnode = { version = "18" }' }, '.local/share/mise/installs/node/18.2.0/bin/node'],
  [{ '.python-version': '3.9', 'shop/.python-version': '3.11' }, '.pyenv/versions/3.11.9/bin/python3'],
  [{ '.python-version': '3.11' }, '.local/share/uv/python/cpython-3.11.9-linux-x86_64-gnu/bin/python3'],
])('%j puts ~/%s first, unless the settings give a PATH', (files, program) => {
  const home = mkdtempSync(join(tmpdir(), 'pins-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, { [program]: '#!/bin/sh\n' });
  writeFiles(join(home, 'repo'), files);
  const pathWith = (env) =>
    withPinnedTools(join(home, 'repo'), { folder: 'shop', env }, { HOME: home, PATH: '/bin' }).PATH;
  expect([pathWith({}), pathWith({ PATH: '/bin' })]).toEqual([`${join(home, program, '..')}:/bin`, '/bin']);
});
