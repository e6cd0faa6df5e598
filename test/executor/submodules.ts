import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { byHand } from './people.ts';
import { Repository, type Rig, type RigTest } from './rig.ts';

const AS_AGENT = 'export GIT_AUTHOR_NAME=A GIT_COMMITTER_NAME=A EMAIL=a@example.com';
const COMMIT_INSIDE = `${AS_AGENT}; echo 2 > lib/version; git -C lib commit -qam Inside`;
const PUSH = 'git -C lib push -q origin HEAD:refs/heads/pushed';

function addLibrary(rig: Rig) {
  const library = new Repository(join(rig.dir, 'library'), rig.env);
  library.commit({ version: '1' });
  rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'lib');
  rig.repo.commit();
  return library;
}

export function submodules(test: RigTest) {
  test('edits inside a submodule are reported and kept, but not what setup left there', async ({ rig, expect }) => {
    addLibrary(rig);
    const run = await rig.prepared({ setup: ['touch lib/built'] });
    expect((await run.write('touch a')).commit.submodules).toBeUndefined();
    const { submodules: first } = (await run.write('echo 2 > lib/version; touch lib/new')).commit;
    expect(first).toMatchObject({ paths: ['lib'], listing: 'lib: M version\nlib: ?? new', isCommitted: false });
    expect((await run.write('touch b')).commit.submodules).toEqual(first);
    expect((await run.write('echo 3 > lib/version')).commit.submodules.fingerprint).not.toBe(first.fingerprint);
    expect(await run.do({ kind: 'release', order: run.order })).toMatchObject({ kind: 'aborted' });
    expect([run.changed, run.read('lib/version')]).toEqual([['a', 'b'], '3']);
  });

  for (const [how, more] of Object.entries({ leaves: 'true', commits: 'git commit -qam Outside' })) {
    test(`a pointer that an agent ${how} is held back until its commit is pushed`, async ({ rig, expect }) => {
      addLibrary(rig);
      const run = await rig.prepared();
      const { commit } = await run.write(`${COMMIT_INSIDE}; ${more}; touch a`);
      expect(commit.submodules).toMatchObject({ listing: expect.stringContaining('Inside'), isCommitted: false });
      expect(rig.repo.git('log', `${run.workplace.base}..${run.head}`, '--', 'lib')).toBe('');
      expect(await run.verify([])).toMatchObject({ status: 'skipped' });
      byHand(rig, run, PUSH);
      expect((await run.do({ kind: 'commit', order: run.order })).commit.submodules).toBeUndefined();
      expect(run.changed).toEqual(['a', 'lib']);
    });
  }

  test("a person's pointer to an unpushed commit is reported as committed", async ({ rig, expect }) => {
    addLibrary(rig);
    const run = await rig.prepared();
    const commit = async () => (await run.do({ kind: 'commit', order: run.order })).commit;
    byHand(rig, run, `${COMMIT_INSIDE}; git -C lib tag local; git commit -qam Outside`);
    expect((await commit()).submodules).toMatchObject({ paths: ['lib'], isCommitted: true });
    byHand(rig, run, PUSH);
    expect((await commit()).submodules).toBeUndefined();
  });

  test('a repository that an agent makes and commits is committed as its files', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const inner = 'git init -q nested; touch nested/a; git -C nested add a; git -C nested commit -qm Inner';
    const { commit } = await run.write(`${AS_AGENT}; ${inner}; git add -A; git commit -qm Outer`);
    expect([commit.submodules, run.changed]).toEqual([undefined, ['nested/a']]);
  });

  for (const change of ['moved', 'removed']) {
    test(`a submodule that the base ${change} is not put back after a rebase`, async ({ rig, expect }) => {
      const library = addLibrary(rig);
      const run = await rig.prepared();
      await run.write('touch a');
      library.commit({ version: '2' });
      rig.repo.git(...(change === 'moved' ? ['-C', 'lib', 'pull', '-q'] : ['rm', '-q', 'lib']));
      run.workplace.base = rig.repo.commit();
      byHand(rig, run, `git pull -q --rebase --no-recurse-submodules '${rig.repo.path}' main`);
      expect((await run.write('touch b')).commit).toMatchObject({ status: 'committed' });
      expect(run.changed).toEqual(['a', 'b']);
    });
  }

  test('setting up again leaves a commit inside a submodule checked out, and fetches one that was lost', async ({
    rig,
    expect,
  }) => {
    addLibrary(rig);
    const run = await rig.prepared();
    await run.write(`${COMMIT_INSIDE}; touch a`);
    run.workplace.setup = ['true'];
    await run.prepare();
    expect(run.read('lib/version')).toBe('2');
    byHand(rig, run, 'rm -rf *');
    await run.write('cp lib/version b');
    expect([run.changed, run.show('b')]).toEqual([['a', 'b'], '1']);
  });

  test('a sync that moves a submodule keeps the work inside it', async ({ rig, expect }) => {
    const library = addLibrary(rig);
    const run = await rig.prepared();
    await run.write('touch a lib/mine');
    library.commit({ version: '2' });
    rig.repo.git('-C', 'lib', 'pull', '-q');
    await run.do({ kind: 'sync', commit: rig.repo.commit(), message: 'Catch up' });
    expect([run.read('lib/version'), run.has('lib/mine')]).toEqual(['2', true]);
  });

  test('what setup or a check builds inside a submodule reaches the next check', async ({ rig, expect }) => {
    addLibrary(rig);
    const run = await rig.prepared({ setup: ['touch lib/set-up lib/version'] });
    const build = 'touch lib/built; echo 2 > lib/version; git -C lib add -A';
    const { checks } = await run.verify([build, 'echo $(ls lib; cat lib/version); git -C lib diff --cached']);
    expect(checks[1].output).toBe('built set-up version 1');
  });

  test('a submodule must be fetchable from an address that the commit changed', async ({ rig, expect }) => {
    const library = addLibrary(rig);
    const unrelated = new Repository(join(rig.dir, 'unrelated'), rig.env);
    unrelated.commit();
    cpSync(library.path, join(rig.dir, 'moved'), { recursive: true });
    rig.repo.git('remote', 'add', 'origin', rig.repo.path);
    const run = await rig.prepared();
    for (const [change, status] of [
      [`submodule.lib.url '${rig.dir}/absent'`, 'failed'],
      [`submodule.lib.url '${unrelated.path}'`, 'failed'],
      ['submodule.lib.url ../moved', 'passed'],
      ['--remove-section submodule.lib', 'failed'],
    ]) {
      await run.write(`git config -f .gitmodules ${change}`);
      const { checks } = await run.verify(['true']);
      expect([change, checks[0]]).toMatchObject([change, { command: 'submodules', status }]);
    }
  });
}
