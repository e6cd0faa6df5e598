import { chmodSync, closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fields, test, until, type World } from '../support/index.ts';
import { receiver } from '../support/receiver.ts';

const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;
const statuses = async (world: World) => fields((await world.admin.trpc.agents.list.query()).agents, 'status');

function install(path: string, script: string) {
  writeFileSync(path, script);
  chmodSync(path, 0o755);
}

test('a spent login is told of once, and one reset brings back its account', async ({ world }) => {
  const hook = await receiver();
  await world.start({
    agents: { junior: { account: 'team' }, senior: { account: 'team' } },
    tiers: { standard: ['junior'], complex: ['senior'] },
    notify: [{ url: hook.url, format: 'webhook' }],
  });
  const run = await world.submit(UNREVIEWED, {
    implement: (call) => (call.nth === 1 ? call.fail({ message: 'Not logged in' }) : call.change()),
  });
  await run.reach('providers_unavailable');
  expect((await world.cli(['agents'])).stdout).toMatch(/account team is out.*\n +countersign agents reset junior\n$/);
  expect((await world.admin.trpc.digest.get.query({})).outages).toMatchObject([
    { agent: 'junior', others: ['senior'] },
  ]);

  expect((await world.cli(['agents', 'reset', 'senior'])).code).toBe(0);
  expect(await statuses(world)).toEqual(['ready', 'ready']);
  await run.reach('ready');
  await hook.post(3);
  expect(hook.posts.map(({ body }) => JSON.parse(body))).toMatchObject([
    { title: 'Account team', text: expect.stringContaining('The account team (junior and senior) is unavailable') },
    { state: 'needs_operator' },
    { state: 'ready' },
  ]);
});

test.concurrent('a missing agent comes back once it can run, and a launch outlasts its installer', async ({
  world,
}) => {
  const program = join(world.bin, 'late-agent');
  install(program, '#!/no/such/interpreter\n');
  await world.start({ agents: { junior: { engine: 'command', command: ['late-agent'] } } });
  const run = await world.submit(UNREVIEWED);
  await run.reach('providers_unavailable');

  // Linux refuses to run a file that is open for writing.
  const installer = openSync(program, 'w');
  install(program, '#!/bin/sh\ncat > /dev/null\necho work > work.txt\necho Done.\n');
  await until('a second launch', async () => (await run.get()).steps[1]?.exit);
  closeSync(installer);
  const exits = fields((await run.reach('ready')).steps, 'exit');
  expect([exits[0], exits.at(-1)]).toEqual(['not_installed', 'completed']);
  expect(fields(await run.events('state_change'), 'reason').filter((reason) => reason === 'internal_error')).toEqual(
    [],
  );
  const { events } = await world.admin.trpc.events.feed.query({ type: ['agent_status'] });
  expect(fields(events, 'status')).toEqual(['ready', 'unavailable']);
});

test.concurrent('the machine is kept awake while a run waits for a quota, also after a restart', async ({ world }) => {
  const holders = world.scratch('holders');
  install(join(world.bin, 'caffeinate'), `#!/bin/sh\necho "$PPID $*" >> '${holders}'\nshift\nexec "$@"\n`);
  const serverHolds = () => existsSync(holders) && readFileSync(holders, 'utf8').includes(`${world.server.pid} -i cat`);
  await world.start({ agents: { junior: {} } });
  const run = await world.submit(UNREVIEWED, { implement: (call) => call.fail({ class: 'quota' }) });
  await run.reach('provider_reset');
  await until('the server to keep the machine awake', serverHolds);
  rmSync(holders);
  await world.server.restart();
  await until('the next server to keep it awake', serverHolds);
});
