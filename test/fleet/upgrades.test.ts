import { expect } from 'vitest';
import type { AgentCall } from '../support/index.ts';
import { expectResultsTakenOnce, finish } from '../upgrades/expectations.ts';
import { DILIGENT, fleetFolderOf, formatsWith, TITLES } from '../upgrades/frozen.ts';
import { replayWorkerRequests, thaw, titled } from '../upgrades/thaw.ts';
import { testOn } from './fixtures.ts';
import { freePort, Temporal } from './temporal.ts';

const temporal = new Temporal();

async function resolveConflict(call: AgentCall) {
  expect((await call.sh('cat README.md')).output).toMatch(/<{7}.*mine.*theirs/s);
  await call.write('README.md', 'both\n');
}

testOn(temporal).for(formatsWith(fleetFolderOf))(
  'a new worker finishes the runs of a fleet stored in the format %s',
  async (format, { world, fleet, onTestFinished }) => {
    const runs = thaw(world, fleetFolderOf(format));
    world.script = { ...DILIGENT, resolve_conflict: resolveConflict };
    // A new Temporal knows none of the frozen steps, and would have them given up before their results are in.
    temporal.port = await freePort();
    await fleet.start({}, { fleet: { lostAfter: '10s' } });
    expect(new Set(await replayWorkerRequests(world, fleetFolderOf(format)))).toEqual(new Set([200]));
    onTestFinished(() => temporal.stop());
    await temporal.start();
    const successor = await fleet.add('successor');

    await Promise.all(runs.map((run) => finish(world, run)));
    await expectResultsTakenOnce(world, runs);
    expect(world.stage.calls.every(successor.ran)).toBe(true);
    const { head } = await world.run(titled(runs, TITLES.conflict).id).get();
    expect([world.repo.read(head, 'README.md'), world.repo.read(`${head}^2`, 'README.md')]).toEqual(['both', 'theirs']);
  },
);
