import type { SubmitRequest } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import { type AgentCall, fields, latch, never, type Script, sharedWorld } from '../support/index.ts';

const world = sharedWorld();
const STATUS = '.countersign/STATUS.md';
const STEPS = [
  { title: 'Survey', items: ['Find the floats', 'List the callers'] },
  { title: 'Convert', items: ['Use integers'] },
];

/** Ticks the first boxes of the list, and leaves the rest open. */
async function tickTo(call: AgentCall, count: number) {
  const lines = (await call.sh(`cat ${STATUS}`)).output.split('\n');
  await call.write(STATUS, lines.map((line, n) => line.replace(/\[.\]/, n < count ? '[x]' : '[ ]')).join('\n'));
}
const finishesStep = (call: AgentCall) => call.change().then(() => tickTo(call, call.task === '1' ? 2 : 3));

const submit = (script: Script = {}, request: Partial<SubmitRequest> = {}) =>
  world.submit(
    { mode: 'checklist', steps: STEPS, ...request, settings: { review: { policy: 'diff_only' }, ...request.settings } },
    { implement: finishesStep, ...script },
  );

describe.concurrent('a checklist', () => {
  test('has a status file of its boxes alone, whose ticks show while the agent works', async () => {
    const run = await submit({ implement: (call) => tickTo(call, 1).then(never) });
    await run.until('the tick', ({ checklist }) => checklist[0].done);
    const { output } = await run.calls()[0].sh(`cat ${STATUS}`);
    expect(output).toBe('- [x] Find the floats\n- [ ] List the callers\n- [ ] Use integers');
    await run.act('stop');
  });

  test('is checked at the end of each step, not each iteration, and always in fresh conversations', async () => {
    const implement = async (call: AgentCall) => {
      await call.emit({ type: 'conversation', id: 'talk' });
      await call.change();
      await tickTo(call, call.nth);
    };
    const run = await submit({ implement }, { settings: { verify: ['test -e implement-2.txt'], fixAttempts: 0 } });
    await run.reach('ready');
    expect(fields(run.calls('implement'), 'task', 'resume')).toEqual(['1 undefined', '1 undefined', '2 undefined']);
    expect((await run.events('verify_step')).filter(({ command }) => command.startsWith('test'))).toHaveLength(2);
  });

  test('may have a step that changes no file, but not only such steps', async () => {
    const ticks = (call: AgentCall) => tickTo(call, call.task === '1' ? 2 : 3);
    const run = await submit({ implement: (call) => (call.task === '1' ? ticks(call) : finishesStep(call)) });
    expect(world.repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-2.txt']);
    await (await submit({ implement: ticks })).reach('no_change');
  });

  test('gives up on a step after 20 iterations, commits or not', async () => {
    const run = await submit({ implement: (call) => call.change() });
    await run.reach('agent_failed');
    expect(run.calls()).toHaveLength(20);
  });

  test.for<[string, Script['implement']]>([
    ['deleting the status file', (call) => call.sh(`rm ${STATUS}`).then(() => 'Done.')],
    ['deleting the open boxes', (call) => call.write(STATUS, '- [x] Find the floats\n')],
    ['ticking and unticking one box', (call) => tickTo(call, call.nth % 2)],
  ])('is not finished by %s', async ([, implement]) => {
    const run = await submit({ implement });
    expect((await run.reach('agent_failed')).checklist[1].done).toBe(false);
    expect(run.calls().length).toBeLessThanOrEqual(4);
  });

  test("at review level 1 has each step's list reviewed, and a rejection is only advice", async () => {
    const review = (call: AgentCall) =>
      call.lens === 'plan' ? call.objection(`Mind trap ${call.task}`) : call.approval();
    const run = await submit({ review }, { reviewLevel: 1 });
    await run.reach('ready');
    expect(fields(run.calls(), 'role')).toEqual(['review', 'implement', 'review', 'implement', 'review']);
    expect(run.calls('implement')[1].brief).toContain('Mind trap 2');
  });

  test("at review level 2 also has each step's diff reviewed and reworked", async () => {
    const review = (call: AgentCall) => (call.nth === 2 ? call.objection() : call.approval());
    const run = await submit({ review }, { reviewLevel: 2 });
    await run.reach('ready');
    const lenses = ['plan 1', 'task 1', 'task 1', 'plan 2', 'task 2', 'diff undefined'];
    expect(fields(run.calls('review'), 'lens', 'task')).toEqual(lenses);
  });

  test('without steps, and steps without it, are refused', async () => {
    await expect(submit({}, { steps: [] })).rejects.toThrow(/steps/);
    await expect(submit({}, { mode: 'planned' })).rejects.toThrow(/steps/);
  });
});

describe.concurrent('runs that depend on each other', () => {
  const settings = { review: { policy: 'off' } } as const;
  const writes = (file: string): Script => ({ implement: (call) => call.write(file, `${call.runId}\n`) });

  test('start from a base that holds the work of all that they come after', async () => {
    const earlier = [
      await world.submit({ settings }, writes('left.txt')),
      await world.submit({ settings }, writes('right.txt')),
    ];
    const { base, head } = await (await world.submit({ settings, after: fields(earlier, 'id') })).reach('ready');
    expect(world.repo.changed('main', base)).toEqual(['left.txt', 'right.txt']);
    expect(world.repo.changed(base, head)).toEqual(['implement-1.txt']);
  });

  test('ask before any call if that work conflicts', async () => {
    const earlier = [
      await world.submit({ settings }, writes('same.txt')),
      await world.submit({ settings }, writes('same.txt')),
    ];
    const run = await world.submit({ settings, after: fields(earlier, 'id') });
    const { detail, evidence } = await run.reach('needs_operator');
    expect([`${detail} ${evidence}`.includes('same.txt'), run.calls()]).toEqual([true, []]);
  });

  test('ask if one ends otherwise, and resume goes on without it', async () => {
    const first = await world.submit(
      { settings },
      { implement: (call) => call.write('unwanted.txt', 'x').then(never) },
    );
    const second = await world.submit({ settings, after: [first.id] });
    await first.call('implement');
    await first.act('reject');
    await second.reach('dependency_failed');
    await second.act('resume');
    expect(world.repo.changed('main', (await second.reach('ready')).head)).toEqual(['implement-1.txt']);
    await expect(world.submit({ after: ['no-such-run'] })).rejects.toThrow(/no-such-run/);
  });

  test('share one repository when they come from its linked worktrees', async () => {
    const checkout = world.newRepo();
    const repo = checkout.path;
    const linked = `${repo}-linked`;
    checkout.git('worktree', 'add', '--quiet', '-b', 'side', linked);
    const written = latch();
    const first = await world.submit(
      { repo, settings, scope: ['src/**'] },
      { implement: (call) => written.opened.then(call.change) },
    );
    await first.call('implement');
    const overlapping = await world.submit({ repo: linked, settings, scope: ['src/**'] });
    const dependant = await world.submit({ repo: linked, settings, after: [first.id] });
    expect((await overlapping.get()).detail).toMatch(/scope overlaps/);
    written.open();
    expect((await dependant.reach('ready')).base).toBe((await first.get()).head);
    await overlapping.reach('ready');
  });

  test('take turns if their scopes overlap, and not otherwise', async () => {
    const repo = world.newRepo().path;
    const release = latch();
    const first = await world.submit(
      { repo, settings, scope: ['src/**'] },
      { implement: (call) => release.opened.then(call.change) },
    );
    const overlapping = await world.submit({ repo, settings, scope: ['src/totals.ts'] });
    await (await world.submit({ repo, settings, scope: ['docs/**'] })).reach('ready');
    expect([(await overlapping.get()).state, overlapping.calls()]).toEqual(['queued', []]);
    release.open();
    for (const run of [first, overlapping]) await run.reach('ready');
  });
});
