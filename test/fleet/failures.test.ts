import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { readReceipt } from '../../apps/server/src/execution/fleet/control/remote-step.ts';
import { Home } from '../../apps/server/src/home.ts';
import { type AgentCall, fields, latch, never, until } from '../support/index.ts';
import { sharedTemporal, testOn } from './fixtures.ts';
import { Temporal } from './temporal.ts';

const test = testOn(sharedTemporal());
const ONE_LENS = { settings: { review: { policy: 'diff_only' } } } as const;
const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;
/** Long enough for a healthy worker on a loaded machine. The tests wait it out side by side. */
const IMPATIENT = { fleet: { lostAfter: '10s' } };
const objectsOnce = (call: AgentCall) => (call.nth === 1 ? call.objection() : call.approval());

describe.concurrent('a run goes on', () => {
  test('elsewhere, from its last commit and in the same round, when its worker is killed', async ({
    world,
    crew,
    expect,
  }) => {
    await crew.start({ one: [], two: [] }, IMPATIENT);
    const rework = async (call: AgentCall) => {
      await call.change();
      if (call.nth === 1) await call.spend({ costUsd: 0.5 }).then(never);
    };
    const live = await world.admin.listen();
    const run = await world.submit(ONE_LENS, { rework, review: objectsOnce });
    const orphan = await run.call('rework');
    await until('the spend', () => live.events.some((event) => event.type === 'heartbeat' && event.costUsd === 0.5));
    const victim = crew.of(orphan);
    victim.signal('SIGKILL');

    const { head, steps, reviews, usage } = await run.reach('ready');
    expect(fields(steps, 'exit')).toEqual(['completed', 'completed', 'lost', 'completed', 'completed']);
    expect([fields(reviews, 'round'), usage.usd]).toEqual([['1', '2'], 0.5]);
    expect(run.calls().map(victim.ran)).toEqual([true, true, true, false, false]);
    expect(world.repo.changed('main', head)).toEqual(['implement-1.txt', 'rework-2.txt']);
    await crew.shows(victim.name, 'offline');

    await victim.start();
    await until('the orphan to be ended', () => !orphan.alive);
  });

  test('without the late work of a worker that froze and woke', async ({ world, crew, expect }) => {
    await crew.start({ one: [], two: [] }, IMPATIENT);
    const [frozen, woken] = [latch(), latch()];
    const implement = (call: AgentCall) => (call.nth === 1 ? frozen : woken).opened.then(call.change);
    const run = await world.submit(UNREVIEWED, { implement });
    const sleeper = crew.of(await run.call('implement'));
    sleeper.signal('SIGSTOP');
    frozen.open();

    // Its runner is not frozen, and has a commit and a result waiting.
    const successor = crew.of(await run.call('implement', 2));
    const mirrors = join(sleeper.home, 'worker', 'repositories');
    const { branch } = await run.get();
    const late = world.repo.git('-C', join(mirrors, readdirSync(mirrors)[0]), 'rev-parse', branch);
    expect(late).not.toBe(world.repo.git('rev-parse', branch));
    // On waking, it may hear from Temporal before it tries these itself.
    const [lost, live] = (await run.get()).steps.map(
      ({ id }) => readReceipt(new Home(world.home), { runId: run.id, stepId: id }).ticket,
    );
    const result = { kind: 'undo', durationMs: 1, head: late };
    const asSleeper = world.client({ authorization: `Bearer ${sleeper.token}` });
    for (const ticket of [lost, live]) {
      const headers = { 'content-type': 'application/x-git-bundle' };
      const replies = await Promise.all([
        asSleeper.fetch(`/worker/v1/upload?${new URLSearchParams(ticket)}`, { method: 'POST', headers, body: 'late' }),
        asSleeper.fetch('/worker/v1/hand-in', { method: 'POST', body: JSON.stringify({ ticket, result, kept: [] }) }),
      ]);
      expect(fields(replies, 'status')).toEqual(['409', '409']);
    }
    sleeper.signal('SIGCONT');
    await crew.shows(sleeper.name, 'online');
    woken.open();
    expect(fields((await run.reach('ready')).steps, 'exit')).toEqual(['lost', 'completed']);

    await world.admin.trpc.workers.drain.mutate({ name: successor.name });
    await run.act('revise', { message: 'Once more' });
    expect(crew.of(await run.call('rework'))).toBe(sleeper);
    const { head } = await run.reach('ready');
    expect(world.repo.changed('main', head)).toEqual(['implement-2.txt', 'rework-1.txt']);
    expect(() => world.repo.git('cat-file', '-e', late)).toThrow();
  });

  test('on the same worker, with every line, when the server is killed and restarted', async ({
    world,
    crew,
    expect,
  }) => {
    await crew.start({ one: [], two: [] });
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
      expect([run.trail(), new Set(run.calls().map(crew.of)).size]).toEqual([['implement junior', 'review senior'], 1]);
      expect(world.repo.changed('main', head)).toEqual(['implement-1.txt']);
    }
  });

  test('with a merge that stopped at a conflict, when the worker that held it is replaced', async ({
    world,
    crew,
    expect,
  }) => {
    const [worker] = await crew.start({ only: [] });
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

    const successor = await crew.add('successor');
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

  const fickle = new Temporal();
  testOn(fickle)(
    'once Temporal is back, and its live step ends without it',
    async ({ world, crew, expect, onTestFinished }) => {
      onTestFinished(() => fickle.stop());
      await fickle.start();
      await crew.start({ only: [] });
      const down = latch();
      const run = await world.submit(ONE_LENS, { implement: (call) => down.opened.then(call.change) });
      await run.call('implement');
      await fickle.stop();
      down.open();
      await run.until('the commit', ({ head, base }) => head !== base);
      expect(await until('the problem', async () => (await crew.view()).problem)).toContain(fickle.address);

      await fickle.start();
      await run.reach('ready');
      expect([run.trail(), (await crew.view()).problem]).toEqual([['implement junior', 'review senior'], null]);
    },
  );
});
