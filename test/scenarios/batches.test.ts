import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, never, sharedWorld, test, until, type World } from '../support/index.ts';
import { receiver } from '../support/receiver.ts';

const CHECKED = { verify: ['true'], review: { policy: 'diff_only' as const } };
const writes = (name: string) => ({ implement: (call: AgentCall) => call.write(name, 'Some words.\n') });
const ASKS = { implement: () => ({ status: 'blocked', question: 'Which currency?' }) };
const digestOf = (world: World, batch: string) => world.admin.trpc.digest.get.query({ batch });

describe.concurrent('a batch', () => {
  const world = sharedWorld();

  test('takes each task once, by its words or its key, and a rerun takes its place', async () => {
    const repo = world.newRepo().path;
    const post = async (task: string, more = {}) =>
      (await world.admin.rest('POST', '/runs', { repo, task, batch: 'once', settings: CHECKED, ...more })).body;
    const [first, racing] = await Promise.all([post('Export invoices.'), post('Export invoices.')]);
    expect([racing.id, [first, racing].filter((run) => run.alreadyInBatch).length]).toEqual([first.id, 1]);
    const keyed = await post('Number invoices.', { batchKey: 'T-1' });
    expect(await post('Number all invoices.', { batchKey: 'T-1' })).toMatchObject({
      id: keyed.id,
      alreadyInBatch: true,
    });
    expect((await post('Export invoices.', { batchKey: 'T-1' })).id).toBe(first.id);
    expect((await post('Export invoices.', { batch: 'other' })).id).not.toBe(first.id);
    expect((await post('Export invoices.', { repo: world.newRepo().path })).id).not.toBe(first.id);

    await world.run(first.id).reach('ready');
    const again = await world.run(first.id).act('rerun');
    expect([again.batch, (await post('Export invoices.')).id]).toEqual(['once', again.id]);
    expect((await world.admin.rest('GET', '/runs?batch=once')).body.runs).toHaveLength(4);
    const reworded = await world.run(keyed.id).act('rerun', { task: 'Number invoices from 1.' });
    expect((await post('Number invoices.', { batchKey: 'T-1' })).id).toBe(reworded.id);
    expect((await post('A.', { batch: 'two\nlines' })).message).toContain('one line');
    expect((await post('A.', { batch: undefined, batchKey: 'T-1' })).message).toContain('Give `batch` too');
  });

  test('takes only the new items of a list that has grown at its top, and warns of an edited or reworded one', async () => {
    const repo = world.newRepo();
    const submit = (list: string) =>
      world.cli(['run', '--each', '--batch', 'todo', '--batch-usd', '9', '--', list], { cwd: repo.path });
    await submit('- [ ] Export invoices\n- [ ] Pick a currency\n');
    const { stderr } = await submit('- [ ] Number them\n- [ ] Export invoices\n- [ ] Pick a currency\n  - Not euros\n');
    expect(stderr).toContain('Added 1 run to the batch todo, which had 2 tasks already.');
    expect(stderr.match(/in other words.*/g)).toEqual([expect.stringContaining('Pick a currency')]);
    expect((await digestOf(world, 'todo')).batch).toMatchObject({ runs: 3, limitUsd: 9 });
    expect(stderr).not.toContain('has no item');
    const reworded = await submit('- [x] Number them\n- [ ] Export the bills\n- [ ] Pick a currency\n');
    expect(reworded.stderr.match(/.*has no item.*/g)).toEqual([expect.stringContaining('"Export invoices"')]);
    expect((await submit('- [ ] Round the totals\n')).stderr).not.toContain('has no item');
  });

  test('tells someone at a terminal that the base fails, and is mended with one command', async () => {
    const repo = world.newRepo({ 'countersign.yaml': 'verify: "false"' });
    const env = {
      TERM: 'xterm',
      NO_COLOR: '1',
      NODE_OPTIONS: '--import data:text/javascript,process.stderr.isTTY=true',
    };
    const { stderr } = await world.cli(['run', '--each', '--batch', 'red', '--', '- One\n- Two'], {
      cwd: repo.path,
      env,
    });
    expect(stderr).toMatch(/already fails on the base.*countersign reconfigure --batch red/s);
    repo.write({ 'countersign.yaml': 'verify: "true"' });
    expect((await world.cli(['reconfigure', '--batch', 'red'])).stdout).toContain('Done for 2 runs.');
    await until('both to be ready', async () => (await digestOf(world, 'red')).ready.length === 2);
  });

  test('tells folders of one name apart, and starts a task that reuses an id, and the new boxes of a plan', async () => {
    const repo = world.newRepo();
    const submit = async (path: string, text: string) => {
      repo.write({ [path]: text });
      const args = ['run', '--file', path, '--batch', 'files', '--set', 'setup=false', '--json'];
      const { stdout, stderr } = await world.cli(args, { cwd: repo.path });
      return { ...JSON.parse(stdout), isEdit: stderr.includes('in other words') };
    };
    const plan = '# Tests\n\n### Step 1: Write\n\n- [ ] Test the totals\n';
    const grown = `${plan}- [ ] Test the dates\n`;
    const first = await submit('a/tasks/01.md', plan);
    const elsewhere = await submit('b/tasks/01.md', '# Tests\n\nOf the shop.');
    const reused = await submit('b/tasks/01.md', '# Export invoices\n\nAs CSV.');
    const added = await submit('a/tasks/01.md', grown);
    expect(new Set(fields([first, elsewhere, reused, added], 'id')).size).toBe(4);
    expect([added.after, fields(added.checklist, 'text')]).toEqual([[first.id], ['Test the dates']]);
    expect(await submit('a/tasks/01.md', grown)).toMatchObject({ id: added.id, isEdit: false });
    expect(await submit('b/tasks/01.md', '# Export invoices\n\nAs XML.')).toMatchObject({
      id: reused.id,
      isEdit: true,
    });
  });

  test('warns of a task whose criteria alone have changed', async () => {
    const repo = world.newRepo();
    const submit = async (criterion: string) =>
      (
        await world.cli(['run', '--each', '--batch', 'criteria', '--accept', criterion, '--', '- Export'], {
          cwd: repo.path,
        })
      ).stderr;
    await submit('Commas are quoted');
    expect(await submit('Commas are quoted')).not.toContain('in other words');
    expect(await submit('Tabs are quoted')).toContain('in other words');
  });

  test('counts its live calls, and ends one that goes on spending past its limit', async () => {
    const { batches, machine } = world.admin.trpc;
    const batch = 'live';
    await batches.limit.mutate({ batch, usd: 1 });
    const submit = (task: string, implement: (call: AgentCall) => unknown) =>
      world.submit({ repo: world.newRepo().path, task, batch, settings: { review: { policy: 'off' } } }, { implement });
    const quiet = await submit('Quiet.', (call) => call.spend({ costUsd: 0.75 }).then(never));
    await until('its spend to count', async () => (await machine.overview.query()).spentTodayUsd === 0.75);
    const spending = await submit('Spending.', async (call) => {
      while (call.nth === 1) await call.spend({ costUsd: 0.125 }).then(() => sleep(100));
      return call.change();
    });
    const { usage, steps } = await spending.reach('batch_budget');
    expect([usage.partial, fields(steps, 'exit'), (await quiet.get()).state]).toEqual([true, ['budget'], 'running']);
    await quiet.act('stop');
    await batches.limit.mutate({ batch, usd: 100 });
    expect((await spending.reach('ready')).warnings).toContainEqual(expect.stringContaining('no limit in dollars'));
  });

  test('has a digest whose commands work, and lands each run only at the head that was seen', async () => {
    const repo = world.newRepo();
    const submit = (title: string, script: object, settings: object = CHECKED) =>
      world.submit({ repo: repo.path, title, task: title, batch: 'friday night', settings }, script);
    const plain = await submit('Plain', writes('a.md'));
    const moved = await submit('Moved', writes('b.md'));
    const unchecked = await submit('Unchecked', writes('c.md'), { ...CHECKED, verify: [] });
    const asking = await submit('Asking', ASKS);
    const endless = await submit('Endless', { implement: never });
    await Promise.all([...[plain, moved, unchecked].map((run) => run.reach('ready')), asking.reach('agent_blocked')]);

    const digest = await digestOf(world, 'friday night');
    expect(digest.ready.map(({ title, flags }) => [title, ...fields(flags, 'code')])).toEqual([
      ['Plain'],
      ['Moved'],
      ['Unchecked', 'unverified'],
    ]);
    const { stdout } = await world.cli(['digest', '--batch', 'friday night']);
    expect(stdout).toContain('1 needs you, 2 ready with nothing flagged, 1 worth a look, 1 unfinished');
    expect(stdout).toMatch(new RegExp(`Which currency\\?\\s+countersign revise ${asking.id} --seen`));

    const [, landAll = ''] = /^ {2}countersign (merge .*)$/m.exec(stdout) ?? [];
    await moved.act('revise', { message: 'Say more.' });
    await moved.until('a new head', ({ state, head }) => state === 'ready' && head !== digest.ready[1]?.head);
    const merge = await world.cli([...landAll.split(' '), 'nobody@1234567', '--wait', '--json']);
    expect([merge.code, JSON.parse(merge.stdout).results]).toMatchObject([
      1,
      [
        { id: plain.id, state: 'merged', refusal: null },
        { id: moved.id, state: 'ready', refusal: expect.stringContaining('Look at it before you merge it') },
        { id: 'nobody', refusal: expect.stringContaining('There is no run') },
      ],
    ]);
    expect(repo.git('ls-tree', '--name-only', 'main')).not.toMatch(/b\.md|c\.md/);
    expect((await world.cli(landAll.split(' ').slice(0, 2))).code).toBe(0);
    expect((await world.cli(['merge', unchecked.id])).code).toBe(2);

    expect((await world.cli(['stop', '--batch', 'friday night'])).code).toBe(0);
    await endless.reach('stopped');
    const lastDay = await world.admin.trpc.digest.get.query({});
    expect([fields(lastDay.landed, 'id'), fields(lastDay.ended, 'id')]).toEqual([
      [plain.id],
      expect.arrayContaining([endless.id]),
    ]);
    expect((await world.admin.trpc.digest.get.query({ since: '1ms' })).landed).toEqual([]);
  });
});

test('a batch stops at its limit until that is raised, and speaks once for all its runs', async ({ world }) => {
  const hook = await receiver();
  await world.start({ concurrency: 1, notify: [{ url: hook.url, format: 'webhook' }] });
  await world.admin.trpc.batches.limit.mutate({ batch: 'night', usd: 1 });
  const implement = (call: AgentCall) =>
    call.agent === 'junior' ? call.fail({ class: 'quota' }) : call.spend({ costUsd: 1 }).then(call.change);
  const submit = (task: string) =>
    world.submit({ task, batch: 'night', scope: ['*.txt'], settings: { review: { policy: 'off' } } }, { implement });
  const [first, second] = [await submit('One.'), await submit('Two.')];
  await Promise.all([first.reach('ready'), second.reach('batch_budget')]);
  await world.server.restart();

  expect(JSON.parse((await hook.post(1)).body)).toMatchObject({
    type: 'batch_rest',
    text: 'The batch night has spent its limit: 1 worth a look, 1 unfinished. Cost: $1.00+.',
    link: expect.stringMatching(/\/digest\?batch=night$/),
  });
  expect(second.calls()).toEqual([]);
  expect(await digestOf(world, 'night')).toMatchObject({
    spentBatches: [{ name: 'night', limitUsd: 1, countedUsd: 1 }],
    outages: [{ agent: 'junior', cause: 'quota', lasts: true }],
    fallbacks: [{ from: 'junior', to: 'senior', reason: 'quota', runs: 1 }],
  });
  expect((await world.cli(['wait', second.id])).code).toBe(3);
  expect((await world.cli(['batch', 'nihgt', '--usd', '5'])).stderr).toContain('There is no batch');
  expect((await world.cli(['batch', 'night', '--usd', '5'])).stdout).toContain('1 run goes on');
  expect(JSON.parse((await hook.post(2)).body).text).toContain('has come to rest: 2 worth a look. Cost: $2.00+.');
  expect(hook.posts).toHaveLength(2);
});
