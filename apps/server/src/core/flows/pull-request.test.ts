import { expect, test } from 'vitest';
import {
  APPROVAL,
  act,
  finish,
  PASSED,
  reconfigure,
  trail,
  WORLD,
  WRITTEN,
  whileImplementing,
} from '../../../../../test/support/decisions.ts';
import { decide } from '../decision/decide.ts';
import { statusOf, wakeTime } from '../model/status.ts';
import { viewOf } from '../views/run.ts';

const HOUR = 3_600_000;
const SCANNED = { kind: 'scan', durationMs: 1, findings: [] };
const FAILED = { ...PASSED, status: 'failed', checks: [{ command: 'test', status: 'failed', output: 'Expected 2' }] };
const pull = (more = {}) => ({
  number: 1,
  url: 'pull',
  state: 'open',
  head: 'work',
  ci: 'passed',
  ciOutput: '',
  changeRequests: [],
  ...more,
});
const answer = (more = {}, failure = null) => ({ kind: 'forge', durationMs: 1, pullRequest: pull(more), failure });
const poll = (run, more = {}) => decide(run, { type: 'note_pull_request', report: pull(more) }, WORLD).run;
const through = (run, ...results) => results.reduce((soFar, result) => finish(soFar, result), run);
const liveOrder = (run) => run.steps.find(({ result }) => result === null)?.order;

function whilePublishing() {
  const run = reconfigure(whileImplementing(), { deliver: 'pull_request', mergeUnattended: ['unverified'] });
  return through({ ...run, baseRef: 'main' }, WRITTEN, PASSED, APPROVAL, SCANNED, PASSED);
}

const whileMerging = () =>
  finish(act(finish(whilePublishing(), answer()), { action: 'merge', head: 'work' }), answer());

test('an outage is waited out with ever longer pauses, and asked about only after a day', () => {
  const down = { kind: 'forge', durationMs: 1, pullRequest: null, failure: 'It answered 503.', transient: true };
  let [run, now] = [finish(whilePublishing(), down), 0];
  const pauses = [];
  while (statusOf(run).state === 'waiting') {
    pauses.push(wakeTime(run) - now);
    now = wakeTime(run);
    run = finish(decide(run, { type: 'offer_slot' }, { ...WORLD, now }).run, down, { ...WORLD, now });
  }
  expect([pauses[0], pauses.at(-1), Math.floor(now / HOUR)]).toEqual([2000, 300_000, 24]);
  expect(statusOf(run)).toMatchObject({ reason: 'delivery_failed', detail: expect.stringContaining('503') });
});

test('checks that never start become a question, which their arrival or a waiver settles', () => {
  const missing = (overdue) => ({ ci: 'pending', missingChecks: { names: ['jenkins'], overdue } });
  const waiting = finish(whilePublishing(), answer(missing(false)));
  expect(statusOf(waiting)).toMatchObject({ reason: 'forge_checks', detail: expect.stringContaining('jenkins') });
  const asking = poll(waiting, missing(true));
  expect(viewOf(asking).waysOn[0].action).toBe('clear');
  expect(statusOf(poll(asking)).state).toBe('ready');
  const waived = act(asking, { action: 'clear', head: 'work', reason: 'Jenkins is gone', checksOnly: true });
  expect(statusOf(waived).state).toBe('ready');
});

test('a merge waits for unmet rules, and asks about any other refusal', () => {
  const blocked = finish(whileMerging(), answer({ mergeState: 'blocked' }, 'A review is required.'));
  expect(statusOf(blocked)).toMatchObject({
    state: 'waiting',
    detail: expect.stringContaining('A review is required.'),
  });
  expect(liveOrder(finish(poll(blocked), answer()))).toMatchObject({ action: 'merge' });
  expect(statusOf(finish(whileMerging(), answer({}, 'You may not merge.'))).reason).toBe('delivery_failed');
});

test("a run waits in GitHub's merge queue, and asks if the queue drops it", () => {
  const queued = finish(whileMerging(), answer({ mergeState: 'queued' }));
  expect(statusOf(queued).state).toBe('waiting');
  expect(statusOf(poll(queued, { state: 'merged' })).state).toBe('merged');
  expect(statusOf(poll(queued)).reason).toBe('delivery_failed');
  expect(liveOrder(finish(act(poll(queued), { action: 'resume' }), answer()))).toMatchObject({ action: 'merge' });
});

test('a merge that meets a conflict goes on once the resolution is checked, reviewed and pushed', () => {
  const conflict = { mergeState: 'conflicting', conflictsWith: 'tip' };
  const run = through(
    whileMerging(),
    answer(conflict, 'It is not mergeable.'),
    answer(conflict),
    { kind: 'sync', durationMs: 1, head: 'work', conflicts: ['totals.js'] },
    { ...WRITTEN, commit: { ...WRITTEN.commit, head: 'resolved' } },
    ...[PASSED, APPROVAL, SCANNED, PASSED, answer({ head: 'resolved' })],
  );
  expect(trail(run).slice(-8).join()).toBe('sync,resolve_conflict,verify,review,scan,pre_push,forge,forge');
  expect([run.base, liveOrder(run).action]).toEqual(['tip', 'merge']);
});

test('a merge that meets a conflict waits for an earlier one on the same files, and then reads the base anew', () => {
  const conflict = { number: 2, mergeState: 'conflicting', conflictsWith: 'tip' };
  const beside = (earlier) => ({ ...WORLD, openPullRequests: () => [{ ...earlier, id: 'earlier' }] });
  const waiting = finish(whileMerging(), answer(conflict, 'It is not mergeable.'), beside(whileMerging()));
  expect(statusOf(waiting)).toMatchObject({ state: 'waiting', detail: expect.stringContaining('pull request #1') });
  const unrequested = finish(whilePublishing(), answer());
  const reading = decide(waiting, { type: 'look_again' }, beside(unrequested)).run;
  const resolving = finish(reading, answer({ ...conflict, conflictsWith: 'later' }));
  expect(liveOrder(resolving)).toMatchObject({ kind: 'sync', commit: 'later' });
});

test('a merge that GitHub may still finish cannot be taken back until its outcome is known', () => {
  const down = { kind: 'forge', durationMs: 1, pullRequest: null, failure: 'No answer.', transient: true };
  const reject = (run) => statusOf(act(run, { action: 'reject', reason: 'Not wanted' })).state;
  const nextTry = (run, result, now = wakeTime(run)) => {
    const world = { ...WORLD, now };
    const woken = decide(run, { type: 'offer_slot' }, world).run;
    if (liveOrder(woken).action === 'merge') return finish(woken, result, world);
    expect(() => reject(woken)).toThrow('cannot be called back');
    return finish(finish(woken, answer(), world), result, world);
  };
  expect(reject(finish(whileMerging(), down))).toBe('rejected');

  const unsettled = finish(whileMerging(), { ...down, unsettled: true });
  for (const run of [unsettled, poll(unsettled), nextTry(unsettled, down)]) {
    expect(() => reject(run)).toThrow('cannot be called back');
    expect(() => act(run, { action: 'stop' })).toThrow('cannot be called back');
  }
  expect(statusOf(poll(unsettled, { state: 'merged' })).state).toBe('merged');
  expect(reject(nextTry(unsettled, answer({ mergeState: 'blocked' }, 'A review is required.')))).toBe('rejected');
  expect(statusOf(act(nextTry(unsettled, down, 25 * HOUR), { action: 'resume' })).state).toBe('running');
});

test.each([{ checksOnly: true }, { despiteChecks: true }])(
  'clearing its own checks with %o leaves CI to run',
  (how) => {
    const clear = (run) => act(run, { action: 'clear', head: 'work', reason: 'Known to fail', ...how });
    const settings = { deliver: 'pull_request', fixAttempts: 0 };
    let run = finish({ ...reconfigure(whileImplementing(), settings), baseRef: 'main' }, WRITTEN);
    while (liveOrder(run)?.kind === 'verify') run = finish(run, FAILED);
    expect(statusOf(run).reason).toBe('checks_failing');
    // As after someone else's push, GitHub may be at work on the head already.
    for (const ci of ['pending', 'failed']) expect(clear(poll(run, { ci })).forge.ciWaivedAt).toBeNull();

    run = through(clear(run), ...('checksOnly' in how ? [APPROVAL] : []), SCANNED, PASSED, answer({ ci: 'pending' }));
    expect(statusOf(run).reason).toBe('forge_checks');
    const failing = poll(run, { ci: 'failed' });
    expect(statusOf(failing).reason).toBe('checks_failing');
    expect(statusOf(clear(failing)).state).toBe('ready');
  },
);
