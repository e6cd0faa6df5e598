import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { answerTo } from './permissions.ts';

const worktree = mkdtempSync(join(tmpdir(), 'worktree-'));
symlinkSync(tmpdir(), join(worktree, 'outside'));
symlinkSync(join(tmpdir(), 'not-there-yet'), join(worktree, 'dangling'));
afterAll(() => rmSync(worktree, { recursive: true }));

const behavior = (file_path, more = {}) =>
  answerTo({ tool_name: 'Write', input: { file_path }, ...more }, worktree).behavior;

test.each(['.npmrc', '.husky/pre-commit', join(worktree, '.vscode/settings.json')])('%s may be edited', (path) => {
  expect(behavior(path)).toBe('allow');
});

test.each([
  '../.npmrc',
  '/etc/hosts',
  '~/.bashrc',
  '.git',
  'vendor/.git/config',
  'outside/.npmrc',
  'dangling',
  undefined,
])('%s may not', (path) => expect(behavior(path)).toBe('deny'));

test("other tools, and what the user's own rules ask about, are refused", () => {
  expect(behavior('.npmrc', { tool_name: 'WebFetch' })).toBe('deny');
  expect(behavior('.npmrc', { decision_reason_type: 'rule' })).toBe('deny');
});
