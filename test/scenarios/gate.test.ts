// Ways in which work could slip past the gate, or a run stand still for no reason.
import { describe, expect } from 'vitest';
import { fields, sharedWorld, test } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const world = sharedWorld();
const DIFF = { review: { policy: 'diff_only' } };

describe.concurrent('nothing is ready or merged', () => {
  test('once its settings require an approval that it lacks', async () => {
    const repo = world.newRepo();
    const run = await world.submit({ repo: repo.path, settings: { ...DIFF, verify: ['true'] } });
    const { base } = await run.reach('ready');
    await run.act('reconfigure', { settings: { review: { approval: 'required' }, deliver: 'merge' } });
    await run.reach('approval_required');
    expect(repo.git('rev-parse', 'main')).toBe(base);
  });

  test('unattended, if it holds the unreviewed work of a run that it comes after', async () => {
    const repo = world.newRepo();
    const first = await world.submit({ repo: repo.path, settings: { review: { policy: 'off' } } });
    const second = await world.submit(
      { repo: repo.path, after: [first.id], settings: { ...DIFF, verify: ['true'], deliver: 'merge' } },
      { implement: (call) => call.write('second.txt', 'more\n') },
    );
    expect((await second.reach('ready')).detail).toContain('may not land unattended');
  });

  test('by clearing a planned task that nobody has written', async () => {
    const run = await submitPlanned(world, {
      plan: () => plan(task(1, { tdd: false }), task(2, { tdd: false })),
      implement: (call) => (call.task === 'T-1' ? call.write('T-1.txt', 'made\n') : call.exit(1)),
    });
    const { head } = await run.reach('agent_failed');
    expect((await run.attempt('clear', { head, reason: 'Fine', despiteChecks: true })).status).toBe(409);
  });

  test('over a false tick, however the reviewer quotes the box', async () => {
    const run = await world.submit(
      {
        steps: [{ title: 'Garden', items: ['Water `it`.'] }],
        settings: { review: { ...DIFF.review, rounds: 1, adjudicate: false } },
      },
      {
        implement: (call) => call.change().then(() => call.write('.countersign/STATUS.md', '- [x] Water `it`.\n')),
        review: (call) => call.approval({ checklist: [{ text: '[x] water it', state: 'not_done' }] }),
      },
    );
    expect((await run.reach('review_ceiling')).checklist).toMatchObject([{ done: false }]);
  });

  test('by a ruling under which the worktree changed', async () => {
    const run = await world.submit(
      { settings: { review: { ...DIFF.review, rounds: 1 } } },
      {
        review: (call) => call.objection('Cents are dropped'),
        adjudicate: (call) => call.write('README.md', 'mended\n').then(() => call.ruling('cleared')),
      },
    );
    expect(fields((await run.reach('review_ceiling')).adjudications, 'outcome')).toEqual(['stale_head']);
  });

  test('onto a base that has since dropped the commit it began from', async () => {
    const repo = world.newRepo();
    repo.commit({ 'secret.txt': 'oops\n' });
    const run = await world.submit({ repo: repo.path, settings: DIFF });
    const { head } = await run.reach('ready');
    repo.git('reset', '--quiet', '--hard', 'HEAD~1');
    await run.act('merge', { head });
    expect((await run.reach('delivery_failed')).detail).toContain('rewritten');
    expect(repo.git('ls-tree', '--name-only', 'main')).not.toContain('secret.txt');
  });
});

test('a queued run does not build on a dependency that was rejected meanwhile', async ({ world }) => {
  await world.start();
  const first = await world.submit({ settings: DIFF });
  await first.reach('ready');
  await world.admin.trpc.machine.pauseIntake.mutate({ paused: true });
  const second = await world.submit({ after: [first.id] });
  await first.act('reject');
  await world.admin.trpc.machine.pauseIntake.mutate({ paused: false });
  expect((await second.reach('dependency_failed')).operations).toEqual([]);
});

test('resume uses an agent that was added to the settings meanwhile', async ({ world }) => {
  await world.start({ agents: { junior: {} }, tiers: { standard: ['junior'] } });
  const run = await world.submit({ settings: DIFF });
  await run.reach('no_reviewer');
  world.configure();
  await run.act('resume');
  expect(fields((await run.reach('ready')).reviews, 'agent')).toEqual(['senior']);
});

test('a request that could never succeed is refused before anyone is paid', async () => {
  for (const bad of [{ outputs: ['../outside'] }, { settings: { verify: 'a\0b' } }]) {
    const { status } = await world.admin.rest('POST', '/runs', { repo: world.repo.path, task: 'Do it.', ...bad });
    expect(status).toBe(400);
  }
});
