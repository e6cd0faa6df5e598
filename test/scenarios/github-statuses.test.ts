import { expect } from 'vitest';
import { deliver, test } from '../support/github/index.ts';
import { never, until } from '../support/index.ts';

const NO_POLLS = { poll: '1h' };
const FORBIDDEN = { status: 403, body: { message: 'Not now' } };
const ALWAYS = Number.POSITIVE_INFINITY;

test('the status follows the run without a poll, through an outage and a restart', async ({
  world,
  github,
  project,
}) => {
  project.checks = () => [{ name: 'test', conclusion: null }];
  await world.start(github.settings(NO_POLLS));
  const run = await deliver(world, project, {}, { rework: never });
  const { head } = await run.reach('forge_checks');
  const becomes = (state: string) => until(`the status ${state}`, () => project.standing(head) === state);

  await run.act('stop');
  await becomes('pending');
  await run.act('resume');
  await becomes('success');
  await run.act('reconfigure', { settings: { review: { approval: 'required' } } });
  await becomes('pending');

  project.fail('repos/create-commit-status', FORBIDDEN, 2);
  await run.act('reconfigure', { settings: { review: { approval: 'auto' } } });
  await becomes('success');

  project.fail('repos/create-commit-status', FORBIDDEN, ALWAYS);
  await run.act('revise', { message: 'Round half up' });
  await world.server.kill();
  project.mishaps.clear();
  await world.server.start();
  await becomes('pending');
  await run.act('reject');
  await becomes('failure');
});

test('a push whose step failed leaves no success behind', async ({ world, github, project }) => {
  await world.start(github.settings(NO_POLLS));
  project.fail('pulls/list-reviews', FORBIDDEN, ALWAYS);
  const run = await deliver(world, project);
  const { head, pullRequest } = await run.reach('delivery_failed');
  expect([pullRequest, project.statuses[0].state]).toEqual([null, 'success']);
  await until('the status to be withdrawn', () => project.standing(head) === 'pending');
});

test("a rejection succeeds only once the pull request has left GitHub's merge queue unmerged", async ({
  world,
  github,
  project,
}) => {
  project.hasMergeQueue = true;
  await world.start(github.settings({ ...NO_POLLS, checksGrace: '1ms' }));
  const run = await deliver(world, project);
  await run.act('merge', { head: (await run.reach('ready')).head });
  await run.until('the queue', ({ pullRequest }) => pullRequest?.mergeState === 'queued');
  const { queuedAs } = project.pull;

  Object.assign(project.pull, { state: 'merged', queuedAs: undefined });
  await expect(run.act('reject')).rejects.toThrow('has just merged');
  Object.assign(project.pull, { state: 'open', queuedAs });
  project.fail('graphql', FORBIDDEN, ALWAYS);
  await expect(run.act('reject')).rejects.toThrow('may still be merged');
  project.mishaps.clear();
  await run.act('reject');
  expect(project.pull.queuedAs).toBeUndefined();
});
