import { expect, test } from 'vitest';
import { APPROVAL, act, finish, reconfigure, WORLD, whileReviewing } from '../../../../../test/support/decisions.ts';
import { decide } from '../decision/decide.ts';
import { isActive } from '../model/status.ts';
import { viewOf } from '../views/run.ts';

const aborted = (exit) => ({ kind: 'aborted', durationMs: 1, exit, message: 'It is checked out.' });
const RELEASED = { kind: 'release', durationMs: 1, head: 'work' };
const ready = () => finish({ ...whileReviewing(), baseRef: 'main' }, APPROVAL);
const stopped = (run) => finish(act(run, { action: 'stop' }), aborted('stopped'));
const found = (run, head = 'work') =>
  decide(run, { type: 'note_found_on_base', found: { head, commit: 'landed', remoteBranch: null } }, WORLD).run;
const cleanUp = (run, isBranchNeeded = false) => decide(run, { type: 'clean_up', isBranchNeeded }, WORLD).run;

test('a head that is found on the base is merged, and claims no approval that it lacks', () => {
  expect(viewOf(found(ready()))).toMatchObject({ state: 'merged', basis: 'approved', landedAs: 'landed' });
  expect(viewOf(found(stopped(whileReviewing())))).toMatchObject({
    state: 'merged',
    basis: null,
    detail: expect.stringContaining('had not passed'),
  });
});

test('a run is not ended by an earlier head, while it works, or while it owes a revision', () => {
  const revising = stopped(act(ready(), { action: 'revise', message: 'More' }));
  const states = [found(ready(), 'earlier'), found(whileReviewing()), found(revising)].map((run) => viewOf(run).state);
  expect(states).toEqual(['ready', 'running', 'stopped']);
});

test('a clean-up outlasts a lost runner and waits for the branch, but gives up at a refusal', () => {
  expect(cleanUp(found(ready())).steps).toHaveLength(ready().steps.length);
  const merged = found(reconfigure(ready(), { merge: { deleteBranch: true } }));
  const freed = finish(cleanUp(finish(cleanUp(merged, true), aborted('lost')), true), RELEASED);
  expect([isActive(freed), cleanUp(freed, true).steps]).toEqual([true, freed.steps]);
  expect(viewOf(finish(cleanUp(freed), RELEASED)).branchDeleted).toBe(true);
  const kept = finish(cleanUp(freed), aborted('crashed'));
  expect([isActive(kept), kept.warnings]).toEqual([false, ['The branch is kept. It is checked out.']]);
});

test("a later commit on a merged run's branch never becomes its head, by which the branch would be deleted", () => {
  const merged = found(reconfigure(ready(), { merge: { deleteBranch: true } }));
  const releases = [cleanUp(merged), act(merged, { action: 'archive' })];
  const heads = releases.map((run) => cleanUp(finish(run, { ...RELEASED, head: 'theirs' })).steps.at(-1).head);
  expect(heads).toEqual(['work', 'work']);
});
