import { RESTING_STATES, Run } from '@countersign/shared';
import { expect } from 'vitest';
import { fields, type World } from '../support/index.ts';
import { BATCH, FINDING, type FrozenRun, LESSON, recordOf, TITLES } from './frozen.ts';
import { titled } from './thaw.ts';

/** Checks that the run shows all that it showed when it was frozen, and brings it to its end. */
export async function finish(world: World, frozen: FrozenRun, repo = world.repo) {
  const { id, title, mode, state, reason, head, archived, record, ...was } = frozen;
  const run = world.run(id);
  const shown = Run.parse(await run.get());
  expect(shown).toMatchObject({
    title,
    mode,
    archived,
    ...(RESTING_STATES.includes(state) && { state, reason, head }),
  });
  expect(shown.steps.length, title).toBeGreaterThanOrEqual(was.calls);
  expect(shown.reviews.length, title).toBeGreaterThanOrEqual(was.reviews);
  expect(shown.usage.usd ?? 0, title).toBeGreaterThanOrEqual(was.usd ?? 0);
  expect(await run.events('state_change'), title).not.toEqual([]);
  if (record && RESTING_STATES.includes(state)) expect(recordOf(shown), title).toEqual(record);
  if (state === 'rejected') return;

  if (record?.takenOverBy) await run.act('hand-back');
  else if (state === 'stopped' || state === 'paused') await run.act('resume');
  if (reason === 'approval_required') await run.act('clear', { head, reason: 'It is sound.' });
  const end = await run.until(`the end of "${title}"`, (now) => now.state === 'ready' || now.state === 'merged');
  expect(repo.git('merge-base', head, end.head), title).toBe(head);
}

/** Of the two runs whose calls ended while the server was down, once they are ready. */
export async function expectResultsTakenOnce(world: World, runs: FrozenRun[]) {
  const writing = world.run(titled(runs, TITLES.finishedWriter).id);
  const written = await writing.get();
  expect(writing.trail()).toEqual(['review senior']);
  expect(fields(written.steps, 'role', 'exit')).toEqual(['implement completed', 'review completed']);
  expect([written.usage.usd, world.repo.changed(written.base, written.head).length]).toEqual([0.25, 1]);

  const { id, head: rejectedHead } = titled(runs, TITLES.finishedReviewer);
  const reviewing = world.run(id);
  const reviewed = await reviewing.get();
  expect(reviewing.trail()).toEqual(['rework junior', 'review senior']);
  expect(fields(reviewed.reviews, 'head', 'verdict')).toEqual([
    `${rejectedHead} changes_required`,
    `${reviewed.head} approve`,
  ]);
  expect(reviewed.head).not.toBe(rejectedHead);
  expect(reviewed.findings).toMatchObject([FINDING]);
  // The writer, the rejecting reviewer and the rework.
  expect(reviewed.usage.usd).toBe(0.25 + 0.5 + 0.25);
}

/** What belongs to no single run. */
export async function expectSharedFacts(world: World) {
  const { batches, lessons } = world.admin.trpc;
  expect((await batches.list.query()).batches).toMatchObject([BATCH]);
  expect((await lessons.list.query({ repo: world.repo.path })).lessons).toMatchObject([
    { text: LESSON, status: 'accepted', use: 'given' },
  ]);
}
