import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { combining, landing, member, merge, written } from './groups.ts';
import { Repository, type Rig, type RigTest, writeFiles } from './rig.ts';

const AS_AGENT = 'export GIT_EDITOR=true GIT_AUTHOR_NAME=A GIT_COMMITTER_NAME=A EMAIL=a@example.com';

const syncing = (commit: string) => ({ kind: 'sync' as const, commit, message: 'Catch up' });

/** A run whose landing, as it writes the last of its files, runs `script` in the user's checkout. */
export async function halfwayLanding(rig: Rig, script: string) {
  rig.repo.commit({ 'a-deleted': '1', 'was-file': '1', unrelated: '1' });
  const run = await written(
    rig,
    'rm a-deleted was-file; mkdir was-file new; echo 2 | tee README.md was-file/a new/a z',
  );
  writeFiles(rig.repo.path, { '.git/info/attributes': 'z filter=mishap', unrelated: 'unsaved' });
  rig.repo.git('config', 'filter.mishap.smudge', `${script}; cat`);
  rig.repo.git('config', 'filter.mishap.clean', 'cat');
  rig.repo.git('config', 'filter.mishap.required', 'true');
  return run;
}

export function expectUntouchedCheckout({ repo }: Rig, expect) {
  expect(repo.git('status', '--porcelain')).toBe('M unrelated');
  expect(readdirSync(repo.path)).toEqual(['.git', 'README.md', 'a-deleted', 'unrelated', 'was-file']);
  expect(readdirSync(join(repo.path, '.git')).filter((name) => name.includes('index'))).toEqual(['index']);
}

export function merges(test: RigTest) {
  test("a head lands by fast-forward, around the user's work and past the user's hooks, once", async ({
    rig,
    expect,
  }) => {
    const run = await written(rig, 'touch a');
    writeFiles(rig.repo.path, { 'README.md': 'unsaved', '.git/hooks/post-merge': '#!/bin/sh\nsleep 60' });
    rig.repo.git('config', 'branch.main.mergeOptions', '--squash');
    for (const _ of [1, 2])
      expect(await merge(run, [member(run, { commands: ['false'] })])).toMatchObject({
        status: 'landed',
        to: run.head,
        checks: [],
      });
    expect(rig.repo.git('status', '--porcelain')).toBe('M README.md');
  });

  test('a base that moves, also during the checks, gets a merge commit that was checked', async ({ rig, expect }) => {
    const run = await written(rig, 'touch a', { setup: ['touch installed'] });
    rig.repo.commit({ b: '' });
    const checked = () => [member(run, { commands: [`echo $(ls) >> '${rig.file('seen')}'`] })];
    const outdated = await run.do(combining(checked()));
    const moved = rig.repo.commit({ c: '' });
    rig.repo.git('checkout', '-qb', 'elsewhere');
    expect(await run.do(landing(outdated))).toMatchObject({ status: 'raced' });
    expect(await merge(run, checked())).toMatchObject({ status: 'landed', checks: [{ status: 'passed' }] });
    expect(rig.read('seen')).toBe('README.md a b installed\nREADME.md a b c installed');
    expect(rig.repo.git('log', '-1', '--format=%P %s', 'main')).toBe(`${moved} ${run.head} Land ${run.id}`);
  });

  test('a conflict, a failing check and a missing branch land nothing', async ({ rig, expect }) => {
    const [clashing, failing] = [await written(rig, 'echo mine > README.md'), await written(rig, 'touch a')];
    const baseTip = rig.repo.commit({ 'README.md': 'theirs' });
    expect(await merge(clashing)).toMatchObject({ status: 'conflict', follow: { commit: baseTip } });
    expect(await merge(failing, [member(failing, { commands: ['! grep theirs README.md'] })])).toMatchObject({
      status: 'checks_failed',
    });
    expect(await merge(failing, [member(failing)], { into: 'gone' })).toMatchObject({ status: 'refused' });
  });

  test('a tree that failed the check of a merge fails from then on, as a merge or as a head', async ({
    rig,
    expect,
  }) => {
    const run = await written(rig, 'touch a');
    const baseTip = rig.repo.commit({ b: '' });
    const { failedTree: tree, checks } = await merge(run, [member(run, { commands: ['echo broken; false'] })]);
    const failedTrees = [{ tree, check: checks[0] }];
    expect(await merge(run, [member(run, { commands: ['true'] })], { failedTrees })).toMatchObject({
      status: 'checks_failed',
    });
    await run.do(syncing(baseTip));
    expect(await run.verify(['true'], { failedTrees })).toMatchObject({
      status: 'failed',
      checks: [{ output: expect.stringMatching(/^broken\s.*merge queue/s) }],
    });
    await run.write('touch mended');
    expect(await run.verify(['true'], { failedTrees })).toMatchObject({ status: 'passed' });
  });

  test('uncommitted work in the way is named and left, be it edited, deleted, untracked or ignored', async ({
    rig,
    expect,
  }) => {
    const base = rig.repo.commit({ edited: '1', deleted: '1' });
    const run = await written(rig, 'for f in edited deleted untracked ignored; do echo new > $f; done');
    writeFiles(rig.repo.path, { '.git/info/exclude': 'ignored' });
    for (const name of ['edited', 'deleted', 'untracked', 'ignored']) {
      const file = join(rig.repo.path, name);
      if (name === 'deleted') rmSync(file);
      else writeFiles(rig.repo.path, { [name]: 'mine' });
      expect(await merge(run)).toMatchObject({
        status: 'refused',
        files: [name],
        message: expect.stringMatching(`(: |\t)${name}`),
      });
      if (name !== 'deleted') expect(readFileSync(file, 'utf8')).toBe('mine');
      rig.repo.git('clean', '-fxq');
      rig.repo.git('checkout', '.');
    }
    // As if a fast-forward had been interrupted after it wrote the files, and before it moved the branch.
    rig.repo.git('read-tree', '-m', '-u', base, run.head);
    expect(await merge(run)).toMatchObject({ status: 'landed' });
  });

  for (const lock of ['refs/heads/main.lock', 'HEAD.lock', 'index.lock']) {
    test(`a stale ${lock} is named, and nothing changes`, async ({ rig, expect }) => {
      const run = await written(rig, 'touch a; echo new > README.md');
      writeFiles(rig.repo.path, { [`.git/${lock}`]: '' });
      const refusal = { status: 'refused', message: expect.stringContaining(lock) };
      expect(await merge(run)).toMatchObject(refusal);
      expect(rig.repo.git('status', '--porcelain')).toBe('');
      rmSync(join(rig.repo.path, '.git', lock));
      expect(await merge(run)).toMatchObject({ status: 'landed' });
      expect(rig.repo.git('status', '--porcelain')).toBe('');
    });
  }

  for (const [mishap, script, status] of [
    ['the user starts a branch', 'git branch mine; git symbolic-ref HEAD refs/heads/mine', 'landed'],
    ['the branch is locked', 'touch .git/refs/heads/main.lock', 'refused'],
    ['a file cannot be written', 'exit 1', 'refused'],
  ]) {
    test(`the checkout stays as it was if ${mishap} while its files are written`, async ({ rig, expect }) => {
      const run = await halfwayLanding(rig, script);
      expect(await merge(run)).toMatchObject({ status });
      expect(rig.repo.git('rev-parse', 'HEAD', 'main').split('\n')).toEqual([
        run.workplace.base,
        status === 'landed' ? run.head : run.workplace.base,
      ]);
      expectUntouchedCheckout(rig, expect);
    });
  }

  test("a landing waits for the user's own merge", async ({ rig, expect }) => {
    const [run, other] = [await written(rig, 'touch a'), await written(rig, 'touch b')];
    rig.repo.git('merge', '--no-commit', '--no-ff', other.head);
    expect(await merge(run)).toMatchObject({
      status: 'refused',
      message: expect.stringContaining('middle of a merge'),
    });
    expect(rig.repo.git('status', '--porcelain')).toBe('A  b');
  });

  for (const [name, file, script] of [
    ['is renamed', 'notes', 'mv notes moved'],
    ['has a name that is not UTF-8', `"$(printf 'caf\\351')"`, 'true'],
    ['has a name like a pattern', `':(x)[a] *'`, 'true'],
  ]) {
    test(`conflict markers are found in a file that ${name}, and only new ones`, async ({ rig, expect }) => {
      rig.repo.commit({ 'sample.txt': '<<<<<<< HEAD\n' });
      const [run, other] = [await written(rig, `echo a > ${file}`), await written(rig, `echo b > ${file}`)];
      const markersAsIn = [other.head, run.head];
      await run.do(syncing(other.head));
      await run.write(`${script}; echo Done`);
      const { status, checks } = await run.verify([], { markersAsIn });
      expect([status, checks[0].output.split('\n').length]).toEqual(['failed', 2]);
      await run.write(`rm -f moved; echo both > ${file}`);
      expect(await run.verify([], { markersAsIn })).toMatchObject({ status: 'skipped' });
    });
  }

  for (const [kind, ours, theirs, decision] of [
    ['in a binary file', `printf 'a\\0' > README.md`, `printf 'b\\0' > README.md`, 'touch README.md'],
    ['over a file that the base deleted', 'echo a > README.md', 'mv README.md other; echo b > other', 'rm README.md'],
    ['over a file that the run deleted', 'rm README.md; touch a', 'echo b > README.md', 'touch README.md'],
    ['between links', 'ln -sf a README.md', 'ln -sf b README.md', 'ln -sf c README.md'],
  ]) {
    test(`a conflict ${kind} is not committed until someone decides it`, async ({ rig, expect }) => {
      const [run, other] = [await written(rig, ours), await written(rig, theirs)];
      const { head } = run;
      await run.do(syncing(other.head));
      const unresolved = { status: 'unresolved', head, output: expect.stringContaining('README.md') };
      for (const idle of ['git merge --abort', 'git add -A', `${AS_AGENT}; git commit -qam Merge`])
        expect((await run.write(`${idle}; echo Done`)).commit).toMatchObject(unresolved);
      expect(await run.do({ kind: 'release', order: run.order })).toMatchObject({ kind: 'aborted' });
      expect((await run.write(decision)).commit).toMatchObject({ status: 'committed' });
      expect(rig.repo.git('log', '-1', '--format=%P', run.head)).toBe(`${head} ${other.head}`);
    });
  }

  test('a sync brings in the base with its submodules, and a file that was private', async ({ rig, expect }) => {
    const library = new Repository(join(rig.dir, 'library'), rig.env);
    library.commit({ version: '1' });
    rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'lib');
    rig.repo.commit();
    const run = await written(rig, 'touch a', { setup: ['touch made.lock'] });
    library.commit({ version: '2' });
    rig.repo.git('-C', 'lib', 'pull', '-q');
    run.workplace.base = rig.repo.commit({ 'made.lock': 'tracked' });
    const { head } = await run.do(syncing(run.workplace.base));
    expect([head, run.changed, run.read('lib/version')]).toEqual([run.head, ['a'], '2']);
    expect(await run.do(syncing(run.workplace.base))).toMatchObject({ head, conflicts: [] });
  });

  for (const [writer, script, resolved] of [
    ['resolves it', 'echo both > README.md', true],
    ['rebases', `${AS_AGENT}; git merge --abort; git rebase -X theirs main`, true],
    ['does nothing', 'echo Done', false],
    ['calls it off', 'git merge --abort', false],
    ['finds the worktree gone', 'grep -q theirs README.md && echo both > README.md', true],
  ] as const) {
    test(`a sync's conflict is concluded by a writer that ${writer}`, async ({ rig, expect }) => {
      const run = await written(rig, 'echo mine > README.md');
      const { head } = run;
      const base = rig.repo.commit({ 'README.md': 'theirs\n', other: '' });
      for (const _ of [1, 2]) expect(await run.do(syncing(base))).toMatchObject({ head, conflicts: ['README.md'] });
      run.workplace.base = base;
      if (writer.includes('gone')) rmSync(run.path, { recursive: true });
      await run.write(script);
      expect([rig.repo.git('log', '-1', '--format=%P', run.head), run.changed]).toEqual([
        `${head} ${base}`,
        ['README.md'],
      ]);
      expect(await run.verify(['true'], { markersAsIn: [base, head] })).toMatchObject({
        status: resolved ? 'passed' : 'failed',
      });
    });
  }

  test("the markers of a writer's own cherry-pick are not committed", async ({ rig, expect }) => {
    const [run, other] = [await written(rig, 'echo a > README.md'), await written(rig, 'echo b > README.md')];
    expect((await run.write(`${AS_AGENT}; git cherry-pick ${other.head}; echo Done`)).commit.status).toBe('unresolved');
    expect((await run.write('echo c > README.md')).commit.status).toBe('committed');
  });

  test('a file may show markers that are shorter than its attributes say', async ({ rig, expect }) => {
    const run = await written(
      rig,
      `echo '<<<<<<< HEAD' | tee sample > real; echo 'sample conflict-marker-size=9' > .gitattributes`,
    );
    const found = async () => (await run.verify([], { markersAsIn: [run.workplace.base] })).checks[0].output;
    expect(await found()).toMatch(/:\n {2}real$/);
    await run.write(`rm real; echo '<<<<<<<<< HEAD' >> sample`);
    expect(await found()).toMatch(/:\n {2}sample$/);
  });

  for (const [command, then = ''] of [['merge'], ['merge', '; git commit -qam Merge'], ['cherry-pick'], ['rebase']]) {
    test(`a binary conflict from a writer's own ${command}${then} is not committed until it is decided`, async ({
      rig,
      expect,
    }) => {
      const run = await written(rig, `printf 'a\\0' > README.md`);
      const other = await written(rig, `printf 'b\\0' > README.md`);
      const unresolved = { status: 'unresolved', head: run.head, output: expect.stringContaining('README.md') };
      for (const idle of [`${AS_AGENT}; git ${command} ${other.head}${then}`, 'git add -A'])
        expect((await run.write(`${idle}; echo Done`)).commit).toMatchObject(unresolved);
      expect((await run.write(`printf 'c\\0' > README.md`)).commit).toMatchObject({ status: 'committed' });
      expect(run.show('README.md')).toBe('c\0');
    });
  }
}
