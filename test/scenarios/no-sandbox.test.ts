import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { Client } from '../support/client.ts';
import { type AgentCall, fields, latch, never, test, until, type World, writeFiles } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { breakSandbox, interposeSandbox, mendSandbox, NO_SANDBOX, SANDBOX_WORKS } from '../support/sandbox.ts';

const canMend = shouldRun('The tests of a sandbox that comes and goes', SANDBOX_WORKS, NO_SANDBOX);
const configOf = (world: World) => join(world.home, 'config.yaml');
const TURN_OFF = '/machine/sandbox/off';

describe.concurrent('where no sandbox works', () => {
  test('runs ask, every place says the same, and one action of an admin has them go on', async ({ world, expect }) => {
    breakSandbox(world.bin);
    world.configure({ sandbox: 'auto' });
    const written = `# My own note\n${readFileSync(configOf(world), 'utf8')}`;
    writeFileSync(configOf(world), written);
    await world.server.start();
    const mark = world.scratch('ran');
    const [run, archived] = [await world.submit({ settings: { setup: [`touch ${mark}`] } }), await world.submit()];
    const asking = await run.reach('setup_failed');
    expect(asking).toMatchObject({ noSandbox: { mayTurnOff: true }, unconfined: false, usage: { calls: 0 } });

    const { cause, cure, command } = asking.noSandbox;
    const commands = [['doctor'], ['sandbox'], ['show', run.id], ['run', 'Add it'], ['run', 'Add it', '--wait']];
    const printed = await Promise.all(commands.map((args) => world.cli(args)));
    const tested = await world.admin.trpc.agents.test.mutate({ name: 'junior' });
    const texts = [world.server.output, asking.detail, tested.message, ...printed.map((p) => p.stdout + p.stderr)];
    for (const text of texts)
      for (const part of [cause, cure, command ?? '', 'an agent has your rights', 'countersign sandbox off'])
        expect(text).toContain(part);

    await archived.reach('setup_failed');
    await archived.act('archive');
    await archived.until('its release', ({ operations }) => operations.at(-1).status === 'passed');
    expect((await run.attempt('reconfigure', { settings: { sandbox: 'off' } })).status).toBe(400);
    const cloned = world.newRepo({ 'countersign.yaml': 'sandbox: off\n' });
    await expect(world.submit({ repo: cloned.path })).rejects.toThrow('is a machine setting');
    expect((await (await world.member('olga', 'operator')).rest('POST', TURN_OFF, {})).status).toBe(403);
    await world.server.restart();
    expect(await run.get()).toMatchObject({ reason: 'setup_failed', operations: { length: 1 } });
    expect([existsSync(mark), world.stage.calls]).toEqual([false, []]);

    expect((await world.cli(['sandbox', 'off'])).stdout).toContain('The sandbox is off');
    expect(await run.reach('ready')).toMatchObject({ unconfined: true, noSandbox: null });
    expect(readFileSync(configOf(world), 'utf8')).toBe(written.replace('"auto"', '"off"'));
    expect((await world.cli(['record', run.id])).stdout).toContain('**Unconfined:**');
    expect((await world.admin.rest('POST', TURN_OFF, {})).body).toMatchObject({ sandbox: 'off', noSandbox: null });
    const { entries } = await world.admin.trpc.audit.list.query({});
    expect(fields(entries, 'action', 'by').filter((each) => /sandbox/.test(each))).toEqual(['turn_sandbox_off admin']);
  });

  test('"required" never offers to turn it off, and only an edit by hand does', async ({ world, expect }) => {
    breakSandbox(world.bin);
    await world.start({ sandbox: 'required' });
    const run = await world.submit();
    const { detail, noSandbox } = await run.reach('setup_failed');
    expect(noSandbox.mayTurnOff).toBe(false);
    expect(detail + world.server.output + (await world.cli(['doctor'])).stdout).not.toContain('sandbox off');
    expect((await world.admin.rest('POST', TURN_OFF, {})).status).toBe(409);
    await run.act('resume');
    await run.until('a second refusal', ({ operations, reason }) => operations.length === 2 && reason);

    world.configure({ sandbox: 'off' });
    await run.reach('ready');
  });

  test('an unconfined agent that outlived the last server is ended, and its work kept', async ({ world, expect }) => {
    breakSandbox(world.bin);
    await world.start({ sandbox: 'off' });
    const wrote = latch();
    const run = await world.submit({}, { implement: (call) => call.change().then(wrote.open).then(never) });
    await wrote.opened;
    await world.server.kill();
    await world.start({ sandbox: 'auto' });

    const { base, head, steps, usage } = await run.reach('setup_failed');
    expect([fields(steps, 'exit')[0], usage.calls]).toEqual(['interrupted', 1]);
    expect(world.repo.changed(base, head)).toEqual(['implement-1.txt']);
  });

  test("the demo's scripts run, and nothing else that its server is asked for", async ({ world, expect }) => {
    breakSandbox(world.bin);
    await world.start({ sandbox: 'auto' });
    const link = new URL((await world.admin.trpc.machine.startDemo.mutate()).signInUrl);
    const demo = new Client({ url: link.origin }, { authorization: `Bearer ${link.hash.replace('#token=', '')}` });
    const { runs, machine } = demo.trpc;
    const stories = (await runs.list.query()).runs;
    const [{ repo }] = stories;
    const mark = world.scratch('ran');
    const others = [
      { repo, settings: { verify: [`touch ${mark}`] } },
      { repo, settings: { env: { NODE_OPTIONS: '--version' } } },
      { repo: world.newRepo({ 'countersign.yaml': `setup: touch ${mark}\n` }).path },
    ];
    for (const request of others) {
      const { id } = await runs.submit.mutate({ ...request, task: 'Anything.', priority: 1 });
      await until('the refusal', async () => (await runs.get.query({ id })).noSandbox, 60_000);
    }
    const { id } = stories.find(({ title }) => title.includes('interest'));
    await until('a story', async () => (await runs.get.query({ id })).reason === 'agent_blocked', 60_000);
    expect((await machine.overview.query()).noSandbox).toBeNull();
    expect([(await demo.rest('POST', TURN_OFF, {})).status, existsSync(mark)]).toEqual([409, false]);
  });
});

describe.concurrent.runIf(canMend)('a sandbox that comes and goes', () => {
  test('is noticed without a restart, and costs no try, call or fix', async ({ world, expect }) => {
    breakSandbox(world.bin);
    await world.start({ sandbox: 'auto' });
    writeFiles(world.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\ntrue' });
    const implement = async (call: AgentCall) => {
      await call.change();
      breakSandbox(world.bin);
    };
    const review = (call: AgentCall) => {
      if (call.nth === 1) breakSandbox(world.bin);
      return call.approval();
    };
    const settings = { verify: ['true'], fixAttempts: 0, budget: { calls: 3 } };
    const run = await world.submit({ settings }, { implement, review });
    const asksAfter = (calls: number) =>
      run.until(`a question after ${calls} calls`, ({ noSandbox, usage }) => noSandbox && usage.calls === calls);

    for (const calls of [0, 1]) {
      await asksAfter(calls);
      interposeSandbox(world.bin);
      await run.until('it to go on', ({ usage }) => usage.calls > calls);
    }
    await asksAfter(2);
    expect((await world.admin.trpc.machine.overview.query()).noSandbox).not.toBeNull();
    mendSandbox(world.bin);
    await run.act('resume');

    expect(await run.reach('ready')).toMatchObject({ unconfined: false, retries: [], usage: { calls: 3 } });
    expect(run.trail()).toEqual(['implement junior', 'review senior', 'review senior']);
  });

  test('has each seat of a panel refused at most once', async ({ world, expect }) => {
    const agents = { junior: {}, first: {}, second: {} };
    await world.start({ sandbox: 'auto', agents, tiers: { standard: ['junior'], complex: ['first', 'second'] } });
    const review = (call: AgentCall) => {
      if (call.nth === 2) breakSandbox(world.bin);
      return call.approval();
    };
    const run = await world.submit({ settings: { review: { quorum: 2 } } }, { review });
    await run.reach('setup_failed');
    mendSandbox(world.bin);

    const { steps, usage } = await run.reach('ready');
    expect([steps.length, usage.calls]).toEqual([7, 5]);
  });

  test('holds a merge, which then lands', async ({ world, expect }) => {
    await world.start({ sandbox: 'auto' });
    const run = await world.submit({ settings: { verify: ['true'] } });
    const { head } = await run.reach('ready');
    const tip = world.repo.commit({ 'other.txt': 'Moved on\n' });
    breakSandbox(world.bin);
    await run.act('merge', { head });
    await run.reach('setup_failed');
    expect(world.repo.git('rev-parse', 'main')).toBe(tip);

    mendSandbox(world.bin);
    await run.until('the merge', ({ state }) => state === 'merged');
  });
});
