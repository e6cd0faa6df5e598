import { latch, until } from '../support/until.ts';
import type { World } from '../support/world.ts';
import { DILIGENT, FINDING, TITLES } from './frozen.ts';

export const ONE_LENS = { policy: 'diff_only' } as const;

/** Starts a writer and a rejecting reviewer, each in a run of its own. They answer once `finish` is called. */
export async function startFinishingCalls(world: World) {
  const { opened, open: finish } = latch();
  const settings = { review: ONE_LENS };
  const writer = await world.submit(
    { title: TITLES.finishedWriter, settings },
    { implement: (call) => opened.then(() => DILIGENT.implement?.(call)) },
  );
  const reviewer = await world.submit(
    { title: TITLES.finishedReviewer, settings },
    { review: (call) => opened.then(() => call.spend({ costUsd: 0.5 })).then(() => call.objection(FINDING)) },
  );
  await until('both calls', () => writer.calls('implement').length > 0 && reviewer.calls('review').length > 0);
  return { runIds: [writer.id, reviewer.id], finish };
}
