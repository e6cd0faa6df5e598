import { describe, expect, onTestFinished } from 'vitest';
import { type Config, never, test, type World } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { openProxy } from '../support/proxy.ts';
import { NO_SANDBOX, SANDBOX_WORKS } from '../support/sandbox.ts';
import { fetching, fetchingByProxy, openSite } from '../support/site.ts';

const review = { policy: 'off' } as const;

/** The scripted agents report to a port of the machine. */
const allowing = (world: World, ...hosts: string[]): Config => ({
  network: { allow: [`127.0.0.1:${world.stage.agent('').env.PUPPET_PORT}`, ...hosts], presets: [], ignore: [] },
});

describe.runIf(shouldRun('The allow-list scenarios', SANDBOX_WORKS, NO_SANDBOX))('behind the allow-list', () => {
  test('setup or a check that lacks a host asks for it, pays for no fix, and goes on once it is listed', async ({
    world,
  }) => {
    const site = await openSite(onTestFinished);
    const command = fetchingByProxy(site.address, '/');
    await world.start(allowing(world));
    const checked = await world.submit({ settings: { review, verify: [command] } });
    const setUp = await world.submit({ settings: { review, setup: [command] } });
    const line = `network: { allow: ["${site.address}"] }`;
    for (const asking of [await checked.reach('verify_error'), await setUp.reach('setup_failed')]) {
      expect(asking.detail).toContain(line);
      expect(asking.refusedHosts).toMatchObject([{ host: site.address, line, agents: [] }]);
    }
    expect((await world.cli(['show', checked.id])).stdout).toMatch(
      /Refused hosts\n +127\S+ +setup.* network: \{ allow/,
    );
    expect(site.paths).toEqual([]);

    world.configure(allowing(world, site.address));
    for (const run of [checked, setUp]) await run.act('resume');
    for (const run of [checked, setUp]) {
      await run.reach('ready');
      expect(run.trail()).toEqual(['implement junior']);
    }
  });

  test("a host that a check has passed without is not blamed, and what is listed goes through the user's proxy", async ({
    world,
  }) => {
    const proxy = await openProxy();
    world.env.HTTP_PROXY = `http://user:made-up-password@${proxy.address}`;
    const check = `${fetchingByProxy('telemetry.test', '/')}; ${fetchingByProxy('192.0.2.1', '/a')} && test ! -e broken`;
    world.repo.commit({ 'countersign.yaml': JSON.stringify({ verify: [check] }) });
    await world.start(allowing(world, '192.0.2.1:80'));
    const run = await world.submit(
      { settings: { review } },
      {
        implement: (call) => call.sh('touch broken kept').then(() => 'Done.'),
        fix: (call) => call.sh('rm broken').then(() => 'Done.'),
      },
    );
    expect((await run.reach('ready')).refusedHosts).toMatchObject([{ host: 'telemetry.test:80' }]);
    expect(run.trail()).toEqual(['implement junior', 'fix junior']);
    expect(new Set(proxy.requests)).toEqual(new Set([`GET http://192.0.2.1/a Basic ${btoa('user:made-up-password')}`]));
  });

  test('a step that began before the list, under an earlier server, starts again behind it', async ({ world }) => {
    const site = await openSite(onTestFinished);
    await world.start();
    const run = await world.submit(
      { settings: { review } },
      {
        async implement(call) {
          await call.sh(`${fetching(site.address, `/${call.nth}`)}; echo new > new.txt`);
          if (call.nth === 1) await never();
        },
      },
    );
    await run.until('the first request', () => site.paths.length > 0);
    await world.server.kill();
    await world.start(allowing(world));
    expect((await run.reach('ready')).steps.map(({ exit }) => exit)).toEqual(['interrupted', 'completed']);
    expect(site.paths).toEqual(['/1']);
  });
});

test('nothing runs with a list and no sandbox, and neither a repository nor a run can set one', async ({ world }) => {
  await world.start({ sandbox: 'off' });
  const settings = { network: { allow: ['a.test'] } };
  const request = { task: 'Round the totals.', repo: world.repo.path };
  expect((await world.admin.rest('POST', '/runs', { ...request, settings })).status).toBe(400);
  const widening = world.newRepo({ 'countersign.yaml': JSON.stringify(settings) });
  await expect(world.submit({ repo: widening.path })).rejects.toThrow('"network" is a machine setting');

  const begun = await world.submit({}, { implement: never });
  await begun.call('implement');
  world.configure({ sandbox: 'off', ...allowing(world) });
  await expect(world.submit()).rejects.toThrow('only the sandbox can enforce the allow-list');
  expect((await begun.reach('setup_failed')).noSandbox).toMatchObject({ mayTurnOff: false });
  expect(begun.calls()).toHaveLength(1);
  const { diagnoses } = JSON.parse((await world.cli(['doctor', '--json'])).stdout);
  expect(diagnoses.find(({ subject }) => subject === 'sandbox')).toMatchObject({ status: 'fault' });
});
