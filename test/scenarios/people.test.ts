import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, type Script, sharedWorld, test, writeFiles } from '../support/index.ts';

const world = sharedWorld();

async function start(repo = world.newRepo(), settings: RunSettingsLayer = {}, script: Script = {}) {
  const all = { review: { policy: 'diff_only' }, verify: ['true'], ...settings } satisfies RunSettingsLayer;
  const run = await world.submit({ repo: repo.path, settings: all }, script);
  const worktree = join(world.home, 'worktrees', run.id);
  return { repo, run, worktree, git: (...args: string[]) => repo.git('-C', worktree, ...args) };
}

function withLibrary() {
  const repo = world.newRepo();
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', world.newRepo().path, 'library');
  repo.commit({});
  return repo;
}

describe.concurrent("the run's base follows", () => {
  test.for(['rebase', 'merge'])("a person's %s, so nobody is shown what the base changed", async (command) => {
    const { repo, run, git } = await start(world.newRepo({ 'ci.yml': 'old\n' }), { protect: ['ci.yml'] });
    const { head } = await run.reach('ready');
    const moved = repo.commit({ 'ci.yml': 'new\n' });
    git(command, '--quiet', 'main');
    expect((await run.attempt('merge', { head })).status).toBe(409);
    expect((await run.call('review', 2)).brief).not.toContain('+new');
    const again = await run.reach('ready');
    expect([again.base, run.calls('fix')]).toEqual([moved, []]);
    await run.act('merge', { head: again.head });
    await run.reach('merged');
    expect(repo.read('main', 'ci.yml')).toBe('new');
  });

  test('a rebase while a writer works', async () => {
    const repo = world.newRepo({ 'ci.yml': 'old\n' });
    const implement = async (call: AgentCall) => {
      if (run.calls().length > 1) {
        repo.commit({ 'ci.yml': 'new\n' });
        git('rebase', '--quiet', 'main');
      }
      return call.change();
    };
    const { run, git } = await start(repo, { protect: ['ci.yml'] }, { implement, rework: implement });
    const first = await run.reach('ready');
    await run.act('revise', { message: 'More' });
    const { base, head } = await run.until('a new head', (now) => now.state === 'ready' && now.head !== first.head);
    expect([base, repo.read(head, 'ci.yml'), run.calls('fix')]).toEqual([repo.git('rev-parse', 'main'), 'new', []]);
  });
});

describe.concurrent('archiving', () => {
  test("a merged run keeps its head, and says where a person's file went", async () => {
    const { repo, run, worktree } = await start(undefined, { deliver: 'merge' });
    const { head, branch } = await run.reach('merged');
    writeFiles(worktree, { 'notes.txt': 'mine\n' });
    await run.act('archive');
    const archived = await run.until('the warning', ({ warnings }) => warnings.length > 0);
    expect([archived.head, repo.git('rev-parse', branch), existsSync(worktree)]).toEqual([head, head, false]);
    expect(repo.read(archived.warnings[0].match(/refs\/\S+\w/)[0], 'notes.txt')).toBe('mine');
  });

  test('is refused during a rebase, which can then be finished', async () => {
    const { repo, run, git } = await start();
    const { head } = await run.reach('ready');
    repo.commit({ 'moved.txt': 'on\n' });
    expect(() => git('rebase', '--exec', 'false', 'main')).toThrow();
    await run.act('archive');
    const refused = await run.until('the warning', ({ warnings }) => warnings.length > 0);
    expect(refused).toMatchObject({ head, archived: false, warnings: [expect.stringContaining('rebase')] });
    git('rebase', '--continue');
    await run.act('archive');
    const archived = await run.until('the base to follow', ({ base }) => base === repo.git('rev-parse', 'main'));
    expect(archived.warnings).not.toContain(refused.warnings[0]);
  });
});

describe.concurrent('work inside a submodule', () => {
  const implement = (call: AgentCall) => call.write('library/rate.txt', 'new\n').then(call.change);

  test('is asked about, and left out with a warning on resume', async () => {
    const { run, worktree } = await start(withLibrary(), {}, { implement });
    expect(await run.reach('submodule_work')).toMatchObject({ evidence: 'library: ?? rate.txt' });
    await run.act('resume');
    expect((await run.reach('ready')).warnings).toEqual([expect.stringContaining('submodule library')]);
    expect(existsSync(join(worktree, 'library/rate.txt'))).toBe(true);
  });

  test('can be undone by a revision', async () => {
    const rework = (call: AgentCall) => call.sh('mv library/rate.txt .').then(() => 'Moved.');
    const { run } = await start(withLibrary(), {}, { implement, rework });
    await run.reach('submodule_work');
    await run.act('revise', { message: 'Keep it out of the library' });
    expect((await run.reach('ready')).warnings).toEqual([]);
  });

  test('that a person commits by hand lands only once it is pushed', async () => {
    const { repo, run, git } = await start(withLibrary());
    await run.reach('ready');
    git('-C', 'library', 'commit', '--quiet', '--allow-empty', '-m', 'Inside');
    git('commit', '--quiet', '-am', 'Outside');
    const head = git('rev-parse', 'HEAD');
    expect((await run.attempt('merge', { head })).status).toBe(409);
    await run.reach('submodule_work');
    await run.act('resume');
    await run.reach('submodule_work');
    git('-C', 'library', 'push', '--quiet', 'origin', 'HEAD:refs/heads/pushed');
    await run.act('resume');
    await run.reach('ready');
    await run.act('merge', { head });
    await run.reach('merged');
    expect(repo.git('rev-parse', 'main')).toBe(head);
  });
});

describe.concurrent('a conflict', () => {
  test('in a binary file that no writer decides is put to a person, and goes on once they have', async () => {
    const idle = () => 'Resolved.';
    const script = {
      implement: (call: AgentCall) => call.sh(`printf 'run\\0' > logo.png`).then(() => 'Drawn.'),
      resolve_conflict: idle,
      fix: idle,
    };
    const { repo, run, worktree } = await start(undefined, { fixAttempts: 1 }, script);
    const { head } = await run.reach('ready');
    const moved = repo.commit({ 'logo.png': 'user\0' });
    await run.act('merge', { head });
    expect((await run.reach('commit_failed')).detail).toContain('logo.png');
    expect((await run.call('fix')).brief).toContain('Nobody has resolved');
    expect(repo.git('rev-parse', 'main')).toBe(moved);
    writeFiles(worktree, { 'logo.png': 'both\0' });
    await run.act('resume');
    await run.reach('merged');
    expect(repo.read('main', 'logo.png')).toBe('both\0');
  });

  test('whose markers a person commits fails the checks', async () => {
    const implement = (call: AgentCall) => call.write('README.md', '# By the run\n');
    const { repo, run, git } = await start(undefined, { fixAttempts: 0 }, { implement });
    const { head } = await run.reach('ready');
    repo.commit({ 'README.md': '# By the user\n' });
    expect(() => git('merge', 'main')).toThrow();
    git('commit', '--quiet', '-am', 'Merge');
    await run.attempt('merge', { head });
    expect((await run.reach('checks_failing')).evidence).toContain('README.md');
  });
});
