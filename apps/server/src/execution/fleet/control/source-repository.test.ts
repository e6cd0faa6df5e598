import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Repository } from '../../../../../../test/support/repository.ts';
import { SourceRepository } from './source-repository.ts';

test("a worker is told the address from which submodules' relative ones start, without its password", async () => {
  const path = mkdtempSync(join(tmpdir(), 'source-repository-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: path, GIT_CONFIG_NOSYSTEM: '1' };
  new Repository(path, env).git('remote', 'add', 'origin', 'https://me:made-up@example.invalid/app.git');
  const { config } = await new SourceRepository(path, env).gitSetup();
  expect(config).toEqual([['remote.origin.url', 'https://example.invalid/app.git']]);
});
