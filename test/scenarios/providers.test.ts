import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, sharedWorld, test, until, type World } from '../support/index.ts';

const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;
const ONE_LENS = { settings: { review: { policy: 'diff_only' } } } as const;
const WITH_SPARE = {
  agents: { junior: {}, spare: {}, senior: {} },
  tiers: { standard: ['junior', 'spare'], complex: ['senior'] },
};

const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString();
const minutesUntil = (time: string | null) => Math.round((Date.parse(time ?? '') - Date.now()) / 60_000);
const agentsOf = async (world: World) => (await world.admin.trpc.agents.list.query()).agents;
/** The first choice fails, and anyone else works. */
const juniorFails = (error: object) => (call: AgentCall) =>
  call.agent === 'junior' ? call.fail(error) : call.change();

describe.concurrent('a call that breaks', () => {
  const world = sharedWorld(WITH_SPARE);

  test('is tried twice more, then by each other agent, and all their work is kept', async () => {
    const implement = (call: AgentCall) => call.change().then(() => (call.nth <= 9 ? call.exit(1) : 'Done.'));
    const run = await world.submit(UNREVIEWED, { implement });
    const held = await run.reach('agent_failed');
    expect(fields(held.steps, 'agent', 'exit')).toEqual(
      ['junior', 'spare', 'senior'].flatMap((name) => Array(3).fill(`${name} crashed`)),
    );
    expect(world.repo.changed('main', held.branch)).toHaveLength(9);
    expect(fields(await run.events('fallback'), 'from', 'to')).toEqual(['junior spare', 'spare senior']);
    await run.act('resume');
    await run.reach('ready');
  });

  test.for<[string, string, (call: AgentCall) => unknown]>([
    ['says and changes nothing', 'empty_reply', (call) => call.exit(0)],
    ['is killed from outside', 'crashed', (call) => call.do('kill -9 $$')],
    [
      'reports an error but exits 0',
      'crashed',
      (call) => call.emit({ type: 'error', message: 'Oops' }).then(() => call.exit(0)),
    ],
    [
      'prints a limit as ordinary output',
      'crashed',
      (call) => call.print("You've hit your usage limit").then(() => call.exit(1)),
    ],
    ['fills its context', 'context_overflow', (call) => call.fail({ class: 'context_overflow' })],
  ])('because it %s ends as %s, and the same agent goes on', async ([, exit, breaks]) => {
    const run = await world.submit(UNREVIEWED, {
      implement: (call) => (call.nth === 1 ? breaks(call) : call.change()),
    });
    expect(fields((await run.reach('ready')).steps, 'agent', 'exit')).toEqual([`junior ${exit}`, 'junior completed']);
  });

  test('in one seat of a panel does not make the other pay twice, nor one agent fill both', async () => {
    const review = (call: AgentCall) => (call.agent === 'spare' ? call.exit(1) : call.approval());
    const run = await world.submit({ settings: { review: { policy: 'diff_only', quorum: 2 } } }, { review });
    await run.reach('no_verdict');
    expect(run.trail().filter((call) => call === 'review senior')).toHaveLength(1);
  });
});

describe.concurrent("a provider's failure", () => {
  test('that passes is retried after about 2 and 4 seconds, then the agent cools down for a minute', async ({
    world,
  }) => {
    await world.start(WITH_SPARE);
    const { steps } = await (await world.submit(UNREVIEWED, { implement: juniorFails({ class: 'transient' }) })).reach(
      'ready',
    );
    expect(fields(steps, 'agent', 'exit')).toEqual([...Array(3).fill('junior transient'), 'spare completed']);
    const pauseBefore = (n: number) => Date.parse(steps[n].startedAt) - Date.parse(steps[n - 1].endedAt ?? '');
    expect(pauseBefore(1)).toBeGreaterThan(1000);
    expect(pauseBefore(2)).toBeGreaterThan(2500);
    const [{ status, until }] = await agentsOf(world);
    expect([status, minutesUntil(until)]).toEqual(['cooling_down', 1]);
  });

  test('of quota covers the whole account, for 15 minutes if no reset is stated', async ({ world }) => {
    await world.start({
      ...WITH_SPARE,
      agents: { junior: { account: 'team' }, spare: { account: 'team' }, senior: {} },
    });
    // The refused call leaves the run its one call.
    const settings = { ...UNREVIEWED.settings, budget: { calls: 1 } };
    const run = await world.submit({ settings }, { implement: juniorFails({ class: 'quota' }) });
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement junior', 'implement senior']);
    const agents = await agentsOf(world);
    expect(fields(agents, 'status')).toEqual(['cooling_down', 'cooling_down', 'ready']);
    expect(minutesUntil(agents[1].until)).toBe(15);
  });

  test.for([
    { class: 'quota', message: "You've hit your Opus limit" },
    { class: 'unknown_model', message: 'No such model' },
  ])('of $class that concerns one model spares the rest of the account', async (error, { world }) => {
    const agents = {
      junior: { account: 'team', model: 'opus' },
      spare: { account: 'team', model: 'sonnet' },
      senior: {},
    };
    await world.start({ ...WITH_SPARE, agents });
    const run = await world.submit(UNREVIEWED, { implement: juniorFails(error) });
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement junior', 'implement spare']);
  });

  test('of a CLI that is not installed skips it from then on', async ({ world }) => {
    await world.start({
      ...WITH_SPARE,
      agents: { junior: { engine: 'command', command: ['no-such-agent'] }, spare: {}, senior: {} },
    });
    const stepsOfRun = async () =>
      fields((await (await world.submit(UNREVIEWED)).reach('ready')).steps, 'agent', 'exit');
    expect((await stepsOfRun()).at(-1)).toBe('spare completed');
    expect(await stepsOfRun()).toEqual(['spare completed']);
    expect((await agentsOf(world))[0]).toMatchObject({ status: 'unavailable', cause: 'not_installed' });
  });

  test('of billing alerts once, outlasts a restart, and a reset releases every run held by it', async ({ world }) => {
    await world.start({ agents: { junior: {} }, tiers: { standard: ['junior'] } });
    const both = latch();
    world.script = { implement: (call) => both.opened.then(() => call.fail({ class: 'billing' })) };
    const runs = [await world.submit(UNREVIEWED), await world.submit(UNREVIEWED)];
    for (const run of runs) await run.call('implement');
    both.open();
    for (const run of runs) await run.reach('providers_unavailable');
    await world.server.restart();
    runs.push(await world.submit(UNREVIEWED));
    await runs[2].reach('providers_unavailable');
    expect(runs[2].calls()).toEqual([]);

    world.script = {};
    expect((await world.admin.rest('POST', '/agents/junior/reset')).body).toMatchObject({
      name: 'junior',
      status: 'ready',
    });
    for (const run of runs) await run.reach('ready');
    const { events } = await world.admin.trpc.events.feed.query();
    expect(events.filter(({ type }) => type === 'agent_status')).toMatchObject([
      { status: 'ready', by: 'admin' },
      { status: 'unavailable' },
    ]);
    expect((await world.admin.rest('POST', '/agents/nobody/reset')).status).toBe(404);
  });

  test('that leaves nobody waits for the earliest reset, and holds no slot meanwhile', async ({ world }) => {
    await world.start({ concurrency: 1 });
    const implement = (call: AgentCall) =>
      call.fail({ class: 'quota', resetAt: inMinutes(call.agent === 'junior' ? 90 : 30) });
    const run = await world.submit(UNREVIEWED, { implement });
    expect(minutesUntil((await run.reach('provider_reset')).resumeAt)).toBe(30);
    expect((await world.admin.trpc.machine.overview.query()).working).toBe(0);
    await run.act('stop');
    await run.reach('stopped');
  });

  test('after all the writing does not let the true writer review, though another finished the call', async ({
    world,
  }) => {
    await world.start(WITH_SPARE);
    const implement = (call: AgentCall) => {
      if (call.agent === 'spare') return 'It was all done already.';
      return call.change().then(() => call.fail({ class: 'quota' }));
    };
    const review = async (call: AgentCall) => {
      await world.admin.trpc.agents.reset.mutate({ name: 'junior' });
      return call.agent === 'senior' ? 'No idea.' : call.approval();
    };
    const run = await world.submit(ONE_LENS, { implement, review });
    expect(fields((await run.reach('ready')).reviews, 'agent')).toEqual(['spare']);
  });

  test('in the complex tier leaves the last rework with the tier that works', async ({ world }) => {
    await world.start(WITH_SPARE);
    const review = (call: AgentCall) => {
      if (call.agent === 'senior') return call.fail({ class: 'auth' });
      return call.nth < 4 ? call.objection() : call.approval();
    };
    const run = await world.submit(ONE_LENS, { review });
    expect(fields((await run.reach('ready')).reviews, 'round', 'agent')).toEqual(['1 spare', '2 spare', '3 spare']);
    expect(fields(run.calls('rework'), 'agent')).toEqual(['junior', 'junior']);
    expect(fields(await run.events('escalation', 'escalation_unavailable'), 'type')).toEqual([
      'escalation_unavailable',
    ]);
  });
});

test.concurrent("an agent's own concurrency holds its calls back", async ({ world }) => {
  await world.start({ agents: { junior: { concurrency: 1 } }, tiers: { standard: ['junior'] } });
  const release = latch();
  const first = await world.submit(UNREVIEWED, { implement: (call) => release.opened.then(call.change) });
  await first.call('implement');
  const second = await world.submit(UNREVIEWED);
  await until('the second run to be prepared', async () => (await second.get()).stage !== 'prepare');
  release.open();
  const [[earlier], [later]] = [(await first.reach('ready')).steps, (await second.reach('ready')).steps];
  expect(Date.parse(later.startedAt)).toBeGreaterThanOrEqual(Date.parse(earlier.endedAt ?? ''));
});
