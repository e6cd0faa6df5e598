import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { RESTING_STATES, Run } from '@countersign/shared';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { test, type World } from '../support/index.ts';
import { DILIGENT, FORMATS, filesOf, PLACEHOLDER } from './frozen.ts';

type Frozen = Pick<Run, 'id' | 'title' | 'mode' | 'state' | 'reason' | 'head' | 'archived'> & {
  usd: number | null;
  calls: number;
  reviews: number;
};

/** Gives the world the frozen database and branches, but no worktree or step folder, as after a restore. */
function thaw(world: World, format: string): Frozen[] {
  const files = filesOf(format);
  world.repo.git('fetch', '--quiet', '--update-head-ok', files.repository, '+refs/heads/*:refs/heads/*');
  world.repo.git('reset', '--quiet', '--hard');
  world.configure({ concurrency: 32 });
  const sql = gunzipSync(readFileSync(files.database)).toString().replaceAll(PLACEHOLDER, world.folder);
  new Sqlite(join(world.home, 'countersign.db')).exec(`BEGIN; ${sql} COMMIT;`).close();
  return JSON.parse(readFileSync(files.runs, 'utf8'));
}

async function finish(world: World, { id, title, mode, state, reason, head, archived, ...was }: Frozen) {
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
  if (state === 'rejected') return;

  if (state === 'stopped' || state === 'paused') await run.act('resume');
  if (reason === 'approval_required') await run.act('clear', { head, reason: 'It is sound.' });
  const end = await run.until(`the end of "${title}"`, (now) => now.state === 'ready' || now.state === 'merged');
  expect(world.repo.git('merge-base', head, end.head), title).toBe(head);
}

test.for(readdirSync(FORMATS))('every run stored in the format %s is shown and finished', async (format, { world }) => {
  const runs = thaw(world, format);
  world.script = DILIGENT;
  await world.server.start();
  await Promise.all(runs.map((run) => finish(world, run)));
});
