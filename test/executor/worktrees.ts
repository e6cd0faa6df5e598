import { existsSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isTemporaryError } from '../../apps/server/src/core/patterns/temporary-errors.ts';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { byHand } from './people.ts';
import { Repository, type RigTest, writeFiles } from './rig.ts';

export function worktrees(test: RigTest) {
  test('thirty runs start at once in one repository', async ({ rig, expect }) => {
    const base = rig.repo.git('rev-parse', 'HEAD');
    const runs = Array.from({ length: 30 }, () => rig.run({ base }));
    for (const result of await Promise.all(runs.map((run) => run.prepare()))) {
      expect(result).toMatchObject({ failure: null, base, head: base });
    }
    expect(runs.every((run) => run.has('README.md'))).toBe(true);
  });

  test('a lock of another git is a temporary error, after which the step can be tried again', async ({
    rig,
    expect,
  }) => {
    const run = rig.run();
    const lock = `.git/refs/heads/${run.workplace.branch}.lock`;
    writeFiles(rig.repo.path, { [lock]: '' });
    const result = await run.prepare();
    expect(result).toMatchObject({ kind: 'aborted', exit: 'crashed', message: expect.stringContaining(lock) });
    expect(isTemporaryError(result.message)).toBe(true);
    rmSync(join(rig.repo.path, lock));
    expect((await run.prepare()).failure).toBeNull();
  });

  test("copies and setup's leftovers stay in the worktree and out of every commit", async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.env': 'A=1', 'conf/a [x].local': 'b', 'README.md': 'unsaved' });
    const setup = ['mkdir -p node_modules/x gen; touch node_modules/x/i.js gen/made; echo more >> README.md'];
    const run = await rig.prepared({ copy: ['.env', '**/*.local', 'README.md', 'absent'], setup });
    await run.write(
      'touch node_modules/later gen/mine .countersign/note; mkdir -p .countersign; touch .countersign/x; echo Done',
    );
    expect(run.changed).toEqual(['gen/mine']);
    expect(await run.verify(['touch junk'])).toMatchObject({ status: 'passed' });
    expect(['.env', 'conf/a [x].local', 'gen/made', 'node_modules/later', 'junk'].filter(run.has)).toEqual([
      '.env',
      'conf/a [x].local',
      'gen/made',
      'node_modules/later',
    ]);
    expect(run.read('README.md')).toBe('Sample');
  });

  test('a glob of files to copy may hold any file name', async ({ rig, expect }) => {
    const wanted = ['app/(a)/[user-id]/.env.local', 'app/(a)/[user-id]/.env.test', 'é +!/key.pem'];
    const others = ['app/a/[user-id]/.env.local', 'app/(a)/[user-id]/.env.live'];
    writeFiles(rig.repo.path, Object.fromEntries([...wanted, ...others].map((path) => [path, 'A=1'])));
    const run = await rig.prepared({ copy: ['app/(a)/[user-id]/.env.{local,test}', 'é +!/*.pem'] });
    expect([...wanted, ...others].filter(run.has)).toEqual(wanted);
  });

  test('a copy from outside the repository is refused', async ({ rig, expect }) => {
    expect((await rig.run({ copy: ['../home'] }).prepare()).failure.message).toMatch(
      /\.\.\/home.*inside the repository/,
    );
  });

  test('a failed setup gives its output, and is tried again; one that passed is not', async ({ rig, expect }) => {
    const run = rig.run({
      setup: [`touch left; echo x >> '${rig.file('count')}'; echo no network; test -e '${rig.file('up')}'`],
    });
    expect((await run.prepare()).failure).toMatchObject({
      message: expect.stringContaining('exit code 1'),
      output: 'no network',
    });
    rig.touch('up');
    expect((await run.prepare()).failure).toBeNull();
    writeFiles(run.path, { 'uncommitted.txt': 'work' });
    await run.prepare();
    await run.do({ kind: 'commit', order: run.order });
    expect([rig.read('count'), run.changed]).toEqual(['x\nx', ['uncommitted.txt']]);
  });

  test('earlier runs are merged into the base, and a conflict between them is named', async ({ rig, expect }) => {
    const heads = [];
    for (const script of ['echo 1 > a', 'echo 1 > b', 'echo 2 > a']) {
      heads.push((await (await rig.prepared()).write(script)).commit.head);
    }
    const run = rig.run();
    const result = await run.prepare(heads.slice(0, 2));
    expect([run.changed, result.base]).toEqual([['a', 'b'], run.head]);
    expect((await run.prepare(heads.slice(0, 2))).base).toBe(result.base);
    expect((await rig.run().prepare(heads)).failure.output).toContain('CONFLICT');
  });

  test('submodules are checked out, and one that cannot be fetched is named', async ({ rig, expect }) => {
    const library = new Repository(join(rig.dir, 'library'), rig.env);
    library.commit({ 'lib.txt': 'lib' });
    rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'vendor/lib');
    rig.repo.commit();
    const run = await rig.prepared();
    await run.write('echo 1 > a');
    expect([run.read('vendor/lib/lib.txt'), run.changed]).toEqual(['lib', ['a']]);
    rmSync(library.path, { recursive: true });
    expect((await rig.run().prepare()).failure.message).toMatch(/submodule.*library/);
  });

  test('a repository that uses LFS is refused without git-lfs', async ({ rig, expect }) => {
    rig.repo.commit({ 'assets/.gitattributes': '*.bin filter=lfs -text\n' });
    symlinkSync(findExecutable('git', process.env.PATH), join(rig.dir, 'bin', 'git'));
    rig.env.PATH = join(rig.dir, 'bin');
    expect((await rig.run().prepare()).failure.message).toContain('git-lfs');
  });

  test('a deleted worktree is rebuilt and set up, even if its branch went too', async ({ rig, expect }) => {
    const run = await rig.prepared({ setup: ['touch installed'] });
    await run.write('echo 1 > a');
    const checks = run.checks(['test -e a -a -e installed']);
    rmSync(run.path, { recursive: true });
    expect(await run.do(checks)).toMatchObject({ status: 'passed' });
    rmSync(run.path, { recursive: true });
    rig.repo.git('worktree', 'prune');
    rig.repo.git('branch', '-D', run.workplace.branch);
    expect(await run.do(checks)).toMatchObject({ status: 'passed' });
  });

  test('a worktree that git has forgotten keeps its uncommitted work, and its copies private', async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.repo.path, { '.env': 'A=1' });
    const run = await rig.prepared({ copy: ['.env'] });
    writeFiles(run.path, { 'only-here.txt': 'work' });
    rmSync(join(run.read('.git').replace('gitdir: ', ''), '..'), { recursive: true });
    await run.do({ kind: 'commit', order: run.order });
    expect(run.changed).toEqual(['only-here.txt']);
  });

  test('a missing repository is named, and work goes on once it is back', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const checks = run.checks(['true']);
    renameSync(rig.repo.path, `${rig.repo.path}.away`);
    expect(await run.do(checks)).toMatchObject({
      kind: 'aborted',
      exit: 'crashed',
      message: expect.stringContaining(rig.repo.path),
    });
    renameSync(`${rig.repo.path}.away`, rig.repo.path);
    expect(await run.do(checks)).toMatchObject({ status: 'passed' });
  });

  test('a call whose repository goes missing meanwhile keeps its answer and its work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const { order } = run;
    const result = await run.write(`touch a; mv '${rig.repo.path}' '${rig.repo.path}.away'; echo Done`);
    // The server's own runner leaves the commit to a later step. A worker has made it, and cannot hand it in.
    expect([result.answer, result.commit?.status ?? 'failed']).toEqual(['Done', 'failed']);
    expect(await run.do({ kind: 'commit', order })).toMatchObject({ message: expect.stringContaining('is missing') });
    renameSync(`${rig.repo.path}.away`, rig.repo.path);
    await run.do({ kind: 'commit', order: run.order });
    expect(run.changed).toEqual(['a']);
  });

  test('undo leaves alone an edit or a commit that the run does not know', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const from = (await run.write('touch a')).commit.head;
    for (const script of ['touch mine', 'git add mine; git commit -qm Mine']) {
      byHand(rig, run, script);
      const { declined } = await run.do({ kind: 'undo', to: run.workplace.base, from });
      expect([declined, run.has('a'), run.has('mine')]).toEqual([true, true, true]);
    }
  });

  test('undo moves the branch back and keeps what it drops', async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write('echo 1 > a');
    writeFiles(run.path, { b: 'uncommitted' });
    await run.do({ kind: 'undo', to: run.workplace.base });
    const kept = rig.repo.git('for-each-ref', '--format=%(refname)', 'refs/countersign');
    expect([run.head, run.has('a'), run.has('b')]).toEqual([run.workplace.base, false, false]);
    expect(rig.repo.git('ls-tree', '--name-only', kept)).toBe('README.md\na\nb');
  });

  test('release commits what exists only in the worktree, without waiting for a hook, and can be repeated', async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\nexit 1' });
    const run = await rig.prepared();
    writeFiles(run.path, { a: 'work' });
    for (const _ of [1, 2])
      expect(await run.do({ kind: 'release', order: run.order })).toMatchObject({ head: run.head });
    expect([existsSync(run.path), run.changed]).toEqual([false, ['a']]);
    expect(rig.repo.git('worktree', 'list')).not.toContain(run.id);
  });
}
