import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { SANDBOX_WORKS } from '../support/sandbox.ts';
import { type Rig, type RigTest, type Run, waitFor, writeFiles } from './rig.ts';

const IDENTITY = { GIT_AUTHOR_NAME: 'P', GIT_COMMITTER_NAME: 'P', EMAIL: 'p@example.com', GIT_EDITOR: 'true' };
export const EXPERIMENT = 'git switch -qc experiment; touch experiment; git add -A; git commit -qm Try';

/** Runs a script in the run's worktree, between two jobs. */
export const byHand = (rig: Rig, run: Run, script: string) =>
  execFileSync('sh', ['-c', script], { cwd: run.path, env: { ...rig.env, ...IDENTITY }, stdio: 'pipe' }).toString();

export function people(test: RigTest) {
  for (const [fate, clear] of Object.entries({
    released: (_: Rig, run: Run) => run.do({ kind: 'release', order: run.order }),
    deleted: (_: Rig, run: Run) => rmSync(run.path, { recursive: true }),
    emptied: (rig: Rig, run: Run) => byHand(rig, run, 'rm -rf *'),
  })) {
    test(`a worktree that was ${fate}, and that an editor saved into, gets its files back`, async ({ rig, expect }) => {
      rig.repo.commit({ '.gitignore': '.idea/\n', 'src/app.js': '1' });
      const run = await rig.prepared({ setup: ['touch installed'] });
      await run.write('touch a');
      await clear(rig, run);
      writeFiles(run.path, { '.idea/workspace.xml': '' });
      await run.write('test -e installed && cp src/app.js b');
      expect([run.changed, run.has('.idea/workspace.xml')]).toEqual([['a', 'b'], true]);
    });
  }

  test('files that could not all be brought back at once are not taken for deletions', async ({ rig, expect }) => {
    const filter = { smudge: `test ! -e '${rig.file('down')}' && cat`, clean: 'cat', required: 'true' };
    rig.repo.commit({ z: '1', '.gitattributes': 'z filter=flaky' });
    for (const [key, value] of Object.entries(filter)) rig.repo.git('config', `filter.flaky.${key}`, value);
    const run = await rig.prepared();
    byHand(rig, run, 'rm -rf *');
    rig.touch('down');
    expect(await run.write('touch a')).toMatchObject({ kind: 'aborted' });
    rmSync(rig.file('down'));
    await run.write('touch a');
    expect(run.changed).toEqual(['a']);
  });

  test("a person's other branch is taken in by no commit", async ({ rig, expect }) => {
    const run = await rig.prepared();
    const visit = `${EXPERIMENT}; git switch -q ${run.workplace.branch}`;
    byHand(rig, run, visit);
    await run.do({ kind: 'commit', order: run.order });
    await run.write('touch a');
    await run.do({ kind: 'release', order: run.order });
    expect(run.changed).toEqual(['a']);
  });

  for (const [state, script, words] of [
    ['on another branch', EXPERIMENT, 'is on experiment'],
    ['in a rebase', 'git rebase theirs', 'A rebase is unfinished'],
    ['in a merge', 'git merge theirs', 'A merge is unfinished'],
    ['in a cherry-pick', 'git cherry-pick theirs', 'A cherry-pick is unfinished'],
  ]) {
    test(`a worktree that a person left ${state} stays as it is`, async ({ rig, expect }) => {
      const run = await rig.prepared();
      byHand(rig, run, 'git switch -qc theirs; echo theirs > README.md; git commit -qam Theirs; git switch -q -');
      await run.write('echo mine > README.md');
      const { head, order } = run;
      const before = byHand(rig, run, `{ ${script}; } >&2; git status`);
      for (const work of [{ kind: 'commit', order }, { kind: 'release', order }, run.writer('touch a')] as const)
        expect(JSON.stringify(await run.do(work))).toContain(words);
      expect([run.head, byHand(rig, run, 'git status')]).toEqual([head, before]);
    });
  }

  test("a person's rewritten history is taken as it is, by a commit and by the next writer", async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    await run.write('touch a');
    const { order } = run;
    byHand(rig, run, 'git commit -q --amend -m "By hand, fixes #1"');
    expect((await run.do({ kind: 'commit', order })).commit).toMatchObject({
      status: 'unchanged',
      broughtCommits: true,
    });
    await run.do(run.writer('touch b', { commit: order }));
    expect(byHand(rig, run, 'git log -1 --format=%s HEAD~')).toContain('By hand');
  });

  test('a commit that is put on the branch from another checkout is not undone', async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write('touch a');
    rig.repo.git('switch', '-q', '--detach', run.head);
    rig.repo.git('update-ref', `refs/heads/${run.workplace.branch}`, rig.repo.commit({ mine: '1' }));
    await run.write('cp mine b');
    expect(run.changed).toEqual(['a', 'b', 'mine']);
  });

  async function duringCall(rig: Rig, run: Run, deed: () => unknown) {
    const step = await run.start(run.writer(`touch b '${rig.file('begun')}'; ${waitFor(rig.file('go'))}`));
    await rig.appears('begun');
    deed();
    rig.touch('go');
    await step.result();
  }

  test('a commit from another checkout is not undone by the writer that is at work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const other = `git worktree add -qf '${rig.file('other')}' ${run.workplace.branch}; cd '${rig.file('other')}'`;
    await duringCall(rig, run, () => byHand(rig, run, `${other}; touch mine; git add mine; git commit -qm Mine`));
    expect(run.changed).toEqual(['b', 'mine']);
  });

  test('a commit that is made again after an unconfined call is kept under a ref', async ({ rig, expect }) => {
    rig.surroundings.sandbox = 'off';
    const run = await rig.prepared();
    await duringCall(rig, run, () => byHand(rig, run, 'touch mine; git add mine; git commit -qm "Mine, fixes #1"'));
    const kept = rig.repo.git('for-each-ref', '--format=%(subject)', 'refs/countersign');
    expect([run.changed, kept]).toEqual([['b', 'mine'], 'Mine, fixes #1']);
  });

  test.runIf(SANDBOX_WORKS)("what is done with git during a confined call is a person's", async ({ rig, expect }) => {
    rig.surroundings.sandbox = 'required';
    const run = await rig.prepared();
    const visit = 'git switch -qc experiment; touch tried; git add tried; git commit -qm Try; git switch -q -';
    await duringCall(rig, run, () => byHand(rig, run, `git commit -q --allow-empty -m "Mine, fixes #1"; ${visit}`));
    expect([run.changed, byHand(rig, run, 'git log -1 --format=%s HEAD~')]).toEqual([['b'], 'Mine, fixes #1\n']);
  });

  test('a release that keeps the head saves what was left under a ref', async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write('touch a');
    const { head } = run;
    writeFiles(run.path, { 'notes.txt': 'mine' });
    const { kept } = await run.do({ kind: 'release', order: run.order, keepsHead: true });
    expect([run.head, rig.repo.git('show', `${kept}:notes.txt`), run.has('.')]).toEqual([head, 'mine', false]);
  });

  for (const [saved, changed] of [
    ['notes.txt', ['a', 'notes.txt']],
    ['src/app.js', ['a', 'src/app.js']],
  ] as const) {
    test(`an emptied worktree into which ${saved} was saved loses no file`, async ({ rig, expect }) => {
      rig.repo.commit({ 'src/app.js': '1', 'src/lib.js': '1' });
      const run = await rig.prepared();
      await run.write('touch a');
      byHand(rig, run, 'find * -type f -delete');
      writeFiles(run.path, { [saved]: 'saved' });
      await run.do({ kind: 'commit', order: run.order });
      expect([run.changed, run.show(saved)]).toEqual([changed, 'saved']);
    });
  }

  test('files that are deleted or moved on purpose are not brought back', async ({ rig, expect }) => {
    rig.repo.commit(Object.fromEntries([...'abcdefgh'].map((name) => [`src/${name}`, name])));
    const run = await rig.prepared();
    const committed = () => rig.repo.git('ls-tree', '-r', '--name-only', run.head).split('\n');
    byHand(rig, run, 'rm src/h; mv src lib');
    await run.do({ kind: 'commit', order: run.order });
    expect(committed()).toEqual(['README.md', ...[...'abcdefg'].map((name) => `lib/${name}`)]);
    await run.write('rm -r lib');
    expect(committed()).toEqual(['README.md']);
  });

  test('edits made after setup failed outlast its next try', async ({ rig, expect }) => {
    rig.repo.commit({ 'setup.sh': 'touch left; false', old: '1' });
    writeFiles(rig.repo.path, { '.env': 'given' });
    const run = rig.run({ setup: ['sh setup.sh'], copy: ['.env'] });
    await run.prepare();
    byHand(rig, run, 'echo true > setup.sh; touch new; rm old; echo mine > .env');
    expect((await run.prepare()).failure).toBeNull();
    await run.do({ kind: 'commit', order: run.order });
    expect([run.changed, run.read('.env')]).toEqual([['new', 'old', 'setup.sh'], 'mine']);
  });

  test('edits made before or while setup runs again outlast it, and its own do not', async ({ rig, expect }) => {
    rig.repo.commit({ generated: '1', stamped: '1', reset: '1', twice: '1' });
    const pause = `if test -e deps.lock; then touch '${rig.file('paused')}'; ${waitFor(rig.file('go'))}; fi`;
    const writes = 'echo setup | tee generated stamped; git checkout -q reset; touch log-$(date +%s)-$$';
    const run = await rig.prepared({ setup: [writes, pause] });
    await run.write('touch deps.lock');
    byHand(rig, run, 'echo before | tee generated reset twice');
    const step = await run.start(run.writer('touch a'));
    await rig.appears('paused');
    byHand(rig, run, 'echo during | tee README.md twice added');
    rig.touch('go');
    await step.result();
    const files = ['generated', 'reset', 'twice', 'README.md', 'added', 'stamped'];
    expect(files.map(run.show)).toEqual(['before', 'before', 'during', 'during', 'during', '1']);
    expect(run.changed.filter((path) => path.startsWith('log'))).toEqual([]);
  });
}
