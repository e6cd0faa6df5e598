import { copyFileSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe } from 'vitest';
import { type AgentCall, fields, latch, never, until, type World } from '../support/index.ts';
import { sharedTemporal, testOn } from './fixtures.ts';
import { Temporal } from './temporal.ts';

const test = testOn(sharedTemporal());
const ONE_LENS = { settings: { review: { policy: 'diff_only' } } } as const;
const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;
/** Long enough for a healthy worker on a loaded machine. The tests wait it out side by side. */
const SHORT_LOST_AFTER = { fleet: { lostAfter: '10s' } };
const objectsOnce = (call: AgentCall) => (call.nth === 1 ? call.objection() : call.approval());

/** The ticket of the only step that a worker has. */
function liveTicket(world: World) {
  const database = new Sqlite(join(world.home, 'countersign.db'), { readonly: true });
  const ticket = database.prepare('SELECT run_id AS runId, step_id AS stepId, ticket_id AS id FROM fleet_steps').get();
  database.close();
  return ticket as Record<string, string>;
}

describe.concurrent('a run goes on', () => {
  test('elsewhere, from its last commit and in the same round, when its worker is killed', async ({
    world,
    fleet,
    expect,
  }) => {
    await fleet.start({ one: [], two: [] }, SHORT_LOST_AFTER);
    const rework = async (call: AgentCall) => {
      await call.change();
      if (call.nth === 1) await call.spend({ costUsd: 0.5 }).then(never);
    };
    const live = await world.admin.listen();
    const run = await world.submit(ONE_LENS, { rework, review: objectsOnce });
    const orphan = await run.call('rework');
    await until('the spend', () => live.events.some((event) => event.type === 'heartbeat' && event.costUsd === 0.5));
    const victim = fleet.workerOf(orphan);
    victim.signal('SIGKILL');

    const { head, steps, reviews, usage } = await run.reach('ready');
    expect(fields(steps, 'exit')).toEqual(['completed', 'completed', 'lost', 'completed', 'completed']);
    expect([fields(reviews, 'round'), usage.usd]).toEqual([['1', '2'], 0.5]);
    expect(run.calls().map(victim.ran)).toEqual([true, true, true, false, false]);
    expect(world.repo.changed('main', head)).toEqual(['implement-1.txt', 'rework-2.txt']);
    await fleet.untilStatus(victim.name, 'offline');

    await victim.start();
    await until('the orphan to be ended', () => !orphan.alive);
  });

  test('without the late work of a worker that froze and woke', async ({ world, fleet, expect }) => {
    await fleet.start({ one: [], two: [] }, SHORT_LOST_AFTER);
    const [frozen, woken] = [latch(), latch()];
    const implement = (call: AgentCall) => (call.nth === 1 ? frozen : woken).opened.then(call.change);
    const run = await world.submit(UNREVIEWED, { implement });
    const frozenWorker = fleet.workerOf(await run.call('implement'));
    const lost = liveTicket(world);
    frozenWorker.signal('SIGSTOP');
    frozen.open();

    // Its runner is not frozen, and has a commit and a result waiting.
    const successor = fleet.workerOf(await run.call('implement', 2));
    const mirrors = join(frozenWorker.home, 'worker', 'repositories');
    const { branch } = await run.get();
    const late = world.repo.git('-C', join(mirrors, readdirSync(mirrors)[0]), 'rev-parse', branch);
    expect(late).not.toBe(world.repo.git('rev-parse', branch));
    // On waking, it may hear from Temporal before it tries these itself.
    const result = { kind: 'undo', durationMs: 1, head: late };
    const asFrozenWorker = world.client({ authorization: `Bearer ${frozenWorker.token}` });
    for (const ticket of [lost, liveTicket(world)]) {
      const headers = { 'content-type': 'application/x-git-bundle' };
      const replies = await Promise.all([
        asFrozenWorker.fetch(`/worker/v1/upload?${new URLSearchParams(ticket)}`, {
          method: 'POST',
          headers,
          body: 'late',
        }),
        asFrozenWorker.fetch('/worker/v1/hand-in', {
          method: 'POST',
          body: JSON.stringify({ ticket, result, kept: [] }),
        }),
      ]);
      expect(fields(replies, 'status')).toEqual(['409', '409']);
    }
    frozenWorker.signal('SIGCONT');
    await fleet.untilStatus(frozenWorker.name, 'online');
    woken.open();
    expect(fields((await run.reach('ready')).steps, 'exit')).toEqual(['lost', 'completed']);

    await world.admin.trpc.workers.drain.mutate({ name: successor.name });
    await run.act('revise', { message: 'Once more' });
    expect(fleet.workerOf(await run.call('rework'))).toBe(frozenWorker);
    const { head } = await run.reach('ready');
    expect(world.repo.changed('main', head)).toEqual(['implement-2.txt', 'rework-1.txt']);
    expect(() => world.repo.git('cat-file', '-e', late)).toThrow();
  });

  test('on the same worker, with every line, when the server is killed and restarted', async ({
    world,
    fleet,
    expect,
  }) => {
    await fleet.start({ one: [], two: [] });
    const [down, up] = [latch(), latch()];
    const speaking = (until: Promise<void>) => async (call: AgentCall) => {
      await call.emit({ type: 'text', text: 'before' });
      await down.opened;
      await call.emit({ type: 'text', text: 'during' });
      await until;
      await call.change();
    };
    const ending = await world.submit(ONE_LENS, { implement: speaking(down.opened) });
    const lasting = await world.submit(ONE_LENS, { implement: speaking(up.opened) });
    const [call] = [await ending.call('implement'), await lasting.call('implement')];
    await world.server.kill();
    down.open();
    await until('a step to end unheard', () => !call.alive);
    await world.server.start();
    up.open();

    for (const run of [ending, lasting]) {
      const { head, steps } = await run.reach('ready');
      const { entries } = await world.admin.trpc.runs.transcript.query({ id: run.id, step: steps[0].id });
      expect(fields(entries, 'text').filter((text) => /^(before|during)$/.test(text))).toEqual(['before', 'during']);
      expect([run.trail(), new Set(run.calls().map(fleet.workerOf)).size]).toEqual([
        ['implement junior', 'review senior'],
        1,
      ]);
      expect(world.repo.changed('main', head)).toEqual(['implement-1.txt']);
    }
  });

  test('in its worktree and with its live step, when the server is restored from a backup', async ({
    world,
    fleet,
    expect,
  }) => {
    const [, holder] = await fleet.start({ drained: [], holder: [] });
    await world.admin.trpc.workers.drain.mutate({ name: 'drained' });
    const resting = await world.submit(UNREVIEWED);
    await resting.reach('ready');
    const restored = latch();
    const rework = async (call: AgentCall) => {
      await call.emit({ type: 'text', text: 'before' });
      await restored.opened;
      await call.emit({ type: 'text', text: 'after' });
      await call.change();
    };
    const run = await world.submit(UNREVIEWED, { rework });
    await run.reach('ready');
    // The step waits first, so that its transcript opens with a notice from the server, which the restore loses.
    await world.admin.trpc.workers.drain.mutate({ name: 'holder' });
    await run.act('revise', { message: 'Once more' });
    await until('the step to wait', async () => (await fleet.view()).waiting === 1);
    await world.admin.trpc.workers.drain.mutate({ name: 'holder', draining: false });
    await run.call('rework');

    const backup = join(world.folder, 'backup.db');
    expect((await world.cli(['backup', backup])).code).toBe(0);
    await world.server.kill();
    for (const name of readdirSync(world.home).filter((each) => !['config.yaml', 'valid-tokens'].includes(each)))
      rmSync(join(world.home, name), { recursive: true });
    copyFileSync(backup, join(world.home, 'countersign.db'));
    await world.server.start();
    await fleet.untilStatus('drained', 'drained');
    await fleet.untilStatus('holder', 'online');
    restored.open();

    const { head, steps } = await run.reach('ready');
    expect(fields(steps, 'exit')).toEqual(['completed', 'completed']);
    expect(run.calls().map(holder.ran)).toEqual([true, true]);
    expect(world.repo.changed('main', head)).toEqual(['implement-1.txt', 'rework-1.txt']);
    const { entries } = await world.admin.trpc.runs.transcript.query({ id: run.id, step: steps[1].id });
    expect(fields(entries, 'text').filter((text) => /^(before|after)$/.test(text))).toEqual(['before', 'after']);
    // A server that did not know the run's worker would have told it to remove the worktree.
    expect(existsSync(holder.worktree(resting.id))).toBe(true);
  });

  test('with a merge that stopped at a conflict, when the worker that held it is replaced', async ({
    world,
    fleet,
    expect,
  }) => {
    const [worker] = await fleet.start({ only: [] });
    const resolve = async (call: AgentCall) => {
      if (call.nth === 1) return never();
      expect((await call.sh('cat README.md')).output).toMatch(/<{7}.*mine.*theirs/s);
      await call.write('README.md', 'both\n');
    };
    const script = { implement: (call: AgentCall) => call.write('README.md', 'mine\n'), resolve_conflict: resolve };
    const run = await world.submit(UNREVIEWED, script);
    const ready = await run.reach('ready');
    const theirs = world.repo.commit({ 'README.md': 'theirs\n' });
    await run.act('merge', { head: ready.head });
    await run.call('resolve_conflict');

    const successor = await fleet.add('successor');
    worker.signal('SIGKILL');
    await worker.ended();
    await worker.start();
    const { head } = await run.until('its end', ({ state }) => run.calls().length === 3 && /ready|merged/.test(state));
    expect(successor.ran(run.calls()[2])).toBe(true);
    expect([world.repo.git('rev-parse', `${head}^2`), world.repo.git('show', `${head}:README.md`)]).toEqual([
      theirs,
      'both',
    ]);
  });

  const restartable = new Temporal();
  testOn(restartable)(
    'once Temporal is back, and its live step ends without it',
    async ({ world, fleet, expect, onTestFinished }) => {
      onTestFinished(() => restartable.stop());
      await restartable.start();
      await fleet.start({ only: [] });
      const down = latch();
      const run = await world.submit(ONE_LENS, { implement: (call) => down.opened.then(call.change) });
      await run.call('implement');
      await restartable.stop();
      down.open();
      await run.until('the commit', ({ head, base }) => head !== base);
      expect(await until('the problem', async () => (await fleet.view()).problem)).toContain(restartable.address);

      await restartable.start();
      await run.reach('ready');
      expect([run.trail(), (await fleet.view()).problem]).toEqual([['implement junior', 'review senior'], null]);
    },
  );
});

const withoutActivities = new Temporal();
testOn(withoutActivities)(
  'a Temporal that has standalone activities switched off is named with the setting',
  async ({ world, fleet, expect, onTestFinished }) => {
    onTestFinished(() => withoutActivities.stop());
    await withoutActivities.start('--dynamic-config-value', 'activity.enableStandalone=false');
    await fleet.start({ only: [] });
    await world.submit(ONE_LENS);
    expect(await until('the problem', async () => (await fleet.view()).problem)).toContain('activity.enableStandalone');
  },
);
