import { renameSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { HELD } from '../../apps/server/src/store/unwritable.ts';
import { holdDatabase } from '../support/held-database.ts';
import { latch, never, test, until, type World } from '../support/index.ts';
import { runnersOf } from '../support/runner-process.ts';

const HOUR = 3_600_000;
const settings = { review: { policy: 'diff_only' } } as const;

const troubleWith = (world: World, subject: string) =>
  until(`trouble with the ${subject}`, async () =>
    (await world.admin.trpc.machine.overview.query()).troubles.find((each) => each.subject === subject),
  );

async function doctorOn(world: World, subject: string) {
  const { diagnoses } = JSON.parse((await world.cli(['doctor', '--json'])).stdout);
  return diagnoses.find((each: { subject: string }) => each.subject === subject);
}

describe.concurrent('nothing hangs', () => {
  test('while another program holds the database, even across a shutdown', async ({ world }) => {
    await world.start();
    const answer = latch();
    const run = await world.submit({ settings }, { implement: (call) => answer.opened.then(() => call.change()) });
    const cut = await world.submit({ settings }, { implement: (call) => (call.nth === 1 ? never() : call.change()) });
    const [call] = await Promise.all([cut.call('implement'), run.call('implement')]);
    const release = holdDatabase(world);
    answer.open();
    await troubleWith(world, 'database');
    await world.admin.trpc.machine.shutdown.mutate({ requestId: 'once' });
    expect(await world.server.ended()).toBe(0);
    await until('the agent to end', () => !call.alive);
    await world.server.start();

    const began = performance.now();
    expect((await run.get()).state).toBe('running');
    expect(performance.now() - began).toBeLessThan(4000);
    expect(await doctorOn(world, 'database')).toMatchObject({ status: 'fault', detail: HELD.detail });
    const steered = cut.act('steer', { message: 'Go on' });
    release();
    await Promise.all([steered, run.reach('ready')]);
    expect(run.trail()).toEqual(['implement junior', 'review senior']);
    expect((await cut.reach('ready')).steps[0].exit).toBe('interrupted');
    expect((await world.admin.trpc.machine.overview.query()).troubles).toEqual([]);
  });

  test('when the runner is frozen, even for a server that starts meanwhile', async ({ world }) => {
    await world.start();
    const answer = latch();
    const run = await world.submit({ settings }, { implement: (call) => answer.opened.then(() => call.change()) });
    await run.call('implement');
    for (const pid of await runnersOf(world)) process.kill(pid, 'SIGSTOP');
    await world.server.restart();
    answer.open();
    const [said] = await Promise.all([doctorOn(world, 'runner'), troubleWith(world, 'runner')]);
    expect(said).toMatchObject({ status: 'fault', detail: 'The runner process is not answering.' });

    expect((await run.reach('ready')).warnings).toContain(
      'The runner process was frozen by a signal, and was continued.',
    );
    expect(run.trail()).toEqual(['implement junior', 'review senior']);
    expect(await doctorOn(world, 'runner')).toMatchObject({ status: 'warning' });
  });

  test('when the clock is set back during a wait, with the server up or down', async ({ world }) => {
    const [preload, offset] = [world.scratch('clock.cjs'), world.scratch('offset')];
    writeFileSync(offset, '0');
    writeFileSync(
      preload,
      `const { now } = Date; Date.now = () => now() + Number(require('fs').readFileSync('${offset}'));`,
    );
    const setClock = (hours: number) => {
      writeFileSync(`${offset}.new`, `${hours * HOUR}`);
      renameSync(`${offset}.new`, offset);
    };
    world.env.NODE_OPTIONS = `--require ${preload}`;
    await world.start();
    const resetAt = Date.now() + HOUR / 2;
    const run = await world.submit(
      { settings },
      { implement: (call) => call.fail({ class: 'quota', resetAt: new Date(resetAt).toISOString() }) },
    );
    await run.reach('provider_reset');
    const calls = run.trail();
    const waitsUntil = (hours: number) =>
      run.until(
        `the reset to move by ${hours} h`,
        ({ resumeAt }) => Math.abs(Date.parse(resumeAt ?? '') - resetAt - hours * HOUR) < 60_000,
      );

    setClock(-5);
    await waitsUntil(-5);
    await world.server.kill();
    setClock(-9);
    await world.server.start();
    await waitsUntil(-9);
    expect(run.trail()).toEqual(calls);
  });

  test('when the command line meets a frozen server', async ({ world }) => {
    await world.start();
    process.kill(world.server.pid as number, 'SIGSTOP');
    const [list, said] = await Promise.all([world.cli(['list']), doctorOn(world, 'server')]);
    expect([list.code, list.stderr]).toEqual([1, expect.stringContaining('is not answering')]);
    expect(said.cure).toContain(`kill -CONT ${world.server.pid}`);
  });
});
