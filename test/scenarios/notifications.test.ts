import { createHmac } from 'node:crypto';
import { expect } from 'vitest';
import { test, until, writeFiles } from '../support/index.ts';
import { receiver } from '../support/receiver.ts';

const SECRET = 'made-up-signing-secret';
const ASKS = { settings: { review: { policy: 'off', approval: 'required' } } } as const;

test('each format says that a run needs someone and that it has ended, with a link', async ({ world }) => {
  const [hook, slack, ntfy, silent, unsigned] = await Promise.all(
    [200, 200, 200, null, 200].map((status) => receiver(() => status)),
  );
  world.env.HOOK_SECRET = SECRET;
  await world.start({
    server: { publicUrl: 'https://runs.example.org/' },
    notify: [
      { url: silent.url, format: 'webhook' },
      { url: unsigned.url, format: 'webhook', secretEnv: 'UNSET_SECRET' },
      { url: hook.url.replace('//', '//user:p%40ss@'), format: 'webhook', secretEnv: 'HOOK_SECRET' },
      { url: slack.url, format: 'slack' },
      { url: ntfy.url, format: 'ntfy', secretEnv: 'HOOK_SECRET' },
    ],
  });
  const title = 'Round € <!channel> & more';
  const run = await world.submit({ ...ASKS, title });
  const link = `https://runs.example.org/runs/${run.id}`;

  const { body, headers } = await hook.post(1);
  const facts = {
    type: 'state_change',
    runId: run.id,
    title,
    state: 'needs_operator',
    reason: 'approval_required',
    flags: expect.arrayContaining([{ code: 'unreviewed', text: 'Review is switched off for it.' }]),
    text: expect.stringMatching(/Worth a look: .*Review is switched off/),
    link,
  };
  expect(JSON.parse(body)).toMatchObject(facts);
  expect(headers['x-countersign-signature']).toBe(`sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`);
  expect(headers.authorization).toBe(`Basic ${btoa('user:p@ss')}`);
  expect(JSON.parse((await slack.post(1)).body).text).toContain(
    `<${link}|Round € &lt;!channel&gt; &amp; more>\nWaiting for your approval.`,
  );
  const push = await ntfy.post(1);
  expect(Object.fromEntries(push.url.searchParams)).toEqual({ title, click: link, priority: 'high' });
  expect([push.headers.authorization, push.body]).toEqual([`Bearer ${SECRET}`, JSON.parse(body).text]);

  await run.act('reject', { reason: `Not needed, it leaks ${SECRET}` });
  expect(JSON.parse((await hook.post(2)).body)).toMatchObject({
    state: 'rejected',
    text: expect.stringContaining('Not needed'),
  });
  expect((await hook.post(2)).body).not.toContain(SECRET);
  expect(unsigned.posts).toEqual([]);
  expect(world.server.output).toContain('UNSET_SECRET is not set');
  expect(JSON.stringify(run.calls()[0].env)).not.toContain(SECRET);
});

test("a run's secrets are not sent, and a repository whose files cannot be listed holds up nothing", async ({
  world,
}) => {
  const hook = await receiver();
  await world.start({ notify: [{ url: hook.url, format: 'webhook' }] });
  const repo = world.newRepo({ '.gitignore': '.env\n' });
  writeFiles(repo.path, { '.env': 'PAYMENTS_KEY=made-up-7c41e9b05d\n' });
  const run = await world.submit({ repo: repo.path, settings: { ...ASKS.settings, copy: ['**/.env'] } });
  await hook.post(1);

  // Only the run's copy still holds the key.
  writeFiles(repo.path, { '.env': '' });
  await run.act('stop', { reason: 'It leaks made-up-7c41e9b05d' });
  expect(JSON.parse((await hook.post(2)).body).text).toContain('It leaks [redacted]');
  writeFiles(repo.path, { '.git/index': 'broken' });
  await run.act('reject', { reason: 'It leaks made-up-7c41e9b05d' });
  expect(JSON.parse((await hook.post(3)).body)).toMatchObject({ state: 'rejected', detail: null });
});

test('a failed delivery is retried ever more slowly, across a crash, and then not again', async ({ world }) => {
  const hook = await receiver((nth) => [500, 302][nth - 1] ?? 200);
  await world.start({ notify: [{ url: hook.url, format: 'webhook' }] });
  const run = await world.submit(ASKS);
  await until('two failures', () => world.server.output.includes('"attempts":2'));
  await world.server.restart();
  const [first, second, third] = [await hook.post(1), await hook.post(2), await hook.post(3)];
  expect([second.at - first.at >= 1000, third.at - second.at >= 2000]).toEqual([true, true]);
  expect([third.body, third.headers['x-countersign-delivery']]).toEqual([
    first.body,
    first.headers['x-countersign-delivery'],
  ]);
  expect(JSON.parse(third.body).link).toBe(`${world.server.url}/runs/${run.id}`);

  // A crash at once comes before the event has reached the outbox.
  await run.act('stop');
  await world.server.restart();
  expect(JSON.parse((await hook.post(4)).body).state).toBe('stopped');
  expect(world.server.output).not.toContain('private-path');
});

test('an agent that goes out is told of once, and what came before a target is not news', async ({ world }) => {
  const hook = await receiver();
  await world.start();
  await (await world.submit(ASKS)).reach('approval_required');
  await world.server.kill('SIGTERM');
  await world.start({ notify: [{ url: hook.url, format: 'webhook' }] });
  const implement: NonNullable<typeof world.script.implement> = (call) =>
    call.agent === 'junior' ? call.fail({ class: 'auth', message: 'Please log in' }) : call.change();
  await world.submit(ASKS, { implement });
  await hook.post(2);
  await world.submit(ASKS, { implement });
  await hook.post(3);
  expect(hook.posts.map(({ body }) => JSON.parse(body))).toMatchObject([
    {
      type: 'agent_status',
      agent: 'junior',
      text: expect.stringContaining('Please log in'),
      link: `${world.server.url}/agents`,
    },
    { state: 'needs_operator' },
    { state: 'needs_operator' },
  ]);
});
