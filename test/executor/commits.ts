import { type RigTest, writeFiles } from './rig.ts';

const GIT = 'git -c user.name=Agent -c user.email=agent@example.com';
const own = (file: string) => `echo own > ${file}; git add -A; ${GIT} commit -qm "Own ${file}"`;

export function commits(test: RigTest) {
  test('whatever changed is committed, under any name and with no identity set', async ({ rig, expect }) => {
    rig.repo.commit({ 'was-file': '1', 'was-folder/a': '1' });
    const run = await rig.prepared();
    const script = `touch -- 'a b' '"q"' 日本 -n ':(x)' 'new
line'; rm -r was-*; mkdir was-file; touch was-file/a; ln -s README.md was-folder; git init -q nested; touch nested/in`;
    const { commit } = await run.do(run.writer(script, { commit: { ...run.order, listChangesSince: run.head } }));
    const added = ['"q"', '-n', ':(x)', 'a b', 'nested/in', 'new\nline', 'was-file/a', 'was-folder', '日本'];
    const named = (status: string) =>
      commit.changes.filter((change) => change.status === status).map(({ path }) => path);
    expect(commit).toMatchObject({ status: 'committed', head: run.head, differsFromBase: true });
    expect([named('added').sort(), named('deleted')]).toEqual([added, ['was-file', 'was-folder/a']]);
    expect(rig.repo.git('log', '-1', '--format=%an|%B', run.head)).toBe('Countersign|feat: do the work\n\nRun: test');
  });

  test("the user's identity is used from the moment it is set", async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write('touch a');
    writeFiles(rig.env.HOME, { '.gitconfig': '[user]\nname = User\nemail = user@example.com' });
    await run.write('touch b');
    expect(rig.repo.git('log', '-2', '--format=%an', run.head)).toBe('User\nCountersign');
  });

  test('work that is taken back leaves no difference from the base', async ({ rig, expect }) => {
    const run = await rig.prepared();
    expect((await run.write('touch a; git add a; rm a; echo Done')).commit).toMatchObject({
      status: 'unchanged',
      differsFromBase: false,
    });
    await run.write('touch a');
    expect((await run.write('rm a')).commit).toMatchObject({ status: 'committed', differsFromBase: false });
  });

  for (const [deed, script] of Object.entries({
    'commits by itself': `${own('a')}; touch b`,
    'switches branch': `git checkout -qb other; ${own('a')}; touch b`,
    'switches branch and comes back': `git checkout -qb other; ${own('a')}; git checkout -q -; touch b`,
    'detaches HEAD at an older commit': `git checkout -q HEAD~; ${own('a')}; touch b`,
    'renames the branch': `git branch -m other; ${own('a')}; touch b`,
    'replaces .git': `${own('a')}; rm .git; git init -q; touch b`,
    'is killed holding a lock': `${own('a')}; touch b "$(git rev-parse --git-dir)/index.lock"`,
  })) {
    test(`the work of an agent that ${deed} is on the branch`, async ({ rig, expect }) => {
      const run = await rig.prepared();
      await run.write('touch earlier');
      expect((await run.write(script)).commit).toMatchObject({ status: 'committed', head: run.head });
      expect(run.changed).toEqual(['a', 'b', 'earlier']);
      expect(rig.repo.git('log', '--format=%s', run.head)).toContain('Own a');
      expect(rig.repo.git('-C', run.path, 'branch', '--show-current')).toBe(run.workplace.branch);
      expect(await run.verify(['true'])).toMatchObject({ status: 'passed' });
    });
  }

  test('rewritten history and files marked to be overlooked end up as a commit on the known head', async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    const scripts = ['assume-unchanged', 'skip-worktree'].map((mark) => `git update-index --${mark} README.md`);
    for (const [n, script] of [...scripts, `${GIT} commit -q --amend -m Amended`].entries()) {
      const { head } = run;
      await run.write(`${script}; echo ${n} > README.md`);
      expect([run.show('README.md'), rig.repo.git('rev-parse', `${run.head}~`)]).toEqual([String(n), head]);
    }
  });

  test('a copied file that an agent commits does not stay in the history', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.env': 'A=1' });
    const run = await rig.prepared({ copy: ['.env'] });
    await run.write(own('a'));
    expect([rig.repo.git('log', run.head, '--', '.env'), run.changed, run.has('.env')]).toEqual(['', ['a'], true]);
  });

  test('a hook that refuses is quoted and the work kept; one that edits has its say', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, {
      '.git/hooks/pre-commit': '#!/bin/sh\ngit diff --cached --name-only | grep bad && exit 1\necho formatted > good',
      '.git/hooks/commit-msg': '#!/bin/sh\necho "Hooked: yes" >> "$1"',
      '.git/hooks/post-commit': `#!/bin/sh\ngit rev-parse HEAD > '${rig.file('after')}'; exit 1`,
    });
    const run = await rig.prepared();
    expect((await run.write('touch bad good')).commit).toMatchObject({
      status: 'rejected',
      output: expect.stringMatching(/pre-commit.*\nbad/),
    });
    expect(await run.verify(['true'])).toMatchObject({ status: 'unsettled' });
    expect((await run.write('rm bad')).commit.status).toBe('committed');
    expect([run.changed, run.show('good'), rig.read('after')]).toEqual([['good'], 'formatted', run.head]);
    expect(rig.repo.git('log', '-1', '--format=%B', run.head)).toMatch(/Run: test\nHooked: yes$/);
  });

  for (const [what, settings] of Object.entries({
    hook: { 'core.hooksPath': 'slow' },
    signature: { 'commit.gpgsign': 'true', 'gpg.program': 'slow-signer' },
  })) {
    test(`a ${what} that hangs fails the commit, and a stop does not wait for it`, async ({ rig, expect }) => {
      const slow = `#!/bin/sh\ntouch '${rig.file('hanging')}'; sleep 60`;
      rig.repo.commit({ 'slow/pre-commit': slow });
      writeFiles(rig.dir, { 'bin/slow-signer': slow });
      for (const [key, value] of Object.entries(settings)) rig.repo.git('config', key, value);

      const patient = await rig.prepared({ commandTimeoutMs: 60_000 });
      const step = await patient.start(patient.writer('touch a; echo Done'));
      await rig.appears('hanging');
      await (await rig.executor()).cancel(step.key, 'interrupted');
      expect(await step.result()).toMatchObject({
        exit: 'interrupted',
        commit: { status: 'committed', provisional: true },
      });

      const hasty = await rig.prepared({ commandTimeoutMs: 300 });
      expect(await hasty.write('touch a')).toMatchObject({ exit: 'completed', commit: { status: 'failed' } });
      expect(hasty.has('a')).toBe(true);
    });
  }
}
