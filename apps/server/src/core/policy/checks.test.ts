import { expect, test } from 'vitest';
import { act, finish, PASSED, trail, WRITTEN, whileImplementing } from '../../../../../test/support/decisions.ts';
import { statusOf } from '../model/status.ts';
import { cureForMissingPackage } from './checks.ts';

const failed = (command: string) => ({
  ...PASSED,
  status: 'failed',
  checks: [{ command, status: 'failed', output: '' }],
  outsidePath: 'lib/a.ts',
});

test('no fix is paid for a check of the top that fails on the base too, until the operator says so', () => {
  const checkedFolder = { path: 'web', topCommands: ['make all'] };
  const checking = finish({ ...whileImplementing(), checkedFolder }, WRITTEN);
  expect(trail(finish(checking, failed('make web')))).toEqual(['implement', 'verify', 'fix']);

  const onBase = finish(checking, failed('make all'));
  expect(trail(finish(onBase, PASSED))).toEqual(['implement', 'verify', 'base_check', 'fix']);
  const asking = finish(onBase, failed('make all'));
  expect(statusOf(asking)).toMatchObject({ reason: 'base_failing', detail: expect.stringContaining('leaves web') });
  expect(trail(act(asking, { action: 'resume' })).at(-1)).toBe('fix');
});

test.each([
  ['python3 -m pytest', "E   ModuleNotFoundError: No module named 'freezegun'", true],
  ['cd api && python3 -m pytest', '/usr/bin/python3: No module named pytest', true],
  ['uv run python manage.py test', "ModuleNotFoundError: No module named 'django'", false],
  ['python3 -m pytest', '1 failed', false],
])('%s, saying "%s", is told how to install packages: %s', (command, output, isTold) => {
  expect(cureForMissingPackage({ command, output }).includes('lock file')).toBe(isTold);
});
