import { expect } from 'vitest';
import { deliver, GITHUB_TOKEN, test } from '../support/github/index.ts';
import { type AgentCall, fields, latch, until, writeFiles } from '../support/index.ts';
import { openProxy } from '../support/proxy.ts';

const BAD_GATEWAY = { status: 502, body: { message: 'Server Error' } };
const FORBIDDEN = { status: 403, body: { message: 'Resource not accessible by personal access token' } };
const ALWAYS = Number.POSITIVE_INFINITY;
/** With this, only the run's own steps read the pull request. */
const NO_POLLS = { poll: '1h', checksGrace: '1ms' };

test('a crash between creating the pull request and recording it makes no second one', async ({
  world,
  github,
  project,
}) => {
  await world.start(github.settings());
  project.fail('pulls/create', 'withheld');
  const run = await deliver(world, project);
  await until('the pull request', () => project.pulls.length > 0);
  await world.server.restart();
  const { head, pullRequest } = await run.reach('ready');
  expect([pullRequest?.number, project.pulls.length, project.standing(head)]).toEqual([1, 1, 'success']);
});

test('a push that hangs does not hold up a stop', async ({ world, github, project }) => {
  await world.start(github.settings(NO_POLLS));
  const push = latch();
  const implement = (call: AgentCall) => {
    github.onHangingGit = push.open;
    return call.change();
  };
  const run = await deliver(world, project, {}, { implement });
  await push.opened;
  await run.act('stop');
  await run.reach('stopped');
  github.onHangingGit = null;
  await run.act('resume');
  const { head } = await run.reach('ready');
  expect([project.pulls.length, project.standing(head), run.calls().length]).toEqual([1, 'success', 2]);
});

test('a lost reply and a passing 5xx are ridden out, and an outage is waited out', async ({
  world,
  github,
  project,
}) => {
  await world.start(github.settings());
  project.fail('pulls/create', 'lost');
  project.fail('repos/create-commit-status', BAD_GATEWAY);
  const other = github.newProject();
  other.fail('pulls/create', BAD_GATEWAY, ALWAYS);
  const [lucky, unlucky] = [await deliver(world, project), await deliver(world, other)];
  await lucky.reach('ready');
  expect(project.pulls).toHaveLength(1);
  expect((await unlucky.reach('forge_checks')).detail).toContain('/pulls with 502 (Server Error)');
  other.mishaps.clear();
  await unlucky.reach('ready');
  expect(fields(unlucky.calls(), 'role')).toEqual(['implement', 'review']);
});

test('both kinds of rate limit are waited out in silence, with nobody asked', async ({ world, github, project }) => {
  await world.start(github.settings());
  // GitHub's clock is years from ours here, and only the difference may count.
  const primary = {
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': '1700000002',
    date: new Date(17e11).toUTCString(),
  };
  project.fail('pulls/create', { status: 403, headers: primary, body: { message: 'API rate limit exceeded' } });
  const secondary = { message: 'You have exceeded a secondary rate limit.' };
  project.fail('repos/create-commit-status', { status: 429, headers: { 'retry-after': '1' }, body: secondary });
  const run = await deliver(world, project);
  await run.reach('ready');
  const silences = project.requests.flatMap(({ status, at }, place) =>
    status > 400 ? project.requests[place + 1].at - at : [],
  );
  expect(silences.map((ms, place) => ms >= [2000, 1000][place])).toEqual([true, true]);
  const changes = await run.events('state_change');
  expect(changes.filter(({ detail }) => detail?.includes('rate limit'))).toHaveLength(2);
  expect(changes.map(({ to }) => to)).not.toContain('needs_operator');
  expect(project.pulls).toHaveLength(1);
});

test('a refused read before a rework holds the run, and a merged pull request ends it', async ({
  world,
  github,
  project,
}) => {
  project.checks = () => [{ name: 'test', conclusion: 'success' }];
  await world.start(github.settings(NO_POLLS));
  const run = await deliver(world, project);
  await run.reach('ready');
  project.fail('pulls/get', { status: 404, body: { message: 'Not Found' } });
  await run.act('revise', { message: 'Round half up' });
  expect(await run.reach('delivery_failed')).toMatchObject({
    detail: expect.stringContaining('404'),
    pullRequest: { state: 'open' },
  });
  await run.act('resume');
  await run.reach('ready');
  expect((await run.call('rework')).brief).toContain('Round half up');

  project.pull.state = 'merged';
  await run.act('revise', { message: 'And once more' });
  await run.reach('merged');
  expect(run.calls('rework')).toHaveLength(1);
});

test('the Merge action reads first, and merges neither red CI nor a foreign push', async ({
  world,
  github,
  project,
}) => {
  project.checks = () => [{ name: 'test', conclusion: 'success' }];
  await world.start(github.settings(NO_POLLS));
  const run = await deliver(world, project);
  const { head, branch } = await run.reach('ready');
  project.checks = (nth) => [{ name: 'test', conclusion: nth === 1 ? 'failure' : 'success' }];
  await run.act('merge', { head });
  const fixed = await run.reach('ready');
  expect([run.calls('fix').length, project.count('pulls/merge-async')]).toEqual([1, 0]);

  project.pull.staleHead = fixed.head;
  const theirs = project.push(branch, { 'theirs.txt': 'by hand\n' });
  await run.act('merge', { head: fixed.head });
  expect((await run.reach('forge_checks')).head).toBe(theirs);
  expect([project.pull.state, run.calls('review').at(-1)?.head]).toEqual(['open', theirs]);
});

test("a rejected run's pull request is closed, even one never recorded or refused at first", async ({
  world,
  github,
  project,
}) => {
  await world.start(github.settings());
  project.fail('repos/create-commit-status', FORBIDDEN);
  const unrecorded = await deliver(world, project);
  expect((await unrecorded.reach('delivery_failed')).pullRequest).toBeNull();
  await unrecorded.act('reject');
  await until('it to be closed', () => project.pull.state === 'closed');

  const other = github.newProject();
  const run = await deliver(world, other);
  await run.reach('ready');
  other.fail('pulls/update', FORBIDDEN, ALWAYS);
  await run.act('reject');
  await run.until('a warning', ({ warnings }) => warnings.some((text) => text.includes('could not be closed')));
  other.mishaps.clear();
  await run.until('it to be closed', ({ pullRequest }) => pullRequest?.state === 'closed');
  expect(other.pull.comments).toHaveLength(1);
});

test("requests to GitHub and to webhooks go through the server's proxy", async ({ world, github, project }) => {
  const { address, requests } = await openProxy();
  world.env.HTTPS_PROXY = address;
  const notify = [{ url: 'https://127.0.0.1:9002/hook', format: 'webhook' }];
  await world.start({ ...github.settings({ apiUrl: 'https://127.0.0.1:9001/api/v3' }), notify });
  await world.submit({ settings: { review: { policy: 'off' } } });
  await expect(deliver(world, project)).rejects.toThrow('GitHub could not be reached');
  expect(requests).toContain('CONNECT 127.0.0.1:9001');
  await until('the notification', () => requests.includes('CONNECT 127.0.0.1:9002'));
});

test('without the variable, the token comes from gh, and a refused one is asked for again', async ({
  world,
  github,
  project,
}) => {
  delete world.env.FORGE_TOKEN;
  await world.start(github.settings());
  await expect(deliver(world, project)).rejects.toThrow(
    'There is no GitHub token. Start the server with FORGE_TOKEN set',
  );
  const gh = (token: string) =>
    `#!/bin/sh\n[ "$*" = "auth token --hostname ${new URL(github.site).host}" ] && echo ${token}\n`;
  writeFiles(world.bin, { gh: gh('made-up-and-revoked') });
  await expect(deliver(world, project)).rejects.toThrow('401 (Bad credentials). Check the token.');
  writeFiles(world.bin, { gh: gh(GITHUB_TOKEN) });
  await (await deliver(world, project)).reach('ready');
  expect(project.pulls).toHaveLength(1);
});
