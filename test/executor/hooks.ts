import { SANDBOX_WORKS } from '../support/sandbox.ts';
import { type RigTest, writeFiles } from './rig.ts';

const answer = (commitMessage: string) =>
  `printf '%s\\n' '${JSON.stringify({ type: 'result', text: JSON.stringify({ commitMessage }) })}'`;

export function hooks(test: RigTest) {
  test("a writer's message is signed off, and one that a hook refuses gives way to the next", async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.repo.path, {
      '.git/hooks/commit-msg': `#!/bin/sh\ngrep -q '^Signed-off-by: ' "$1" && grep -q '^money: ' "$1"`,
    });
    const run = await rig.prepared({ signOff: true });
    const write = async (file: string, words: string, otherMessages: string[] = []) => {
      const commit = { ...run.order, otherMessages, trailers: 'Run: test' };
      return (await run.do(run.writer(`touch ${file}; ${answer(words)}`, { commit }))).commit;
    };
    const message = () => rig.repo.git('log', '-1', '--format=%B', run.head);
    await write('a', 'money: round\n\nBanks ask for it.');
    expect(message()).toBe(
      'money: round\n\nBanks ask for it.\n\nRun: test\nSigned-off-by: Countersign <countersign@localhost>',
    );
    expect(await write('b', 'Round')).toMatchObject({
      status: 'rejected',
      output: 'The commit-msg hook refused the message "Round".',
      refusal: { ofMessage: true },
    });
    expect(await write('b', 'Round', ['money: other'])).toMatchObject({ status: 'committed', replacedMessage: true });
    expect(message()).toMatch(/^money: other\n\nSigned-off-by/);
  });

  test('a hook that cannot run is never passed over in silence', async ({ rig, expect }) => {
    rig.repo.commit({ 'lefthook.yml': '', '.husky/pre-commit': 'test ! -e bad' });
    const run = await rig.prepared();
    const commitOf = async (script: string) => (await run.write(script)).commit;
    expect(await commitOf('touch a')).toMatchObject({
      warnings: [expect.stringContaining('(husky) are not installed')],
      skippedHooks: [],
    });

    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': `#!/bin/sh\necho "Can't find lefthook in PATH"` });
    const warnings = [expect.stringContaining('checked nothing')];
    expect(await commitOf('touch b')).toMatchObject({ warnings, skippedHooks: warnings });
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\nno-such-linter' });
    expect(await commitOf('touch c')).toMatchObject({
      status: 'failed',
      output: expect.stringContaining('could not start'),
    });

    const asks = '#!/bin/sh\necho "cannot open /dev/tty: No such device or address"; exit 2';
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh', '.git/hooks/prepare-commit-msg': asks });
    expect(await commitOf('true')).toMatchObject({
      status: 'committed',
      warnings: [expect.stringContaining('terminal')],
    });

    // As after husky's install in the user's checkout, whose stubs no worktree has.
    rig.repo.git('config', 'core.hooksPath', '.husky/_');
    expect(await commitOf('touch bad')).toMatchObject({ status: 'rejected' });
  });

  test("a hook in git's settings runs once, as a hook, and never inside Countersign's own git", async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    rig.repo.git('config', 'hook.lint.command', `echo "$CI" >> '${rig.file('ran')}'; true`);
    for (const event of ['pre-commit', 'post-index-change']) rig.repo.git('config', '--add', 'hook.lint.event', event);
    expect((await run.write('touch a')).commit.status).toBe('committed');
    expect(rig.read('ran')).toBe('1');
  });

  test("with a reftable, a hook can write to git, and an agent's commit on another branch is kept", async ({
    rig,
    expect,
    skip,
  }) => {
    skip(!rig.repo.git('--list-cmds=builtins').split('\n').includes('refs'), 'It needs git 2.46.');
    rig.repo.git('refs', 'migrate', '--ref-format=reftable');
    rig.surroundings.sandbox = SANDBOX_WORKS ? 'auto' : 'off';
    writeFiles(rig.repo.path, {
      '.git/hooks/pre-commit': '#!/bin/sh -e\ngit tag -f seen\ntouch hooked\ngit add hooked',
    });
    const run = await rig.prepared();
    await run.write('touch a');
    expect(run.changed).toEqual(['a', 'hooked']);
    rig.surroundings.sandbox = 'off';
    const commit = 'git -c user.name=A -c user.email=a@example.invalid commit -qn -m Add';
    await run.write(`git checkout -q -b other && touch b && git add b && ${commit} && git checkout -q -`);
    expect(run.changed).toEqual(['a', 'b', 'hooked']);
  });

  test('a branch takes its new name with its worktree and its work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write('touch a');
    const { head } = run;
    Object.assign(run.workplace, { branch: 'feature/a', formerBranches: [run.workplace.branch, 'never/used'] });
    expect(await run.prepare()).toMatchObject({ head, failure: null });
    await run.write('touch b');
    expect([run.changed, rig.repo.git('branch', '--format=%(refname:short)')]).toEqual([['a', 'b'], 'feature/a\nmain']);
  });

  test("a hook that only the user's checkout has is reported as skipped", async ({ rig, expect }) => {
    const run = await rig.prepared();
    rig.repo.git('config', 'core.hooksPath', 'untracked');
    writeFiles(rig.repo.path, { 'untracked/pre-commit': '#!/bin/sh', 'untracked/pre-push': '#!/bin/sh' });
    const { commit } = await run.write('touch a');
    expect(commit).toMatchObject({ skippedHooks: [expect.stringContaining('pre-commit did not run')] });
    const push = { kind: 'pre_push', head: run.head, remote: { name: 'origin', url: '.' }, remoteTip: null } as const;
    expect(await run.do(push)).toMatchObject({ skippedHooks: [expect.stringContaining('pre-push did not run')] });
  });
}
