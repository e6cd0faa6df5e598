import { expect, test } from 'vitest';
import { act, committed, ended, finish, PASSED, whileImplementing } from '../../../../../test/support/decisions.ts';
import { statusOf } from '../model/status.ts';

const STOPPED = { kind: 'aborted', durationMs: 1, exit: 'stopped', message: '' };
const failed = (command: string) => ({
  ...PASSED,
  status: 'failed',
  checks: [{ command, status: 'failed', output: '' }],
});
const clear = (run) => act(run, { action: 'clear', head: 'work', reason: 'Fine', despiteChecks: true });

test('no clearance waives conflict markers, whether or not they have been looked for', () => {
  const commit = { ...committed('committed', 'work'), broughtCommits: true };
  const checking = finish(whileImplementing(), ended({ answer: 'Done.', commit }));
  const cleared = clear(finish(act(checking, { action: 'stop' }), STOPPED));
  expect(cleared.steps.at(-1)).toMatchObject({ order: { kind: 'verify' }, result: null });
  expect(finish(cleared, failed('conflicts')).steps.at(-1).order.role).toBe('fix');
  expect(finish(cleared, failed('npm test')).steps.at(-1).order.role).toBeUndefined();

  const stuck = finish({ ...checking, settings: { ...checking.settings, fixAttempts: 0 } }, failed('conflicts'));
  expect(statusOf(stuck).reason).toBe('checks_failing');
  expect(() => clear(stuck)).toThrow('conflict markers');
});
