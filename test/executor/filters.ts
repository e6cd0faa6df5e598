import { rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { sandboxWorks } from '../../apps/server/src/execution/sandbox/availability.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { confined } from './hidden-files.ts';
import { type Rig, type RigTest, writeFiles } from './rig.ts';

const canConfine = async (tool: string) =>
  shouldRun(
    `Tests of ${tool}`,
    findExecutable(tool, process.env.PATH) !== null && (await sandboxWorks()),
    `Install ${tool} and bubblewrap.`,
  );
const [hasLfs, hasGitCrypt] = [await canConfine('git-lfs'), await canConfine('git-crypt')];

const syncing = (commit: string) => ({ kind: 'sync', commit, message: 'Merge' }) as const;

/** A filter for `*.dat` that fails in one direction while the rig has a file of that name. */
function withFilter(rig: Rig, required: boolean) {
  for (const way of ['clean', 'smudge'])
    rig.repo.git('config', `filter.rot.${way}`, `test ! -e '${rig.file(way)}' && tr a-z n-za-m`);
  rig.repo.git('config', 'filter.rot.required', String(required));
  rig.repo.commit({ '.gitattributes': '*.dat filter=rot\n', 'a.dat': 'one\n' });
}

export function filters(test: RigTest) {
  test('files that were committed before their attributes applied are no work', async ({ rig, expect }) => {
    const old = { 'a.txt': 'a\r\n', 'b.txt': 'b\r\n', 'c.bat': 'c\r\nd\n' };
    rig.repo.commit(old);
    for (const name of Object.keys(old)) utimesSync(join(rig.repo.path, name), 1e9, 1e9);
    rig.repo.git('update-index', '--refresh');
    rig.repo.commit({ '.gitattributes': '*.txt text eol=lf\n*.bat text eol=crlf\n' });
    const run = await rig.prepared();
    await run.write('touch new *.txt c.bat; git add a.txt');
    expect(run.changed).toEqual(['new']);
    expect(await run.verify(['true'], { protect: ['*.txt'] })).toMatchObject({ status: 'passed' });

    run.workplace.base = rig.repo.commit({ 'a.txt': 'changed\n' });
    expect(await run.do(syncing(run.workplace.base))).toMatchObject({ conflicts: [] });
    await run.write('echo b > b.txt');
    expect([run.changed, run.read('a.txt')]).toEqual([['b.txt', 'new'], 'changed']);

    const commits = await rig.prepared();
    await commits.write('touch new *.txt c.bat; git add -A; git -c user.name=A -c user.email=a@b.c commit -qm All');
    expect(commits.changed).toEqual(['new']);
  });

  test('a file that a failing filter has left missing is never committed as deleted', async ({ rig, expect }) => {
    withFilter(rig, true);
    const run = await rig.prepared();
    const lost = await run.write(`touch new '${rig.file('smudge')}'; echo x > a.dat; git checkout a.dat; true`);
    expect(lost.commit).toMatchObject({ status: 'failed', output: expect.stringContaining('not check out a.dat') });
    const other = rig.run();
    expect((await other.prepare()).failure.message).toMatch(/^The git filter "rot" could not check out a.dat\./);
    const order = { ...run.order, from: other.workplace.base };
    expect(await other.do({ kind: 'release', order })).toMatchObject({ kind: 'release' });

    rmSync(rig.file('smudge'));
    await run.do({ kind: 'commit', order: run.order });
    const moved = rig.repo.commit({ 'a.dat': 'two\n' });
    rig.touch('smudge');
    expect(await run.do(syncing(moved))).toMatchObject({ kind: 'aborted' });
    rmSync(rig.file('smudge'));
    await run.do({ kind: 'commit', order: run.order });
    expect([run.changed, run.read('a.dat')]).toEqual([['a.dat', 'new'], 'two']);
  });

  test('a file is not committed unconverted, even if its filter is optional or locked', async ({ rig, expect }) => {
    withFilter(rig, false);
    const run = await rig.prepared();
    expect((await run.write(`touch '${rig.file('clean')}'; echo x > b.dat`)).commit.status).toBe('failed');
    const locked = await run.write("echo '*.dat filter=git-crypt' > .gitattributes");
    expect(locked.commit.output).toContain('would be committed unencrypted');
  });
}

/** No worker is given a run in such a repository. */
export function localFilters(test: RigTest) {
  test.runIf(hasLfs)('Git LFS works for a confined agent and hook, and its store is safe', async ({ rig, expect }) => {
    rig.repo.git('lfs', 'install', '--local');
    rig.repo.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'one\n' });
    const hook = '#!/bin/sh\ngit stash -q && grep -q one a.bin && git stash pop -q';
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': hook });
    const run = await confined(rig);
    await run.write(`echo two > a.bin; git diff --name-only > seen; rm -rf '${rig.repo.path}/.git/lfs/objects'`);
    expect([run.show('seen'), run.show('a.bin')]).toEqual(['a.bin', expect.stringMatching(/^version https/)]);
    expect(await run.verify(['grep two a.bin && git diff --exit-code'])).toMatchObject({ status: 'passed' });
    expect(rig.repo.git('lfs', 'fsck')).toContain('OK');
  });

  test('a filter of Git LFS without its program gets one sentence', async ({ rig, expect }) => {
    rig.repo.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'one\n' });
    rig.repo.git('config', 'filter.lfs.process', 'git-lfs filter-process');
    symlinkSync(findExecutable('git', process.env.PATH), join(rig.dir, 'bin', 'git'));
    rig.env.PATH = join(rig.dir, 'bin');
    expect((await rig.run().prepare()).failure.message).toMatch(/^[^.]*git-lfs is not on PATH: install it[^.]*\.$/);
  });

  test.runIf(hasGitCrypt)('git-crypt works in the sandbox once it is unlocked', async ({ rig, expect }) => {
    rig.repo.git('crypt', 'init');
    rig.repo.commit({ '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n', 'a.key': 'one made-up password\n' });
    const run = await confined(rig);
    await run.write('echo two >> a.key; git diff > seen 2>&1');
    expect([run.show('seen'), run.show('a.key')]).toEqual([
      expect.stringContaining('+two'),
      expect.stringMatching(/^.GITCRYPT/),
    ]);
    expect(await run.verify(['grep one a.key && grep two a.key'])).toMatchObject({ status: 'passed' });

    for (const leak of ['cp a.key plain', 'mv a.key plain; echo three >> plain']) {
      expect(JSON.stringify(await run.write(leak))).toContain('plain would hold a.key unencrypted');
      expect(rig.repo.git('ls-tree', '--name-only', run.workplace.branch)).not.toContain('plain');
    }
    await run.write('mv plain b.key');
    expect(run.show('b.key')).toMatch(/^.GITCRYPT/);
  });

  test.runIf(hasGitCrypt)("an unconfined writer's own commit holds no decrypted copy", async ({ rig, expect }) => {
    rig.repo.git('crypt', 'init');
    rig.repo.commit({ '.gitattributes': '*.key filter=git-crypt\n', 'a.key': 'one made-up password\n' });
    const run = await rig.prepared();
    const commit = 'git -c user.name=A -c user.email=a@example.com commit -qm Copy';
    const result = await run.write(`cp a.key plain && git add plain && ${commit} && echo committed`);
    expect([result.answer, run.head]).toEqual(['committed', run.workplace.base]);
    expect(JSON.stringify(result)).toContain('plain would hold a.key unencrypted');
  });
}
