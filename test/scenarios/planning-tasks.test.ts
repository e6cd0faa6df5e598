import { describe, expect, test } from 'vitest';
import { type AgentCall, fields, never, type Script, sharedWorld } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const world = sharedWorld({
  agents: { junior: {}, spare: {}, senior: {} },
  tiers: { standard: ['junior', 'spare'], complex: ['senior'] },
});

const makes = (call: AgentCall) => call.write(`${call.task}.txt`, 'made\n');
const writesTest = (call: AgentCall) => call.write(`${call.task}.test.sh`, `test -e ${call.task}.txt\n`);
/** Does the wrong thing the first time, along with a stray file that must not survive. */
const slipsOnce = (command: string, proper: (call: AgentCall) => unknown) => (call: AgentCall) =>
  call.nth === 1 ? call.sh(`touch stray.txt; ${command}`).then(() => 'Done.') : proper(call);

describe.concurrent("a plan's task", () => {
  test('is implemented by another agent than wrote its tests, whose red commit is not verified', async () => {
    const run = await submitPlanned(world, {}, { verify: ['sh T-1.test.sh'], fixAttempts: 0 });
    expect((await run.reach('ready')).plan?.tasks).toMatchObject([{ phase: 'done' }]);
    expect(fields(run.calls('write_tests', 'implement'), 'agent')).toEqual(['junior', 'spare']);
  });

  test('of high complexity goes to the complex tier, and the next one does not', async () => {
    const tasks = [task(1, { complexity: 'high', tdd: false }), task(2, { tdd: false })];
    const run = await submitPlanned(world, { plan: () => plan(...tasks) });
    await run.reach('ready');
    expect(fields(run.calls('implement'), 'task', 'agent')).toEqual(['T-1 senior', 'T-2 junior']);
    const { brief } = run.calls('review').findLast((call) => call.task === 'T-2') ?? { brief: '' };
    expect([brief.includes('+++ b/T-2.txt'), brief.includes('+++ b/T-1.txt')]).toEqual([true, false]);
  });

  test('writes no tests when there is no test command', async () => {
    const run = await submitPlanned(world, {}, { test: null });
    await run.reach('ready');
    expect(run.calls('write_tests')).toEqual([]);
  });

  test.for<[string, Script]>([
    ['tests_not_written', { write_tests: slipsOnce('true', writesTest) }],
    ['tests_not_green', { implement: slipsOnce('true', makes) }],
    ['tests_deleted', { implement: slipsOnce('rm T-1.test.sh', makes) }],
    ['code_not_written', { implement: (call) => (call.nth === 1 ? 'Nothing to do.' : makes(call)) }],
  ])('that fails the gate %s is undone and tried again', async ([category, script]) => {
    const { retries, head } = await (await submitPlanned(world, script)).reach('ready');
    expect(fields(retries, 'category', 'task')).toEqual([`${category} T-1`]);
    expect(world.repo.changed('main', head)).toEqual(['T-1.test.sh', 'T-1.txt']);
  });

  test('that keeps failing a gate asks the operator, who can add attempts', async () => {
    const implement = (call: AgentCall) => (call.nth <= 2 ? call.change() : makes(call));
    const run = await submitPlanned(world, { implement }, { plan: { attempts: 2 } });
    await run.reach('checks_failing');
    expect(run.calls('implement')).toHaveLength(2);
    await run.act('extend', { fixes: 1 });
    await run.reach('ready');
  });

  test('whose rework breaks its tests does not become ready', async () => {
    const review = (call: AgentCall) => (call.nth === 2 ? call.objection() : call.approval());
    const rework = (call: AgentCall) => call.sh('rm -f T-1.txt').then(call.change);
    const run = await submitPlanned(world, { review, rework, fix: (call) => call.write('T-1.txt', 'again\n') });
    const { head, state } = await run.until('rest', ({ state }) => state === 'ready' || state === 'needs_operator');
    expect(state === 'needs_operator' || world.repo.changed('main', head).includes('T-1.txt')).toBe(true);
  });

  test("cleared at its ceiling does not spare later tasks, or the run's review", async () => {
    const review = (call: AgentCall) => (call.task === 'T-1' ? call.objection() : call.approval());
    const script = { review, plan: () => plan(task(1, { tdd: false }), task(2, { tdd: false })) };
    const run = await submitPlanned(world, script, { review: { rounds: 1, adjudicate: false } });
    await run.act('clear', { head: (await run.reach('review_ceiling')).head, reason: 'Good enough' });
    await run.reach('ready');
    expect(fields(run.calls('review').slice(1), 'lens', 'task')).toEqual(['task T-1', 'task T-2', 'diff undefined']);
  });

  test('goes on from its tests after a stop', async () => {
    const run = await submitPlanned(world, { implement: (call) => (call.nth === 1 ? never() : makes(call)) });
    await run.call('implement');
    await run.act('stop');
    await run.reach('stopped');
    await run.act('resume');
    await run.reach('ready');
    expect(run.calls('spec', 'plan', 'write_tests')).toHaveLength(3);
  });

  test('adds to the default limits, but not to one that the user set', async () => {
    const script = { plan: () => plan(...[1, 2, 3, 4, 5, 6].map((n) => task(n))) };
    const run = await submitPlanned(world, script, { plan: { approval: 'required' }, budget: { usd: 25 } });
    const { budget } = await run.reach('plan_approval');
    expect(budget.usd).toBe(25);
    expect(budget.calls).toBeGreaterThan(60);
  });
});
