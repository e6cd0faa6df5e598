import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, type Script, sharedWorld, test, until, type World } from '../support/index.ts';

const world = sharedWorld();

/** A run in a repository of its own, brought to `ready`. */
async function readyRun(settings: RunSettingsLayer = {}, script: Script = {}, where: World = world) {
  const repo = where.newRepo();
  const run = await where.submit(
    { repo: repo.path, settings: { review: { policy: 'diff_only' }, ...settings } },
    script,
  );
  const { head, base } = await run.reach('ready');
  return { repo, run, head, base, tip: () => repo.git('rev-parse', 'main') };
}

const editsReadme = { implement: (call: AgentCall) => call.write('README.md', '# By the run\n') };

describe.concurrent('an operator merges', () => {
  test("only the head they name, by fast-forward, around the user's unrelated uncommitted work", async () => {
    const { repo, run, head, base, tip } = await readyRun();
    repo.write({ 'README.md': 'unsaved\n' });
    expect((await run.attempt('merge', { head: base })).status).toBe(409);
    await run.act('merge', { head });
    await run.reach('merged');
    expect([tip(), repo.git('status', '--porcelain')]).toEqual([head, ' M README.md']);
    expect((await run.attempt('revise', { message: 'Too late' })).status).toBe(409);
  });

  test('onto a base that has moved with a verified merge commit, leaving another checkout alone', async () => {
    const seen = world.scratch('verified-with-both');
    const { repo, run, head, tip } = await readyRun({ verify: [`test ! -e moved.txt || touch ${seen}`] });
    const moved = repo.commit({ 'moved.txt': 'on\n' });
    repo.git('switch', '--quiet', '--create', 'elsewhere');
    await run.act('merge', { head });
    await run.reach('merged');
    expect([repo.git('log', '-1', '--format=%P', tip()), existsSync(seen)]).toEqual([`${moved} ${head}`, true]);
    expect([repo.git('rev-parse', 'HEAD'), repo.git('status', '--porcelain')]).toEqual([moved, '']);
  });

  test.for([
    ['an untracked', {}],
    ['an ignored', { '.git/info/exclude': 'implement-1.txt\n' }],
  ])('never over %s file of the user, and resume tries again', async ([, files]) => {
    const { repo, run, head, base, tip } = await readyRun();
    repo.write({ ...(files as object), 'implement-1.txt': 'mine\n' });
    await run.act('merge', { head });
    expect((await run.reach('delivery_failed')).detail).toContain('implement-1.txt');
    expect([tip(), readFileSync(join(repo.path, 'implement-1.txt'), 'utf8')]).toEqual([base, 'mine\n']);
    repo.git('clean', '-fxq');
    await run.act('resume');
    await run.reach('merged');
  });

  test('without losing a commit that lands on the base while the merge is verified', async () => {
    const [began, may] = ['merge-check-began', 'merge-check-may-end'].map((name) => world.scratch(name));
    const verify = [`test ! -e moved.txt || { touch ${began}; until test -e ${may}; do sleep 0.05; done; }`];
    const { repo, run, head } = await readyRun({ verify });
    repo.commit({ 'moved.txt': 'on\n' });
    await run.act('merge', { head });
    await until('the check of the merge', () => existsSync(began));
    repo.commit({ 'late.txt': 'on\n' });
    writeFileSync(may, '');
    await run.reach('merged');
    expect(repo.git('ls-tree', '--name-only', 'main').split('\n')).toEqual([
      'README.md',
      'implement-1.txt',
      'late.txt',
      'moved.txt',
    ]);
  });

  test('nothing when the base branch is gone, and is told so', async () => {
    const { repo, run, head } = await readyRun();
    repo.git('switch', '--quiet', '--detach');
    repo.git('branch', '--delete', 'main');
    await run.act('merge', { head });
    expect((await run.reach('delivery_failed')).detail).toContain('main');
  });

  test('once, though the server dies meanwhile', async ({ world }) => {
    await world.start();
    const { repo, run, head } = await readyRun({ verify: ['true'] }, {}, world);
    repo.commit({ 'moved.txt': 'on\n' });
    await run.act('merge', { head });
    await world.server.restart();
    await run.reach('merged');
    expect(repo.git('rev-list', '--count', '--merges', 'main')).toBe('1');
  });
});

describe.concurrent('a conflict', () => {
  test("goes to a writer with the house rules, and the other side's message and task", async () => {
    const repo = world.newRepo({ 'AGENTS.md': 'Headings take no full stop.' });
    const submit = (task: string, commitMessage: string) =>
      world.submit(
        { repo: repo.path, task, settings: { review: { policy: 'off' } } },
        {
          implement: (call) => call.write('README.md', `# ${task}\n`).then(() => ({ commitMessage })),
          resolve_conflict: (call) => call.write('README.md', '# By both\n'),
        },
      );
    const [first, second] = await Promise.all([submit('Name the walrus', 'Say Wally'), submit('Be brief', 'Cut')]);
    const [theirs, ours] = await Promise.all([first.reach('ready'), second.reach('ready')]);
    await first.act('merge', { head: theirs.head });
    await first.reach('merged');
    await second.act('merge', { head: ours.head });
    expect((await second.call('resolve_conflict')).brief).toMatch(/no full stop.*Say Wally.*Name the walrus/s);
  });

  test('moves the base, and the reviewer sees only the resolved change', async () => {
    const resolve_conflict = (call: AgentCall) => call.write('README.md', '# By both\n');
    const { repo, run, head } = await readyRun({}, { ...editsReadme, resolve_conflict });
    const moved = repo.commit({ 'README.md': '# By the user\n', 'moved.txt': 'on\n' });
    await run.act('merge', { head });
    const { brief } = await run.call('resolve_conflict');
    expect(brief).toMatch(/The work so far.*\+# By the run.*- README\.md/s);
    expect(brief).not.toContain('moved.txt');
    const [, since] = (await run.call('review', 2)).brief.split('## What changed since');
    expect(since).toMatch(/base has been merged in.*README\.md.*\n-# By the user\n.*\n\+# By both\n/s);
    expect(since).not.toContain('moved.txt');
    const resolved = await run.until('rest', ({ state }) => state === 'ready' || state === 'merged');
    expect([resolved.base, ...repo.changed(moved, resolved.head)]).toEqual([moved, 'README.md']);
    expect(repo.git('merge-base', head, resolved.head)).toBe(head);
    const { files } = await world.admin.trpc.runs.diff.query({ id: run.id, to: head });
    expect(fields(files, 'path')).toEqual(['README.md']);
  });

  test('that the writer leaves in the file never lands', async () => {
    const { repo, run, head, tip } = await readyRun(
      { fixAttempts: 1, verify: ['true'] },
      { ...editsReadme, resolve_conflict: () => 'Resolved.' },
    );
    const moved = repo.commit({ 'README.md': '# By the user\n' });
    await run.act('merge', { head });
    await run.reach('needs_operator');
    expect([tip(), run.calls('review').length]).toEqual([moved, 1]);
  });
});

describe.concurrent('deliver: merge', () => {
  const writesMuch = (path: string): Script => ({ implement: (call) => call.sh(`seq 1000000 1040000 > ${path}`) });
  const disputed: Script = { review: (call) => call.objection(), adjudicate: (call) => call.ruling('cleared') };

  test.for<['unverified' | 'unreviewed' | 'adjudicated' | 'truncated', RunSettingsLayer, Script]>([
    ['unverified', { verify: [] }, {}],
    ['unreviewed', { review: { policy: 'off' } }, {}],
    ['adjudicated', { review: { policy: 'diff_only', rounds: 1 } }, disputed],
    ['truncated', {}, writesMuch('numbers.js')],
  ])('leaves a run of the kind %s ready, unless mergeUnattended allows it', async ([kind, settings, script]) => {
    const { run, base, head, tip } = await readyRun({ deliver: 'merge', verify: ['true'], ...settings }, script);
    expect([(await run.get()).actions.includes('merge'), tip()]).toEqual([true, base]);
    await run.act('reconfigure', { settings: { mergeUnattended: [kind] } });
    await run.reach('merged');
    expect(tip()).toBe(head);
  });

  test('lands a run whose review left out only a lock file', async () => {
    const settings = { deliver: 'merge', verify: ['true'] } satisfies RunSettingsLayer;
    const run = await world.submit({ repo: world.newRepo().path, settings }, writesMuch('yarn.lock'));
    expect((await run.reach('merged')).reviews[0].truncated).toBe(true);
  });

  test("waits for a required approval, and lands on an operator's clearance", async () => {
    const repo = world.newRepo();
    const settings = {
      deliver: 'merge',
      verify: ['true'],
      review: { approval: 'required' },
    } satisfies RunSettingsLayer;
    const run = await world.submit({ repo: repo.path, settings });
    const { head, base } = await run.reach('approval_required');
    expect([(await run.attempt('merge', { head })).status, repo.git('rev-parse', 'main')]).toEqual([409, base]);
    await run.act('clear', { head, reason: 'Ship it' });
    expect(fields([await run.reach('merged')], 'basis', 'head')).toEqual([`cleared ${repo.git('rev-parse', 'main')}`]);
  });
});
