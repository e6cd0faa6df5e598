import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePort } from '../fleet/temporal.ts';
import { type Project, test } from '../support/github/index.ts';
import { fields, type World } from '../support/index.ts';
import { expectResultsTakenOnce, expectSharedFacts, finish } from './expectations.ts';
import { DILIGENT, FORMATS, type FrozenRun, filesIn, fleetFolderOf, formatsWith, TITLES } from './frozen.ts';
import { replayWorkerRequests, thaw, thawGitHub, titled } from './thaw.ts';

async function expectPullRequestsFollowed(world: World, project: Project, runs: FrozenRun[]) {
  const [ready, checked, reworked] = [TITLES.pullRequestReady, TITLES.pullRequestChecks, TITLES.pullRequestRework].map(
    (title) => world.run(titled(runs, title).id),
  );
  // The review that asked for changes is still on the pull request, and is not acted on a second time.
  expect([ready.trail(), checked.trail(), reworked.trail()]).toEqual([[], [], ['rework junior', 'review senior']]);
  const { branch, head: reworkedHead } = await reworked.get();
  expect([project.tip(branch), project.standing(reworkedHead)]).toEqual([reworkedHead, 'success']);

  const { head } = await ready.get();
  await ready.act('merge', { head });
  await ready.reach('merged');
  expect(fields(project.pulls, 'state')).toEqual(['open', 'merged', 'open']);
  expect(project.pulls[1].merge?.sha).toBe(head);

  project.pulls[2].state = 'merged';
  await checked.reach('merged');
}

test.for(readdirSync(FORMATS))(
  'every run stored in the format %s is shown and finished',
  async (format, { world, github }) => {
    const folder = join(FORMATS, format);
    const runs = thaw(world, folder);
    const project = existsSync(filesIn(folder).github) ? thawGitHub(world, github, folder) : null;
    world.script = DILIGENT;
    await world.start({ concurrency: 32, ...github.settings({ poll: '500ms' }) });
    const repoOf = ({ title }: FrozenRun) => (project && title.startsWith('pull request') ? project.clone : world.repo);
    await Promise.all(runs.map((run) => finish(world, run, repoOf(run))));
    if (runs.some(({ record }) => record)) await expectSharedFacts(world);
    if (!project) return;

    // The results are still in their folders, and a second start must not take them again.
    await world.server.restart();
    await expectResultsTakenOnce(world, runs);
    await expectPullRequestsFollowed(world, project, runs);
  },
);

// Temporal is down throughout, which holds up no live step. test/fleet goes on from the same data with real workers.
test.for(formatsWith(fleetFolderOf))(
  'a fleet stored in the format %s keeps its workers, and takes the results of their steps',
  async (format, { world }) => {
    const runs = thaw(world, fleetFolderOf(format));
    await world.start({ fleet: { address: `127.0.0.1:${await freePort()}`, lostAfter: '10m' } });
    // The second start has only the database to go by.
    expect(existsSync(join(world.home, 'fleet'))).toBe(false);
    await world.server.restart();
    const { workers } = await world.admin.trpc.workers.list.query();
    expect(fields(workers, 'name', 'draining')).toEqual(['busy false', 'drained true']);
    const live = [TITLES.conflict, TITLES.finishedWriter, TITLES.finishedReviewer].map((title) => titled(runs, title));
    expect(fields(workers[0].steps, 'runId').sort()).toEqual(fields(live, 'id').sort());

    expect(new Set(await replayWorkerRequests(world, fleetFolderOf(format)))).toEqual(new Set([200]));
    expect(new Set(await replayWorkerRequests(world, fleetFolderOf(format)))).toEqual(new Set([409]));

    await world.server.kill();
    world.script = DILIGENT;
    await world.start();
    await Promise.all(live.slice(1).map((run) => finish(world, run)));
    await expectResultsTakenOnce(world, runs);
  },
);
