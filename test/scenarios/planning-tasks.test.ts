import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type AgentCall, fields, never, type Script, sharedWorld, writeFiles } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';
import { SANDBOX_WORKS } from '../support/sandbox.ts';

const world = sharedWorld({
  agents: { junior: {}, spare: {}, senior: {} },
  tiers: { standard: ['junior', 'spare'], complex: ['senior'] },
});

const makes = (call: AgentCall) => call.write(`${call.task}.txt`, 'made\n');
const writesTest = (call: AgentCall) => call.write(`${call.task}.test.sh`, `test -e ${call.task}.txt\n`);
/** Does the wrong thing the first time, along with a stray file. */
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

  test.for<[string, Script, string[]]>([
    ['tests_not_written', { write_tests: slipsOnce('true', writesTest) }, []],
    ['tests_not_green', { implement: slipsOnce('true', makes) }, ['stray.txt']],
    ['tests_deleted', { implement: slipsOnce('rm T-1.test.sh', makes) }, ['stray.txt']],
    ['tests_modified', { implement: slipsOnce('echo true >T-1.test.sh', makes) }, ['stray.txt']],
    ['code_not_written', { implement: (call) => (call.nth === 1 ? 'Nothing to do.' : makes(call)) }, []],
  ])(
    "that fails the gate %s is tried again, with the tests as written and an implementer's code",
    async ([category, script, kept]) => {
      const { retries, head } = await (await submitPlanned(world, script)).reach('ready');
      expect(fields(retries, 'category', 'task')).toEqual([`${category} T-1`]);
      expect(world.repo.changed('main', head)).toEqual(['T-1.test.sh', 'T-1.txt', ...kept]);
      expect(world.repo.git('show', `${head}:T-1.test.sh`)).toBe('test -e T-1.txt');
      const subjects = world.repo.git('log', '--format=%s', `main..${head}`);
      expect(subjects.includes('Put back the changed tests')).toBe(/modified|deleted/.test(category));
    },
  );

  test('whose tests are disputed has them corrected without the code, which then comes back', async () => {
    const run = await submitPlanned(world, {
      write_tests: (call) =>
        call.nth === 1
          ? call.write('T-1.test.sh', 'cat T-7.txt\n')
          : call.sh('test ! -e T-1.txt && echo "cat T-1.txt" >T-1.test.sh').then(() => 'It was a typo.'),
      implement: (call) =>
        call.nth === 1
          ? call.sh('touch T-1.txt; echo true >T-1.test.sh').then(() => ({ wrongTests: 'There is no T-7.' }))
          : 'It needs no change.',
    });
    const { head, plan } = await run.reach('ready');
    expect(fields(plan?.tasks[0].notes ?? [], 'kind', 'text')).toEqual([
      'tests_disputed There is no T-7.',
      'dispute_answered It was a typo.',
    ]);
    expect(run.calls('write_tests')[1].brief).toContain('There is no T-7.');
    expect(run.calls('implement')[1].brief).toMatch(/cat: T-1.txt: No such file.*It was a typo/s);
    expect(world.repo.git('show', `${head}:T-1.test.sh`)).toBe('cat T-1.txt');
    expect(fields(run.calls('review').slice(1), 'agent')).not.toContain(run.calls('implement')[0].agent);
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

  test.runIf(SANDBOX_WORKS)(
    "keeps its tests locked through a person's commits and rebase, at their version",
    async () => {
      const repo = world.newRepo();
      const worktree = () => join(world.home, 'worktrees', run.id);
      const git = (...args: string[]) => repo.git('-C', worktree(), ...args);
      function commitByHand(path: string, text: string) {
        writeFiles(worktree(), { [path]: text });
        git('add', path);
        git('commit', '--quiet', '--message', `Write ${path}`);
      }
      async function writeTests(call: AgentCall) {
        if (call.nth > 1) return call.sh('for name in a b c; do echo "test -e T-1.txt" > $name.test.sh; done');
        commitByHand('NOTES.md', 'Mine.\n');
        return call.write('stray.txt', 'No test.\n');
      }
      async function implement(call: AgentCall) {
        if (call.nth > 1) return call.nth === 2 ? call.sh('touch T-1.txt; echo true > a.test.sh') : 'Done.';
        await call.write('b.test.sh', 'true\n');
        commitByHand('a.test.sh', 'test -f T-1.txt\n');
        await run.act('stop');
        return never();
      }
      const run = await submitPlanned(world, { write_tests: writeTests, implement }, {}, repo);
      await run.reach('stopped');
      repo.commit({ 'base.test.sh': 'true\n' });
      git('rebase', '--quiet', 'main');
      commitByHand('c.test.sh', 'test -r T-1.txt\n');
      await run.act('resume');
      const { head, plan: done } = await run.reach('ready');
      expect(['NOTES.md', 'a.test.sh', 'b.test.sh', 'c.test.sh'].map((path) => repo.read(head, path))).toEqual([
        'Mine.',
        'test -f T-1.txt',
        'test -e T-1.txt',
        'test -r T-1.txt',
      ]);
      expect(fields(done.tasks[0].notes, 'kind', 'text')).toEqual(['tests_put_back a.test.sh, b.test.sh']);
    },
  );

  test('adds to the default limits, but not to one that the user set', async () => {
    const script = { plan: () => plan(...[1, 2, 3, 4, 5, 6].map((n) => task(n))) };
    const run = await submitPlanned(world, script, { plan: { approval: 'required' }, budget: { usd: 25 } });
    const { budget } = await run.reach('plan_approval');
    expect(budget.usd).toBe(25);
    expect(budget.calls).toBeGreaterThan(60);
  });
});
