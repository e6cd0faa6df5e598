import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import { fields, sharedWorld, until } from '../support/index.ts';

const world = sharedWorld();
/** In the sandbox, git's own folder is read-only. */
const unconfined = sharedWorld({ sandbox: 'off' });
const UNREVIEWED = { review: { policy: 'off' } } as const;

/** A repository whose own settings are these. */
const repoWith = (settings: object, files = {}) =>
  world.newRepo({ 'countersign.yaml': JSON.stringify(settings), ...files });

function repoWithHook(name: string, script: string) {
  const repo = world.newRepo();
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  return repo;
}

describe.concurrent('prepare', () => {
  test('branches from what is checked out, and leaves a dirty checkout alone', async () => {
    const repo = world.newRepo(undefined, "it's a répo");
    repo.git('switch', '--quiet', '--create', 'topic');
    const base = repo.commit({ 'topic.txt': 'under way\n' });
    repo.write({ 'README.md': 'unsaved\n', 'notes.txt': 'untracked\n' });
    const status = repo.git('status', '--porcelain', '--branch');

    const run = await (await world.submit({ repo: repo.path, title: 'Round "totals" / cents!' })).reach('ready');
    expect(run).toMatchObject({ base, basis: 'approved', verification: { head: run.head, status: 'skipped' } });
    expect(run.branch).toMatch(/^countersign\/round-totals-cents-\w+$/);
    expect(repo.changed(base, run.branch)).toEqual(['implement-1.txt']);
    expect(repo.git('status', '--porcelain', '--branch')).toBe(status);
  });

  test('works from a detached HEAD and from a named base', async () => {
    const repo = world.newRepo();
    const [first, second] = [repo.git('rev-parse', 'HEAD'), repo.commit({ 'later.txt': 'later\n' })];
    repo.git('switch', '--quiet', '--detach', first);
    const baseOf = async (base?: string) =>
      (await (await world.submit({ repo: repo.path, base, settings: UNREVIEWED })).reach('ready')).base;
    expect([await baseOf(), await baseOf('main')]).toEqual([first, second]);
  });

  test('copies files and runs setup before the writer, and commits neither the copies nor its own folder', async () => {
    const repo = world.newRepo({ '.gitignore': 'installed\n' });
    repo.write({ '.env': 'KEY=local\n' });
    const settings = { ...UNREVIEWED, copy: ['.env'], setup: ['echo $FLAVOUR > installed'], env: { FLAVOUR: 'plain' } };
    const run = await world.submit(
      { repo: repo.path, settings },
      {
        implement: async (call) => {
          expect((await call.sh('cat .env installed')).output).toBe('KEY=local\nplain');
          await call.write('.countersign/notes.md', 'private');
          await call.change();
        },
      },
    );
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt']);
  });

  test('a failing setup costs no call, shows its output, and is retried by resume', async () => {
    const flag = world.scratch('registry-is-up');
    const run = await world.submit({
      settings: { ...UNREVIEWED, setup: [`test -e ${flag} || { echo no $((500 + 3)); exit 1; }`] },
    });
    expect((await run.reach('setup_failed')).evidence).toContain('no 503');
    expect(run.calls()).toEqual([]);
    writeFileSync(flag, '');
    await run.act('resume');
    await run.reach('ready');
  });

  test("the repository's checks failing on the base cost no call, until resume goes on regardless", async () => {
    const repo = repoWith({ verify: 'test -e implement-1.txt' });
    const run = await world.submit({ repo: repo.path, settings: UNREVIEWED });
    expect((await run.reach('base_failing')).actions).toEqual(expect.arrayContaining(['resume', 'reconfigure']));
    expect(run.calls()).toEqual([]);
    await run.act('resume');
    expect((await run.reach('ready')).verification?.status).toBe('passed');
  });

  test("a task in a subfolder gets its checks, and a fix gets a buried failure's whole log", async () => {
    const check = 'seq 9000; test ! -e broken || echo "not ok 7 - sums"; seq 9001 18000; test ! -e broken';
    const files = { 'shop/countersign.yaml': JSON.stringify({ verify: 'sh check.sh' }) };
    const repo = repoWith({ verify: 'false', ...UNREVIEWED }, { ...files, 'shop/check.sh': check });
    const run = await world.submit(
      { repo: join(repo.path, 'shop') },
      {
        implement: (call) => call.write('shop/broken', ''),
        fix: async (call) => {
          expect((await call.sh('grep -cxE "4500|not ok 7 - sums" .countersign/check.log')).output).toBe('4');
          await call.sh('mv shop/broken shop/mended');
        },
      },
    );
    const { head, folder } = await run.reach('ready');
    expect([folder, repo.changed('main', head)]).toEqual(['shop', ['shop/mended']]);
    expect((await run.call('fix')).brief).toMatch(/given in the folder `shop`.*not ok 7 - sums.*check\.log/s);
  });

  test("work that leaves its subfolder gets the top's checks too, and without any does not land unattended", async () => {
    const files = { 'shop/countersign.yaml': 'verify: test -e countersign.yaml' };
    const settings = { deliver: 'merge', mergeUnattended: ['unreviewed'] } satisfies RunSettingsLayer;
    const submitIn = (repo: { path: string }) =>
      world.submit({ repo: join(repo.path, 'shop'), settings }, { implement: (call) => call.write('lib/a.js', '') });
    const checked = await submitIn(repoWith({ verify: 'test ! -e lib', fixAttempts: 0, ...UNREVIEWED }, files));
    const unchecked = await submitIn(repoWith(UNREVIEWED, files));
    expect((await checked.reach('checks_failing')).detail).toContain('test ! -e lib');
    const { warnings, detail } = await unchecked.reach('ready');
    for (const text of [warnings.join(), detail]) expect(text).toContain('only shop, and it also changes lib/a.js');
  });

  test('the base is checked once for each commit, and not with checkBase: false', async () => {
    const tally = world.scratch('base-checks');
    const repo = repoWith({ verify: `test -e implement-1.txt || echo once >> ${tally}`, ...UNREVIEWED });
    const finish = async (settings = {}) => (await world.submit({ repo: repo.path, settings })).reach('ready');
    await finish({ checkBase: false });
    expect(existsSync(tally)).toBe(false);
    await finish();
    await finish();
    expect(readFileSync(tally, 'utf8')).toBe('once\n');
    repo.commit({ 'moved.txt': 'on\n' });
    await finish();
    expect(readFileSync(tally, 'utf8')).toBe('once\nonce\n');
  });

  test('a failure of the base is shared with a run that waits for it, which is no working time, and with no later run', async () => {
    const [tally, gate, service] = ['tally', 'gate', 'service'].map((name) => world.scratch(`outage-${name}`));
    const verify = `echo try >> ${tally}; until test -e ${gate}; do sleep 0.05; done; test -e ${service}`;
    const { path: repo } = repoWith({ verify, ...UNREVIEWED });
    const first = await world.submit({ repo });
    await until('the check', () => existsSync(tally));
    const second = await world.submit({ repo });
    const isShown = async () =>
      (await world.cli(['show', second.id])).stdout.includes(`Waiting for the base check of run ${first.id}`);
    await until('the wait', isShown);
    const waitingSince = Date.now();
    await isShown();
    const waitedMs = Date.now() - waitingSince;
    writeFileSync(gate, '');
    await first.reach('base_failing');
    const { workingMs, createdAt } = await second.reach('base_failing');
    expect(readFileSync(tally, 'utf8')).toBe('try\ntry\n');
    expect(workingMs).toBeLessThan(Date.now() - Date.parse(createdAt) - waitedMs);

    writeFileSync(service, '');
    await (await world.submit({ repo })).reach('ready');
  });

  test('too few reviewers are found before a writer is paid', async () => {
    const run = await world.submit({ settings: { review: { quorum: 2 } } });
    await run.reach('no_reviewer');
    expect(run.calls()).toEqual([]);
  });
});

describe.concurrent('implement', () => {
  test('the brief holds the whole task, however long, with its criteria, scope, checks and instructions', async () => {
    const task = `Begin $(here). ${'Mind the cents. '.repeat(20_000)}End \`there\`.`;
    const settings = { ...UNREVIEWED, verify: ['true # the check'], instructions: { writer: 'Use integers.' } };
    const run = await world.submit({ task, acceptance: ['No fractions', 'No drift'], scope: ['ledger/**'], settings });
    const { brief } = await run.call('implement');
    expect(brief.includes(task)).toBe(true);
    expect(brief.replace(task, '')).toMatch(/AC-1.*No fractions[\s\S]*AC-2.*No drift/);
    for (const part of ['ledger/**', 'true # the check', 'Use integers.'])
      expect(brief.replace(task, '')).toContain(part);
  });

  test('a blocked writer asks its question, keeps its work, and gets the answer in a rework', async () => {
    const run = await world.submit(
      {},
      { implement: (call) => call.change().then(() => ({ status: 'blocked', question: 'Half up, or half even?' })) },
    );
    const held = await run.reach('agent_blocked');
    expect(`${held.detail} ${held.evidence}`).toContain('Half up, or half even?');
    expect(world.repo.changed('main', held.branch)).toEqual(['implement-1.txt']);
    await run.act('revise', { message: 'Half even.' });
    expect((await run.reach('ready')).rounds.used).toBe(0);
    expect(run.calls('rework')[0].brief).toContain('Half even.');
  });

  test("a writer's concerns go to the reviewers and stay on show", async () => {
    const run = await world.submit(
      {},
      { implement: (call) => call.change().then(() => ({ status: 'done', concerns: ['Refunds are untested'] })) },
    );
    expect((await run.reach('ready')).concerns).toEqual(['Refunds are untested']);
    for (const { brief } of run.calls('review')) expect(brief).toContain('Refunds are untested');
  });

  test('no change shows what the agent said, and a clearance accepts it', async () => {
    const run = await world.submit({}, { implement: () => 'Totals are rounded already.' });
    const held = await run.reach('no_change');
    expect(`${held.detail} ${held.evidence}`).toContain('Totals are rounded already.');
    await run.act('clear', { head: held.head, reason: 'So they are' });
    expect(await run.reach('ready')).toMatchObject({ basis: 'cleared', head: held.base });
  });

  test('commits that cancel out are no change, whatever the agent claims', async () => {
    const git = 'git -c user.name=A -c user.email=a@example.invalid';
    const undo = `echo x > x && git add x && ${git} commit -qm Add && ${git} revert --no-edit HEAD`;
    const run = await unconfined.submit(
      {},
      { implement: (call) => call.sh(undo).then(() => 'Implemented and tested.') },
    );
    await run.reach('no_change');
    expect(run.calls('review')).toEqual([]);
  });
});

describe.concurrent('commit', () => {
  test("goes on top of the agent's own commits, even on another branch, and names run and agent", async () => {
    const repo = unconfined.newRepo();
    const own =
      'git switch -qc mine && echo a > own.txt && git add . && git -c user.name=A -c user.email=a@example.invalid commit -qm "My own"';
    const run = await unconfined.submit(
      { repo: repo.path, settings: UNREVIEWED },
      { implement: (call) => call.sh(own).then(() => call.write('left "over" ü.txt', 'b')) },
    );
    const { branch, head, basis } = await run.reach('ready');
    expect([repo.git('rev-parse', branch), basis]).toEqual([head, 'unreviewed']);
    expect(repo.changed('main', head)).toEqual(['left "over" ü.txt', 'own.txt']);
    expect(repo.git('log', '--format=%s', `main..${head}`)).toBe('Round the totals to whole cents\nMy own');
    expect(repo.git('log', '-1', '--format=%(trailers)', head)).toMatch(new RegExp(`${run.id}[\\s\\S]*junior`));
  });

  test("a hook's rejection goes to a fix with its output", async () => {
    const repo = repoWithHook('pre-commit', 'test -e fix-1.txt || { echo "rule $((40 + 2)) is broken" >&2; exit 1; }');
    const run = await world.submit({ repo: repo.path, settings: UNREVIEWED });
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['fix-1.txt', 'implement-1.txt']);
    expect(run.calls('fix')[0].brief).toContain('rule 42 is broken');
  });

  test('a hook that never accepts asks the operator, with the work kept and nothing reviewed', async () => {
    const repo = repoWithHook('commit-msg', 'exit 1');
    const run = await world.submit({ repo: repo.path, settings: { fixAttempts: 1 } });
    const held = await run.reach('needs_operator');
    expect(['checks_failing', 'commit_failed']).toContain(held.reason);
    expect(fields(run.calls(), 'role')).toEqual(['implement', 'fix']);
    expect(existsSync(join(run.calls()[0].cwd, 'implement-1.txt'))).toBe(true);
  });
});

describe.concurrent('verify', () => {
  test('runs commands in order, stops at the first failure, and gives them CI and a port', async () => {
    const verify = ['test "$CI" = 1 -a "$COUNTERSIGN_PORT" -gt 0', 'false', 'true'];
    const run = await world.submit({ settings: { verify, fixAttempts: 0 } });
    expect((await run.reach('checks_failing')).verification?.status).toBe('failed');
    const steps = (await run.events('verify_step')).filter(({ command }) => verify.includes(command));
    expect(fields(steps, 'command', 'status')).toEqual([`${verify[0]} passed`, 'false failed']);
  });

  test('discards what checks leave behind, even if git ignores it', async () => {
    const repo = world.newRepo({ 'README.md': 'intact\n', '.gitignore': 'cache\n' });
    const settings = { verify: ['touch litter cache; echo scribble >> README.md'] };
    const run = await world.submit(
      { repo: repo.path, settings },
      {
        review: async (call) => {
          expect((await call.sh('git status --porcelain --ignored')).output).toBe('');
          return call.approval();
        },
      },
    );
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt']);
  });

  test('a check that passes the second time is flaky, and needs no fix', async () => {
    const command = `mkdir ${world.scratch('flaked')} && exit 1; true`;
    const run = await world.submit({ settings: { ...UNREVIEWED, verify: [command] } });
    expect((await run.reach('ready')).checks).toContainEqual(
      expect.objectContaining({ command, status: 'passed', flaky: true }),
    );
    expect(run.calls('fix')).toEqual([]);
  });

  test.for(['no-such-program', './README.md'])('%s cannot start, and no agent is blamed', async (command) => {
    const run = await world.submit({ settings: { verify: [command] } });
    expect((await run.reach('verify_error')).verification?.status).toBe('error');
    expect(run.trail()).toEqual(['implement junior']);
  });

  test('a check that hangs fails at verifyTimeout', async () => {
    const run = await world.submit({ settings: { verify: ['sleep 600'], verifyTimeout: '1s', fixAttempts: 0 } });
    expect((await run.reach('checks_failing')).verification?.status).toBe('failed');
  });

  test('setup runs again when a lock file changes', async () => {
    const repo = world.newRepo({ 'package-lock.json': '{}\n', '.gitignore': 'installed\n' });
    const settings = {
      ...UNREVIEWED,
      setup: ['cp package-lock.json installed'],
      verify: ['grep -q left-pad installed'],
      fixAttempts: 0,
    };
    const run = await world.submit(
      { repo: repo.path, settings },
      { implement: (call) => call.write('package-lock.json', '{"left-pad":1}') },
    );
    expect((await run.reach('ready')).verification?.status).toBe('passed');
  });

  test('a fix cannot pass by deleting the test', async () => {
    const repo = world.newRepo({ 'totals.test.js': 'fails\n' });
    const settings = { verify: ['test ! -e totals.test.js'], fixAttempts: 2 };
    const run = await world.submit(
      { repo: repo.path, settings },
      { fix: (call) => call.sh('rm -f totals.test.js').then(call.change) },
    );
    await run.reach('checks_failing');
    expect(run.calls('review')).toEqual([]);
  });

  test('a missing output and a protected path each go to a fix that is told which', async () => {
    const run = await world.submit(
      { outputs: ['docs/cents.md'], settings: { ...UNREVIEWED, protect: ['.github/**'] } },
      {
        implement: (call) => call.write('.github/ci.yml', 'nothing'),
        fix: (call) =>
          call.nth === 1 ? call.write('docs/cents.md', 'Cents') : call.sh('rm -r .github').then(() => 'Undone.'),
      },
    );
    expect(world.repo.changed('main', (await run.reach('ready')).head)).toEqual(['docs/cents.md']);
    expect(run.calls('fix')[1].brief).toContain('.github/ci.yml');
  });

  test('the last permitted fix escalates, and more fixes can be added', async () => {
    const run = await world.submit({ settings: { ...UNREVIEWED, verify: ['test -e fix-3.txt'], fixAttempts: 2 } });
    await run.reach('checks_failing');
    await run.act('extend', { fixes: 1 });
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement junior', 'fix junior', 'fix senior', 'fix senior']);
    expect(fields(await run.events('escalation'), 'from', 'to')).toEqual(['standard complex']);
  });

  test('only fixes in a row count', async () => {
    const verify = ['test -e fix-1.txt && { test ! -e rework-1.txt || test -e fix-2.txt; }'];
    const run = await world.submit(
      { settings: { verify, fixAttempts: 1, review: { policy: 'diff_only', escalate: false } } },
      { review: (call) => (call.nth === 1 ? call.objection() : call.approval()) },
    );
    await run.reach('ready');
    expect(fields(run.calls(), 'role')).toEqual(['implement', 'fix', 'review', 'rework', 'fix', 'review']);
  });
});
