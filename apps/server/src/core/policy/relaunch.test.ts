import { expect, test } from 'vitest';
import { finish, PASSED, trail, WORLD, WRITTEN, whileImplementing } from '../../../../../test/support/decisions.ts';
import { decide } from '../decision/decide.ts';
import { statusOf, wakeTime } from '../model/status.ts';

const failed = (message) => ({ kind: 'aborted', durationMs: 0, exit: 'crashed', message });
const wake = (run) => decide(run, { type: 'offer_slot' }, { ...WORLD, now: wakeTime(run) }).run;
const whileChecking = () => finish(whileImplementing(), WRITTEN);

test.each([
  'spawn git EAGAIN',
  "EMFILE: too many open files, open 'brief.md'",
  'bwrap: execvp /usr/bin/agent: Text file busy',
  "fatal: Unable to create '/repo/.git/index.lock': File exists.",
  'The runner process did not start. Its log is runner.log.',
])('a step that met "%s" is tried again, and the run goes on', (message) => {
  const written = finish(wake(finish(whileImplementing(), failed(message))), WRITTEN);
  const checked = finish(wake(finish(written, failed(message))), PASSED);
  expect(trail(checked)).toEqual(['implement', 'implement', 'verify', 'verify', 'review']);
});

test.each([whileImplementing, whileChecking])(
  'trouble that stays is asked about, after ever longer pauses',
  (start) => {
    let [run, now] = [finish(start(), failed('spawn EAGAIN')), 0];
    const pauses = [];
    while (statusOf(run).state === 'running') {
      pauses.push((wakeTime(run) - now) / 1000);
      now = wakeTime(run);
      run = finish(wake(run), failed('spawn EAGAIN'), { ...WORLD, now });
    }
    expect(pauses).toEqual([2, 4, 10, 30, 60, 120]);
    expect(statusOf(run)).toMatchObject({ reason: 'internal_error', detail: expect.stringContaining('EAGAIN') });
  },
);

test.each([whileImplementing, whileChecking])('a full disk is asked about at once', (start) => {
  expect(statusOf(finish(start(), failed('The disk is full. (ENOSPC)'))).reason).toBe('internal_error');
});
