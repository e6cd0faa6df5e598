import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { latch, never, test, type World, writeFiles } from '../support/index.ts';
import { BIN } from '../support/server-process.ts';

async function connect(world: World, env = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const options = {
    env: { ...world.env, ...env } as Record<string, string>,
    cwd: world.repo.path,
    stderr: 'ignore',
  } as const;
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp'], ...options }));
  onTestFinished(() => client.close());
  const call = async (name: string, input: object = {}, onprogress?: () => void) => {
    const { isError, content, structuredContent } = await client.callTool(
      { name, arguments: { ...input } },
      undefined,
      {
        onprogress,
      },
    );
    if (isError) throw new Error(content[0].text);
    return structuredContent;
  };
  return { client, call };
}

test('an agent submits, waits for, reads, answers and stops runs, and can do nothing else', async ({ world }) => {
  await expect((await connect(world)).call('list_runs')).rejects.toThrow('countersign serve');
  await world.start({ heartbeat: '100ms' });
  const { stdout } = await world.cli(['token', 'create', 'agent', '--role', 'mcp']);
  const { client, call } = await connect(world, { COUNTERSIGN_TOKEN: stdout.trim() });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual([
    'answer_run',
    'get_digest',
    'get_run',
    'list_runs',
    'stop_run',
    'submit_run',
    'wait_for_run',
  ]);
  // Some clients refuse a tool whose schema is in draft-07.
  expect(JSON.stringify(tools)).not.toMatch(/draft-07|"definitions"/);
  expect(tools.map(({ inputSchema, outputSchema }) => `${inputSchema.type} ${outputSchema?.type}`)).toEqual(
    tools.map(() => 'object object'),
  );

  const keys = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, 1]));
  await expect(call('submit_run', { task: 'x'.repeat(12 << 20) })).rejects.toThrow('limit of 2 MiB');
  await expect(call('submit_run', { task: 'a', settings: keys(100_000) })).rejects.toThrow('limit of 25,000 values');
  await expect(call('submit_run', { task: 'a', settings: keys(20_000) })).rejects.toThrow(/^.{100,4000}$/s);

  const go = latch();
  world.script.implement = (agent) => go.opened.then(agent.change);
  const { id } = await call('submit_run', { task: 'Round the totals.', settings: { budget: { usd: 2 } } });
  expect((await call('wait_for_run', { id, timeoutSeconds: 0.2 })).next).toContain('wait_for_run');
  const ready = await call('wait_for_run', { id }, () => go.open());
  expect(ready).toMatchObject({ state: 'ready', basis: 'approved', url: `${world.server.url}/runs/${id}` });
  expect(ready).toMatchObject({ flags: [{ code: 'unverified' }], proof: [expect.stringContaining('not probed')] });
  expect(await call('get_run', { id: id.slice(0, 6) })).toEqual(ready);
  expect((await call('list_runs', { state: 'ready' })).runs).toMatchObject([{ id, title: ready.title }]);
  expect((await call('get_digest')).ready).toMatchObject([{ id, head: ready.head, flags: ready.flags }]);

  world.script.implement = () => ({ status: 'blocked', question: 'Which currency?' });
  const asking = await call('wait_for_run', { id: (await call('submit_run', { task: 'Price it.' })).id });
  expect(asking).toMatchObject({ evidence: 'Which currency?', next: expect.stringContaining('answer_run') });
  await call('answer_run', { id: asking.id, version: asking.version, message: 'Euros.' });
  expect((await world.run(asking.id).reach('ready')).revisions).toMatchObject([{ by: 'agent', message: 'Euros.' }]);

  world.script.implement = never;
  const endless = await call('submit_run', { task: 'Work for ever.' });
  await call('stop_run', { id: endless.id, reason: 'Not needed.' });
  expect(await call('wait_for_run', { id: endless.id })).toMatchObject({
    state: 'stopped',
    detail: 'Stopped by agent: Not needed. (over MCP)',
  });
  await expect(call('wait_for_run', { id: 'nothing' })).rejects.toThrow('There is no run');
});

test("settings that loosen the repository's are refused by name, and budgets do not grow", async ({ world }) => {
  await world.start();
  writeFiles(world.repo.path, { 'countersign.yaml': 'review: { threshold: all_clear }', 'src/a.txt': '' });
  const { call } = await connect(world);
  const settings = { verify: 'true', deliver: 'merge', review: { threshold: 'no_important' }, budget: { usd: null } };
  await expect(call('submit_run', { task: 'Do it.', repo: 'src', settings })).rejects.toThrow(
    /verify .*deliver .*review\.threshold .*budget\.usd/,
  );
  await expect(call('submit_run', { task: 'Do it.', tightenOnly: false, settings })).rejects.toThrow('tightenOnly');
  expect((await call('list_runs')).runs).toEqual([]);

  const steps = Array.from({ length: 20 }, (_, index) => ({ title: `Step ${index}`, items: ['Do it'] }));
  world.script.implement = never;
  const { id } = await call('submit_run', { task: 'Do it.', steps });
  const direct = await world.submit({ steps });
  await Promise.all([world.run(id).call('implement'), direct.call('implement')]);
  expect((await world.run(id).get()).budget.usd).toBe(25);
  expect((await direct.get()).budget.usd).toBeGreaterThan(25);
});

test('the server holds the role mcp to the standing review, whatever it asks for', async ({ world }) => {
  await world.start({ deliver: 'merge', verify: ['true'] });
  world.script.implement = never;
  const repo = world.repo.path;
  const { token } = await world.admin.trpc.tokens.create.mutate({ name: 'agent', role: 'mcp', repos: [repo] });
  const submitAs = (secret: string, more: object) =>
    world
      .client({ authorization: `Bearer ${secret}` })
      .rest('POST', '/runs', { repo, task: 'Do it.', tightenOnly: false, ...more });
  const submit = (more: object) => submitAs(token, more);
  world.repo.git('branch', 'unreviewed');
  const other = world.newRepo({ 'countersign.yaml': 'setup: [./anything]' }).path;
  const held = await world.submit({ settings: { deliver: 'branch' } });

  for (const [more, words] of [
    [{ settings: { review: { policy: 'off' } } }, 'review.policy'],
    [{ settings: { tier: 'complex', setup: 'id', env: { A: 'b' }, copy: '.env' } }, /setup .*env .*copy .*tier/],
    [{ task: '---\nsettings: { verify: [] }\n---\nDo it.' }, 'front matter'],
    [{ base: 'unreviewed' }, 'only start from main'],
    [{ after: [held.id] }, "a person's to deliver"],
    [{ repo: other }, 'may not submit to'],
  ] as const)
    expect((await submit(more)).body.message).toMatch(words);

  const { body: run } = await submit({ base: 'main' });
  expect(run.settings).toMatchObject({ verify: ['true'], review: { policy: 'full' } });
  expect((await submit({ after: [run.id] })).status).toBe(200);

  const unbound = (await world.member('another', 'mcp')).token;
  expect([(await submitAs(unbound, {})).status, (await submitAs(unbound, { repo: other })).status]).toEqual([200, 403]);
});
