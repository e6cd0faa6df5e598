// What an operator says is carried out, or refused aloud.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type AgentCall, fields, latch, never, type Script, sharedWorld, until, writeFiles } from '../support/index.ts';
import { BIN } from '../support/server-process.ts';

const world = sharedWorld({ concurrency: 32 });

const CHECKED = { review: { policy: 'diff_only' }, verify: ['true'] } as const;
const LANDING = { ...CHECKED, deliver: 'merge' } as const;
const writes = (file: string, text = 'first\n'): Script => ({ implement: (call) => call.write(file, text) });
const filesOn = (repo) => repo.git('ls-tree', '-r', '--name-only', 'main').split('\n');

/** A check that, in the merge queue only, says that it has begun and then waits to be let go. */
function slowMerge(repo) {
  const [begun, go] = ['begun', 'go'].map((name) => world.scratch(`${basename(repo.path)}-${name}`));
  return {
    verify: [`test -e moved.txt || exit 0; touch ${begun}; until test -e ${go}; do sleep 0.1; done`],
    begun: () => until('the merge check', () => existsSync(begun)),
    letGo: () => writeFileSync(go, ''),
  };
}

describe.concurrent('a steer', () => {
  test('that comes during the review is worked in, and reviewed, before the run lands', async () => {
    const [repo, steered] = [world.newRepo(), latch()];
    const review = (call: AgentCall) => steered.opened.then(() => call.approval());
    const run = await world.submit({ repo: repo.path, settings: LANDING }, { review });
    await run.call('review');
    await run.act('steer', { message: 'Keep the walrus.' });
    steered.open();
    expect(fields((await run.reach('merged')).steers, 'status')).toEqual(['delivered']);
    expect(fields(run.calls(), 'role')).toEqual(['implement', 'review', 'rework', 'review']);
    for (const { brief } of run.calls().slice(2)) expect(brief.match(/Keep the walrus/g)).toHaveLength(1);
    expect(filesOn(repo)).toContain('rework-1.txt');
  });

  test('takes the run out of the merge queue, and is worked in before it lands', async () => {
    const repo = world.newRepo();
    const { verify, begun, letGo } = slowMerge(repo);
    const run = await world.submit({ repo: repo.path, settings: { ...CHECKED, verify } });
    const { head } = await run.reach('ready');
    repo.commit({ 'moved.txt': 'The base moves.\n' });
    await run.act('merge', { head });
    await begun();
    await run.act('steer', { message: 'Just in time.' });
    await run.call('rework');
    letGo();
    await run.act('merge', { head: (await run.reach('ready')).head });
    await run.reach('merged');
    expect(filesOn(repo)).toContain('rework-1.txt');
  });
});

describe.concurrent('a revision that changes nothing', () => {
  const rework = () => 'The walrus is already gone.';

  test("asks with the writer's words, and resume accepts it", async () => {
    const run = await world.submit({ settings: CHECKED }, { rework });
    const { head } = await run.reach('ready');
    await run.act('revise', { message: 'Take out the walrus.' });
    expect((await run.reach('revision_unchanged')).evidence).toBe('The walrus is already gone.');
    await run.act('resume');
    expect(await run.reach('ready')).toMatchObject({ head, basis: 'approved' });
  });

  test('asks too if the writer first asked a question about it', async () => {
    const asks = (call: AgentCall) => (call.nth === 1 ? { status: 'blocked', question: 'Which walrus?' } : rework());
    const run = await world.submit({ settings: CHECKED }, { rework: asks });
    await run.reach('ready');
    await run.act('revise', { message: 'Take out the walrus.' });
    await run.reach('agent_blocked');
    await run.act('revise', { message: 'The big one.' });
    await run.reach('revision_unchanged');
  });

  test("goes on if it answered the writer's own question", async () => {
    const implement = (call: AgentCall) => call.change().then(() => ({ status: 'blocked', question: 'Is this all?' }));
    const run = await world.submit({ settings: CHECKED }, { implement, rework });
    await run.reach('agent_blocked');
    await run.act('revise', { message: 'Yes.' });
    expect((await run.reach('ready')).basis).toBe('approved');
  });
});

describe.concurrent('a run that comes after another', () => {
  async function chain(repo, firstScript: Script = {}, settings = CHECKED) {
    const submit = (file, after, script = {}) =>
      world.submit({ repo: repo.path, title: file, settings, after }, { ...writes(file), ...script });
    const first = await submit('first.txt', [], firstScript);
    await first.reach('ready');
    // The base moves, so the later runs start from a merge and not from the first run's head.
    repo.commit({ 'meanwhile.txt': 'The base moves.\n' });
    const second = await submit('second.txt', [first.id]);
    const third = await submit('third.txt', [second.id]);
    await third.reach('ready');
    return [first, second, third];
  }

  test('asks once that one is rejected, cannot be made to land, and is rerun without its work', async () => {
    const repo = world.newRepo();
    const [first, second, third] = await chain(repo);
    await first.act('reject');
    for (const run of [second, third]) {
      const { head, detail } = await run.reach('dependency_rejected');
      expect(detail).toContain('"first.txt"');
      for (const action of ['merge', 'resume'])
        expect((await run.attempt(action, action === 'merge' ? { head } : {})).status).toBe(409);
      expect((await run.act('clear', { head, reason: 'Fine.' })).reason).toBe('dependency_rejected');
    }
    const again = await world.run((await second.act('rerun')).id).reach('ready');
    expect(repo.changed('main', again.head)).toEqual(['implement-1.txt']);
  });

  test('waits while that one is revised, and takes in the mended work without reviewing it as its own', async () => {
    const [repo, mended] = [world.newRepo(), latch()];
    const rework = (call: AgentCall) => mended.opened.then(() => call.write('first.txt', 'mended\n'));
    const [first, second, third] = await chain(repo, { rework });
    await first.act('revise', { message: 'This logs the password.' });
    expect((await second.reach('dependency')).detail).toMatch(/sent back.*"first.txt"/);
    await third.reach('dependency');
    mended.open();
    const { base, head, reviews } = await third.reach('ready');
    expect([repo.changed(base, head), reviews.at(-1)?.head]).toEqual([['third.txt'], head]);
    const middle = await second.get();
    expect(repo.changed(middle.base, middle.head)).toEqual(['second.txt']);
    await third.act('merge', { head });
    await third.reach('merged');
    expect(repo.read('main', 'first.txt')).toBe('mended');
  });

  test('loses what that one dropped, also if a person rebased it first', async () => {
    const repo = world.newRepo();
    const rework = (call: AgentCall) => call.sh('mv first.txt safe.txt && echo safe > safe.txt').then(() => 'Done.');
    const [first, second] = await chain(repo, { rework });
    repo.git('-C', first.calls('implement')[0].cwd, 'rebase', '--quiet', 'main');
    const { head: before } = await second.get();
    await first.act('revise', { message: 'Take that file out.' });
    const { head } = await second.until('the mended work', (run) => run.state === 'ready' && run.head !== before);
    expect(repo.changed('main', head)).toEqual(['safe.txt', 'second.txt']);
  });

  test('is no longer ready if it is archived, and a rerun of the run after it leaves both out', async () => {
    const [first, second, third] = await chain(world.newRepo());
    await second.act('archive');
    await first.act('reject');
    await Promise.all([second.reach('stopped'), third.reach('dependency_rejected')]);
    expect((await third.act('rerun')).after).toEqual([]);
  });

  test('has its merge ended if that one is rejected meanwhile', async () => {
    const repo = world.newRepo();
    const { verify, begun } = slowMerge(repo);
    const [first, second] = await chain(repo, {}, { ...CHECKED, verify });
    repo.commit({ 'moved.txt': 'The base moves again.\n' });
    await second.act('merge', { head: (await second.get()).head });
    await begun();
    await first.act('reject');
    await second.reach('dependency_rejected');
    expect(filesOn(repo)).not.toContain('first.txt');
  });

  test('waits for it after all if both are resumed, the later one first', async () => {
    const repo = world.newRepo();
    const implement = (call: AgentCall) => (call.nth === 1 ? never() : call.write('first.txt', 'first\n'));
    const first = await world.submit({ repo: repo.path, settings: CHECKED }, { implement });
    const go = `${repo.path}-go`;
    const setup = [`until test -e ${go}; do sleep 0.1; done`];
    const second = await world.submit({ repo: repo.path, settings: { ...CHECKED, setup }, after: [first.id] });
    await first.call('implement');
    await first.act('stop');
    await second.reach('dependency_failed');
    await second.act('resume');
    await first.act('resume');
    writeFileSync(go, '');
    const { base, head, warnings } = await second.reach('ready');
    expect([base, repo.changed(base, head), warnings]).toEqual([(await first.get()).head, ['implement-1.txt'], []]);
  });
});

test('of several reconfigures at once, each takes effect', async () => {
  const run = await world.submit({ settings: CHECKED }, { implement: never });
  const layers = [{ review: { approval: 'required' } }, { budget: { usd: 7 } }, { fixAttempts: 1 }] as const;
  await Promise.all(layers.map((settings) => run.act('reconfigure', { settings })));
  expect((await run.get()).settings).toMatchObject(Object.assign({}, ...layers));
  await run.act('stop');
});

test('Ctrl-C while a folder is submitted says how to add the rest', async () => {
  await world.admin.trpc.machine.pauseIntake.mutate({ paused: true });
  const folder = join(world.folder, 'tasks');
  writeFiles(folder, Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`${n}.md`, `# Night task ${n}\n`])));
  const submitted = async () =>
    (await world.admin.trpc.runs.list.query({ limit: 200 })).runs.filter(({ title }) => title.startsWith('Night'))
      .length;
  const command = spawn(process.execPath, [BIN, 'run', '--file', folder], { env: world.env, cwd: world.repo.path });
  const said = command.stderr.toArray();
  await until('the first run', submitted);
  command.kill('SIGINT');
  await once(command, 'close');

  const [, count, requestId] = /(\d+) of 60 tasks were submitted.*--request-id (\S+)/.exec((await said).join('')) ?? [];
  expect(await submitted()).toBe(Number(count));
  await world.cli(['run', '--file', folder, '--request-id', requestId]);
  expect(await submitted()).toBe(60);
});
