import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, type Script, sharedWorld, test } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const HOLD = { plan: { approval: 'required' } } as const;
const objectsToPlans = (call: AgentCall) => (call.lens === 'plan' ? call.objection() : call.approval());

describe.concurrent('spec and plan', () => {
  const world = sharedWorld();

  test('come from the complex tier, are reviewed by another agent, and stay out of the worktree', async () => {
    const run = await submitPlanned(world, {}, HOLD);
    const held = await run.reach('plan_approval');
    expect(run.trail()).toEqual(['spec senior', 'plan senior', 'review junior']);
    expect(held).toMatchObject({ head: held.base, spec: 'The pieces are made.', acceptance: [{ id: 'AC-1' }] });
    expect(run.calls('review')[0].head).toBe(held.plan?.hash);
  });

  test("a steer that the planner has had is delivered, and the plan's reviewer knows it", async () => {
    const steered = latch();
    const spec = () => steered.opened.then(() => ({ spec: 'Made.', acceptance: [{ id: 'AC-1', text: 'It exists' }] }));
    const run = await submitPlanned(world, { spec }, HOLD);
    await run.call('spec');
    await run.act('steer', { message: 'One task will do' });
    steered.open();
    expect(fields((await run.reach('plan_approval')).steers, 'status')).toEqual(['delivered']);
    for (const { brief } of run.calls('plan', 'review')) expect(brief).toContain('One task will do');
  });

  test('a planner that writes files is undone and asked again', async () => {
    const planner = async (call: AgentCall) => {
      if (call.nth === 1) await call.write('README.md', 'Begun already');
      return plan(task(1));
    };
    const run = await submitPlanned(world, { plan: planner });
    expect(world.repo.changed('main', (await run.reach('ready')).head)).toEqual(['T-1.test.sh', 'T-1.txt']);
    expect(run.calls('plan')).toHaveLength(2);
  });

  test.for([
    ['a repeated id', [task(1), task(1)], /T-1/],
    ['an unknown dependency', [task(1, { dependsOn: ['T-9'] })], /T-9/],
    ['an unknown criterion', [task(1, { acceptance: ['AC-1', 'AC-7'] })], /AC-7/],
    ['a cycle', [task(1, { dependsOn: ['T-2'] }), task(2, { dependsOn: ['T-1'] })], /T-2/],
    ['a criterion left out', [task(1, { acceptance: [] })], /AC-1/],
  ] as const)('a plan with %s goes back with the reason, then to the operator', async ([, tasks, reason]) => {
    const run = await submitPlanned(world, { plan: () => plan(...tasks) }, { plan: { attempts: 2 } });
    const { retries } = await run.reach('agent_failed');
    expect(run.trail()).toEqual(['spec senior', 'plan senior', 'plan senior']);
    expect(retries[0]).toMatchObject({ category: 'format_invalid', detail: expect.stringMatching(reason) });
    expect(run.calls('plan')[1].brief).toContain(retries[0].detail);
  });

  test('a revision goes to a plan_fix, and the old hash no longer approves', async () => {
    const run = await submitPlanned(world, {}, HOLD);
    const old = (await run.reach('plan_approval')).plan?.hash ?? '';
    await run.act('revise', { message: 'Smaller pieces' });
    expect((await run.call('plan_fix')).brief).toContain('Smaller pieces');
    const hash = (await run.reach('plan_approval')).plan?.hash ?? '';
    expect((await run.attempt('approve-plan', { hash: old })).status).toBe(409);
    await run.act('approve-plan', { hash });
    expect((await run.reach('ready')).basis).toBe('approved');
  });

  test('an unchanged plan is a stall, and its ceiling is settled by approve-plan, not clear', async () => {
    const run = await submitPlanned(world, { review: objectsToPlans, plan_fix: () => plan(task(1)) });
    const { actions, plan: held } = await run.reach('review_ceiling');
    expect(fields(run.calls(), 'role')).toEqual(['spec', 'plan', 'review', 'plan_fix', 'arbitrate']);
    expect([actions.includes('approve-plan'), actions.includes('clear')]).toEqual([true, false]);
    await run.act('approve-plan', { hash: held?.hash ?? '' });
    await run.reach('ready');
    expect(fields(run.calls('review'), 'lens')).toEqual(['plan', 'task', 'diff']);
  });
});

describe.concurrent('arbitration by planner and objector', () => {
  const world = sharedWorld({ adjudicators: ['senior'] });

  test('two refusals buy one more revision, with the round count reset once', async () => {
    const run = await submitPlanned(world, { review: objectsToPlans });
    const { retries } = await run.reach('review_ceiling');
    const hearing = ['review', 'plan_fix', 'review', 'arbitrate', 'arbitrate'];
    expect(fields(run.calls(), 'role')).toEqual(['spec', 'plan', ...hearing, 'plan_fix', ...hearing]);
    expect(retries.filter(({ category }) => category === 'arbitration_revise')).toHaveLength(1);
  });

  test.for([
    ['ask', 'review_ceiling'],
    ['proceed', 'ready'],
    ['stop', 'rejected'],
  ] as const)('a split under tieBreak: %s ends as %s', async ([tieBreak, outcome]) => {
    const arbitrate = (call: AgentCall) => call.ruling(call.agent === 'senior' ? 'cleared' : 'rejected');
    const run = await submitPlanned(world, { review: objectsToPlans, arbitrate }, { review: { tieBreak } });
    expect((await run.reach(outcome)).adjudications).toHaveLength(2);
  });
});

describe.concurrent('a layered review', () => {
  const world = sharedWorld();
  /** Eight tasks in two clusters, with changes to some. */
  const large = (changes: Record<number, object> = {}) =>
    plan(...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => task(n, { files: [n <= 4 ? 'left' : 'right'], ...changes[n] })));
  const [LEFT, RIGHT] = ['T-1,T-2,T-3,T-4', 'T-5,T-6,T-7,T-8'];
  const groups = (calls: AgentCall[]) => calls.map((call) => call.task ?? 'index').sort();

  test.for([
    ['six tasks', plan(...large().tasks.slice(1, 7)), 1],
    ['one cluster above two thirds', large({ 5: { files: ['left'] }, 6: { files: ['left'] } }), 1],
    ['eight clusters, packed into five groups', plan(...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => task(n))), 6],
  ] as const)('of %s takes the reviews that it should', async ([, written, reviews]) => {
    const run = await submitPlanned(world, { plan: () => written }, HOLD);
    await run.reach('plan_approval');
    expect(run.calls('review')).toHaveLength(reviews);
  });

  test.for<[string, Script['plan_fix'], string[]]>([
    [
      'the overview',
      () => ({ ...large({ 8: { dependsOn: ['T-1'] } }), overview: 'Otherwise.' }),
      [LEFT, RIGHT, 'index'],
    ],
    [
      "another group's dependency",
      () => large({ 1: { description: 'Otherwise' }, 8: { dependsOn: ['T-1'] } }),
      [LEFT, RIGHT, 'index'],
    ],
    [
      'a task that nothing depends on',
      () => large({ 2: { description: 'Otherwise' }, 8: { dependsOn: ['T-1'] } }),
      [LEFT, 'index'],
    ],
  ])('looks again at what a change to %s touches', async ([, plan_fix, again]) => {
    const review = (call: AgentCall) => (call.nth <= 3 && call.task === LEFT ? call.objection() : call.approval());
    const run = await submitPlanned(
      world,
      { plan: () => large({ 8: { dependsOn: ['T-1'] } }), review, plan_fix },
      HOLD,
    );
    await run.reach('plan_approval');
    expect(groups(run.calls('review').slice(3))).toEqual(again);
  });

  test('pays for no finished call again, after a failure or a crash of the server', async ({ world }) => {
    await world.start();
    const restarted = latch();
    let canRead = false;
    const review = async (call: AgentCall) => {
      if (call.task !== RIGHT) return call.approval();
      await restarted.opened;
      return canRead ? call.approval() : 'No idea.';
    };
    const run = await submitPlanned(world, { plan: () => large(), review }, HOLD);
    await run.until(
      'two verdicts and one live call',
      ({ steps, reviews }) => reviews.length === 2 && steps.length === 5,
    );
    await world.server.restart();
    restarted.open();
    await run.reach('no_verdict');
    canRead = true;
    await run.act('resume');
    await run.reach('plan_approval');
    expect(groups(run.calls('review'))).toEqual([LEFT, RIGHT, RIGHT, RIGHT, 'index']);
  });
});
