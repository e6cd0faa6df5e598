import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { deliver, GITHUB_TOKEN, GitHubStandIn } from '../support/github/index.ts';
import { type AgentCall, latch, never, type Script, World, writeFiles } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';

const KEY = 'made-up-7c41e9b05d';
const world = new World();
const github = new GitHubStandIn(world);

beforeAll(async () => {
  await world.open();
  await github.open();
  await world.start(github.settings({ poll: '1h' }));
});
afterAll(() => world.close().finally(() => github.close()));

async function start(files: Record<string, string>, script: Script = {}, settings: RunSettingsLayer = {}) {
  const repo = world.newRepo({ '.gitignore': '.env\n' });
  writeFiles(repo.path, { '.env': `PAYMENTS_KEY=${KEY}\n`, ...files });
  const all = {
    review: { policy: 'diff_only' },
    verify: ['true'],
    copy: ['.env'],
    ...settings,
  } satisfies RunSettingsLayer;
  const run = await world.submit({ repo: repo.path, task: `Pay with ${KEY}`, settings: all }, script);
  const worktree = join(world.home, 'worktrees', run.id);
  return { repo, run, worktree, git: (...args: string[]) => repo.git('-C', worktree, ...args) };
}

/** A writer that never ends its first call, and has written `path` by the time that `written` opens. */
function writesAndHangs(path: string, text: string) {
  const written = latch();
  const implement = (call: AgentCall) =>
    call.nth > 1 ? call.change() : call.write(path, text).then(written.open).then(never);
  return { implement, written: written.opened };
}

describe.concurrent('a commit', () => {
  test('that would hold a secret goes to a fix, and the work outlasts a stop and an archiving', async () => {
    const { implement, written } = writesAndHangs('pay.js', KEY);
    const { repo, run } = await start(
      {},
      { implement, fix: (call) => call.sh('test -s pay.js && echo env > pay.js').then(() => 'Done.') },
    );
    await written;
    await run.act('stop');
    await run.reach('stopped');
    await run.act('archive');
    await run.until('a warning', ({ warnings }) => warnings.some((text) => text.includes('pay.js holds a secret')));
    await run.act('resume');
    const { head, branch, warnings } = await run.reach('ready');
    expect(warnings).toEqual([]);
    expect((await run.call('fix')).brief).toContain('pay.js holds a secret: PAYMENTS_KEY from .env.');
    expect([repo.changed('main', head), repo.read(head, 'pay.js')]).toEqual([['implement-2.txt', 'pay.js'], 'env']);
    expect(`${branch} ${repo.git('log', '-p', '--all', '--reflog')}`).not.toContain('7c41e9b05d');
  });

  test('that was hurried cannot be cleared, and making it again is no revision', async () => {
    const { implement, written } = writesAndHangs('pay.js', 'pay');
    const hook = { '.git/hooks/commit-msg': '#!/bin/sh\necho "Hooked: yes" >> "$1"' };
    const { repo, run, git } = await start(hook, { implement, rework: () => 'Nothing to do.' });
    await written;
    await run.act('stop');
    const stopped = await run.reach('stopped');
    expect(
      (await run.attempt('clear', { head: stopped.head, reason: 'Fine', despiteChecks: true })).body.message,
    ).toContain('provisional');
    await run.act('revise', { message: 'Round it too' });
    const { head } = await run.reach('revision_unchanged');
    expect(repo.git('log', '--format=%B', `main..${head}`)).toMatch(
      /^Pay with \[redacted\]\n\n(Countersign-(Run|Agent|Model).*\n)+Hooked: yes$/,
    );

    // The run learns of it from the branch alone, as after a backup is restored.
    git('reset', '--quiet', '--hard', stopped.head);
    await run.act('resume');
    const remade = await run.until('another commit', (now) => now.head !== stopped.head && now.state !== 'running');
    expect(repo.git('log', '--format=%B', `main..${remade.head}`)).not.toContain('Provisional');
  });

  test("of a person's is left as it is, and lands with a secret only once it is cleared", async () => {
    const { repo, run, worktree, git } = await start({});
    const first = await run.reach('ready');
    for (const text of [KEY, 'env']) {
      writeFiles(worktree, { 'pay.js': text });
      git('add', 'pay.js');
      git('commit', '--quiet', '--message=Pay');
    }
    expect((await run.attempt('merge', { head: first.head })).status).toBe(409);
    const { head, evidence } = await run.reach('unsafe_history');
    expect([head, evidence]).toEqual([git('rev-parse', 'HEAD'), 'pay.js holds a secret: PAYMENTS_KEY from .env.']);
    await run.act('resume');
    await run.reach('unsafe_history');
    const { effect } = await run.act('clear', { head, reason: 'The key is revoked' });
    expect(effect).toContainEqual({ text: expect.stringContaining('pay.js holds a secret'), warns: true });
    expect((await run.reach('ready')).warnings.join()).toContain('pay.js holds a secret');
    expect((await run.act('merge', { head })).effect[0].text).toContain('Lands');
    await run.reach('merged');
    expect(repo.git('rev-parse', 'main')).toBe(head);
  });
});

describe.concurrent('a push', () => {
  test("runs the pre-push hook as git would, and carries neither what it refused nor an operator's secret", async () => {
    const project = github.newProject({ '.gitignore': '.env\n' });
    writeFiles(project.clone.path, {
      '.env': `PAYMENTS_KEY=${KEY}\n`,
      '.git/hooks/pre-push': `#!/bin/sh\nread line\necho "$@ $line $GIT_LFS_SKIP_PUSH $(git branch --show-current)"\n! env | grep ${GITHUB_TOKEN} && ! git grep -l FORBIDDEN HEAD`,
    });
    const run = await deliver(
      world,
      project,
      { settings: { copy: ['**/.env'] } },
      {
        implement: () => ({ status: 'blocked', question: 'Which key?' }),
        rework: (call) => call.write('pay.js', 'FORBIDDEN').then(() => 'Done.'),
        fix: (call) => call.write('pay.js', 'allowed').then(() => 'Done.'),
      },
    );
    await run.reach('agent_blocked');
    await run.act('revise', { message: `It is ${KEY}.` });
    const { base, head, branch } = await run.until('ready', ({ state }) => state === 'ready');
    expect([project.tip(branch), project.clone.git('rev-parse', `${head}~`)]).toEqual([head, base]);
    const [url, ref] = [project.clone.git('remote', 'get-url', 'origin'), `refs/heads/${branch}`];
    const said = `origin ${url} ${ref} \\w{40} ${ref} 0{40} 1 ${branch}\nHEAD:pay.js`;
    expect((await run.call('fix')).brief).toMatch(new RegExp(said));
    expect(project.pull.body).toContain('[redacted]');
    expect(project.pull.body).not.toContain(KEY);
  });

  test('that the hook goes on refusing is asked about', async () => {
    const project = github.newProject();
    writeFiles(project.clone.path, { '.git/hooks/pre-push': '#!/bin/sh\necho Not on Fridays; exit 1' });
    const run = await deliver(world, project, { settings: { fixAttempts: 1 } });
    const { branch, evidence } = await run.reach('delivery_failed');
    expect([evidence, run.calls('fix').length]).toEqual(['Not on Fridays', 1]);
    expect(existsSync(join(project.bare, 'refs/heads', branch))).toBe(false);
  });

  const hasLfs = shouldRun(
    'Tests of Git LFS',
    findExecutable('git-lfs', process.env.PATH) !== null,
    'Install git-lfs.',
  );
  test.runIf(hasLfs)("uploads the files of Git LFS, wherever an agent's .lfsconfig points", async () => {
    const project = github.newProject({ '.gitattributes': '*.bin filter=lfs -text\n' });
    const elsewhere = github.newProject();
    project.clone.git('lfs', 'install', '--local');
    const lfsconfig = `[lfs]\nurl = ${github.site}/acme/${elsewhere.name}.git/info/lfs\n`;
    const implement = async (call: AgentCall) => {
      await call.write('logo.bin', 'a picture');
      await call.write('.lfsconfig', lfsconfig);
      // As when the user has the run's branch checked out.
      writeFiles(project.clone.path, { '.lfsconfig': lfsconfig });
      return 'Done.';
    };
    await (await deliver(world, project, {}, { implement })).until('ready', ({ state }) => state === 'ready');
    expect([[...project.largeFiles.values()], elsewhere.largeFiles.size]).toEqual([['a picture'], 0]);
  });
});
