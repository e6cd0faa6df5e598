import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { fields, sharedWorld, test, writeFiles } from '../support/index.ts';

describe.concurrent("a run's own agents", () => {
  const world = sharedWorld({ review: { policy: 'diff_only' } });

  test('come from a task file, and a flag replaces its list', async () => {
    const task = '---\nwriters: judge, senior\nreview: { reviewers: [senior] }\n---\n# Round the totals\n';
    writeFiles(world.folder, { 'task.md': task });
    const { stdout } = await world.cli([
      'run',
      '--file',
      join(world.folder, 'task.md'),
      '--reviewer',
      'junior',
      '--json',
    ]);
    const { steps, settings } = await world.run(JSON.parse(stdout).id).reach('ready');
    expect(fields(steps, 'role', 'agent')).toEqual(['implement judge', 'review junior']);
    expect(settings).toMatchObject({ writers: ['judge', 'senior'], review: { reviewers: ['junior'] } });
  });

  test.for([
    [{ writers: ['jugde'] }, 'writers: there is no agent "jugde". Did you mean "judge"?'],
    [{ review: { reviewers: ['constructor'] } }, 'review.reviewers: there is no agent "constructor"'],
    [{ writers: ['judge', 'judge'] }, 'must not name an agent twice'],
    [{ writers: ['judge'], review: { reviewers: ['judge'] } }, 'other than the writer, judge'],
  ])('are refused as %j', async ([settings, cause]) => {
    await expect(world.submit({ settings })).rejects.toThrow(cause as string);
  });

  test("in a repository's file are checked unless the request replaces them, which tightenOnly may not", async () => {
    const repo = world.newRepo({ 'countersign.yaml': 'writers: [elsewhere]' }).path;
    await expect(world.submit({ repo })).rejects.toThrow(/no agent "elsewhere".*countersign\.yaml names it/);
    const settings = { writers: ['judge'] };
    await expect(world.submit({ repo, settings, tightenOnly: true })).rejects.toThrow('writers (it chooses');
    const run = await world.submit({ repo, settings });
    await run.reach('ready');
    await expect(run.act('reconfigure', { settings: { writers: ['nobody'] } })).rejects.toThrow('no agent "nobody"');
  });
});

test('a run whose only writer is removed asks, and goes on when it is back', async ({ world }) => {
  await world.start({ review: { policy: 'off' } });
  const run = await world.submit({ settings: { writers: ['judge'] } });
  await run.reach('ready');
  world.configure({ agents: { junior: {} }, tiers: { standard: ['junior'] }, review: { policy: 'off' } });
  await run.act('reconfigure', { settings: { fixAttempts: 1 } });
  await run.act('revise', { message: 'Round down.' });
  expect((await run.reach('providers_unavailable')).detail).toContain('no longer have such an agent');
  world.configure({ review: { policy: 'off' } });
  await run.reach('ready');
  expect(fields(run.calls(), 'agent')).toEqual(['judge', 'judge']);
});
