import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { fields, latch, never, sharedWorld, test, until, type World, writeFiles } from '../support/index.ts';
import { BIN } from '../support/server-process.ts';

const ONE_LENS = { review: { policy: 'diff_only' } } as const;
const ESCAPES = '\u001b]0;title\u0007\u001b[2J\u009b31m';

/** A command whose output can be read while it runs. */
function start(world: World, args: string[]) {
  const child = spawn(process.execPath, [BIN, ...args], { env: world.env, cwd: world.repo.path, timeout: 60_000 });
  const command = { output: '', ended: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (command.output += data));
  return command;
}

describe('with a server', () => {
  const world = sharedWorld();
  const json = async (...args: string[]) => JSON.parse((await world.cli([...args, '--json'])).stdout);

  test('run --wait submits its flags from a subfolder, shows progress and exits by the outcome', async () => {
    world.repo.commit({ 'src/a.txt': 'a\n' });
    const flags = [
      '--title',
      'Round',
      '--accept',
      'One',
      '--accept',
      'Two',
      '--scope',
      'src',
      '--priority',
      '2',
      '--set',
      'verify=[true, pwd]',
    ];
    const { code, stdout, stderr } = await world.cli(['run', 'Round it.', ...flags, '--wait', '--json'], {
      cwd: join(world.repo.path, 'src'),
    });
    const run = JSON.parse(stdout);
    expect(run).toMatchObject({ state: 'ready', title: 'Round', repo: world.repo.path, scope: ['src'], priority: 2 });
    expect(fields(run.acceptance, 'id', 'text')).toEqual(['AC-1 One', 'AC-2 Two']);
    expect(run.settings.verify).toEqual(['true', 'pwd']);
    expect(stderr).toMatch(/Check passed.*senior approved.*Ready\n$/s);
    expect(code).toBe(0);
  });

  test('a question exits 3 with commands that answer it, and a stale head is refused', async () => {
    const run = await world.submit({ settings: { review: { policy: 'diff_only', approval: 'required' } } });
    const asked = await world.cli(['wait', run.id.slice(0, 8)]);
    expect(asked.code).toBe(3);
    const clear = /countersign (clear .*) "…"/.exec(asked.stdout)?.[1].split(' ') ?? [];

    const revised = await json('revise', run.id, '--message', 'Again', '--comment', 'README.md:1:Say more: why');
    expect(revised.revisions[0].comments).toEqual([{ file: 'README.md', line: 1, text: 'Say more: why' }]);
    const { head } = await run.until(
      'a second question',
      ({ heads, state }) => heads.length > 1 && state === 'needs_operator',
    );
    expect((await world.cli([...clear, 'Fine'])).code).toBe(1);

    await world.cli(['clear', run.id, '--head', head.slice(0, 7), '--reason', 'Fine']);
    expect(fields((await run.reach('ready')).clearances, 'head', 'reason')).toEqual([`${head} Fine`]);
  });

  test('extend and stop reach a live run, and wait then exits 4', async () => {
    const run = await world.submit({}, { implement: never });
    await run.call('implement');
    const { budget } = await json('extend', run.id, '--usd', '2.5', '--time', '30m', '--turns-per-call', '5');
    expect(budget).toMatchObject({ usd: 27.5, time: '2h30m', turnsPerCall: 205 });
    await world.cli(['stop', run.id]);
    expect((await world.cli(['wait', run.id])).code).toBe(4);
  });

  test("no view lets an agent's escapes through", async () => {
    const run = await world.submit(
      { title: `Title${ESCAPES}`, settings: { review: { policy: 'diff_only', rounds: 1, adjudicate: false } } },
      {
        async implement(call) {
          await call.emit({ type: 'text', text: `Thinking${ESCAPES}` });
          await call.write('a.txt', `Written${ESCAPES}\n`);
        },
        review: (call) => call.objection(`Objected${ESCAPES}`),
      },
    );
    await run.reach('review_ceiling');
    const views = { show: 'Objected', logs: 'Thinking', diff: '+Written\\u001b]0', events: 'asked for changes' };
    for (const [command, text] of Object.entries(views)) {
      const { stdout } = await world.cli([command, run.id]);
      expect(stdout).toContain(text);
      expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    }
    expect((await world.cli(['list', '--state', 'needs_operator'])).stdout).toMatch(/Needs you +Title/);
    expect((await world.cli(['show', run.id, '--json'])).stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    expect((await world.cli(['diff', run.id, '--raw'])).stdout).toContain(`+Written${ESCAPES}\n`);
  });

  test('a folder is submitted in dependency order, once', async () => {
    const folder = join(world.folder, 'tasks');
    writeFiles(folder, { 'a.md': '---\nafter: b\n---\n# Second', 'b.md': '# First' });
    const { id } = await world.submit();
    writeFiles(world.folder, { 'by-chance.md': `---\nafter: "${id.slice(0, 3)}"\n---\n# Third` });
    for (const file of [join(folder, 'a.md'), join(world.folder, 'by-chance.md')]) {
      const lone = await world.cli(['run', '--file', file]);
      expect([lone.code, lone.stderr]).toEqual([1, expect.stringContaining('--no-after')]);
    }

    const { runs } = await json('run', '--file', folder, '--request-id', 'batch', '--wait');
    expect(fields(runs, 'title', 'state', 'after')).toEqual(['First ready ', `Second ready ${runs[0].id}`]);
    expect(fields((await json('run', '--file', folder, '--request-id', 'batch')).runs, 'id')).toEqual(
      fields(runs, 'id'),
    );
  });

  test('waiting for a folder ends when its first task asks a question', async () => {
    const folder = join(world.folder, 'held');
    writeFiles(folder, { '1.md': '# First', '2.md': '---\nafter: 1\n---\n# Second' });
    expect((await world.cli(['run', '--file', folder, '--set', 'review.approval=required', '--wait'])).code).toBe(3);
  });

  test('a named token works until it is revoked', async () => {
    const env = { COUNTERSIGN_TOKEN: (await world.cli(['token', 'create', 'wall', '--role', 'viewer'])).stdout.trim() };
    expect((await world.cli(['token'], { env })).stdout).toBe(`${world.server.url}/#token=${env.COUNTERSIGN_TOKEN}\n`);
    expect((await world.cli(['intake', 'pause'], { env })).code).toBe(1);
    await world.cli(['token', 'revoke', 'wall']);
    expect((await world.cli(['agents'], { env })).stderr).toContain('did not accept the token');
  });

  test('a port in use is one message', async () => {
    const { port } = new URL(world.server.url);
    const { code, stderr } = await world.cli(['serve', '--port', port], {
      env: { COUNTERSIGN_HOME: join(world.folder, 'other') },
    });
    expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^error: .*${port}.*\n$`))]);
  });
});

test('waiting and following outlast a restart on another port, with no gap or repeat', async ({ world }) => {
  const release = latch();
  world.script = {
    async implement(call) {
      await call.emit({ type: 'text', text: 'Before the gap' });
      await release.opened;
      await call.emit({ type: 'text', text: 'After the gap' });
      await call.change();
    },
  };
  await world.start(ONE_LENS);
  const waiting = start(world, ['run', 'Work.', '--wait']);
  const id = await until('the id', () => /Submitted (\w+)/.exec(waiting.output)?.[1]);
  const following = start(world, ['logs', id, '--follow']);
  await until('both to be live', () => following.output.includes('Before') && waiting.output.includes('Implementing'));

  expect(await world.server.kill('SIGTERM')).toBe(0);
  await until('the farewell', () => new RegExp(`1 run will finish.*${id}`, 's').test(world.server.output));
  await until('the loss to be noticed', () => waiting.output.includes('Lost the server'));
  release.open();
  world.server.url = '';
  await world.server.start();

  expect([await waiting.ended, await following.ended]).toEqual([0, 0]);
  expect(waiting.output.match(/Implementing|In review|senior approved/g)).toEqual([
    'Implementing',
    'In review',
    'senior approved',
  ]);
  expect(following.output.match(/\w+ the gap/g)).toEqual(['Before the gap', 'After the gap']);

  expect((await world.cli(['backup', join(world.folder, 'copy.db')])).code).toBe(0);
  expect((await world.cli(['shutdown'])).code).toBe(0);
  expect([existsSync(join(world.folder, 'copy.db')), await world.server.ended()]).toEqual([true, 0]);
});
