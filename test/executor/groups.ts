import { join } from 'node:path';
import { addRemote } from '../support/remote.ts';
import { type Rig, type RigTest, type Run, writeFiles } from './rig.ts';

export const member = (run: Run, more = {}) => ({
  id: run.id,
  base: run.workplace.base,
  head: run.head,
  message: `Land ${run.id}`,
  signOff: false,
  strategy: 'merge',
  forkPoint: run.workplace.base,
  commands: [],
  yieldsTo: [],
  carries: [],
  restsOn: [],
  needs: [],
  candidates: [],
  ...more,
});

export const combining = (members, more = {}) => ({
  kind: 'combine' as const,
  into: 'main',
  push: false,
  members,
  rerunFailures: true,
  failedTrees: [],
  ...more,
});

export const landing = ({ from, to }, push = false) => ({ kind: 'land' as const, into: 'main', push, from, to });

/** Takes a group through both jobs. The status is that of the last one that ran. */
export async function merge(leader: Run, members = [member(leader)], more = {}) {
  const work = combining(members, more);
  const combined = await leader.do(work);
  return combined.status === 'passed' ? { ...combined, ...(await leader.do(landing(combined, work.push))) } : combined;
}

export async function written(rig: Rig, script: string, workplace = {}) {
  const run = await rig.prepared(workplace);
  await run.write(script);
  return run;
}

const firstParents = ({ repo }: Rig, ref = 'main') =>
  repo.git('log', '--first-parent', '--reverse', '--format=%s', ref).split('\n');

export function groups(test: RigTest) {
  test("a group is checked once with everyone's commands, without a run that conflicts or one that yields to it", async ({
    rig,
    expect,
  }) => {
    rig.repo.commit({ '.gitattributes': 'log merge=union\n', log: 'start\n' });
    const runs = [];
    for (const script of ['echo a | tee -a log README.md', 'echo b >> README.md', 'touch c', 'echo d >> log'])
      runs.push(await written(rig, script));
    const [a, b, c, d] = runs;
    const tally = `echo >> '${rig.file('tally')}'; echo once`;
    const result = await merge(a, [
      member(a, { commands: [tally], strategy: 'squash' }),
      member(b, { commands: ['false'] }),
      member(c, { yieldsTo: [b.id] }),
      member(d, { commands: [tally, 'grep -q a log'] }),
    ]);
    expect(result).toMatchObject({
      status: 'landed',
      members: [a.id, d.id],
      checks: [{ output: expect.stringContaining('once') }, { status: 'passed' }],
    });
    expect(rig.repo.git('show', 'main:log')).toBe('start\na\nd');
    expect(firstParents(rig).slice(-2)).toEqual([`Land ${a.id}`, `Land ${d.id}`]);
    expect(rig.repo.git('log', '-1', '--format=%P', 'main')).toBe(`${result.placed[0].commit} ${d.head}`);
  });

  test('a squashed stack meets no conflict with its own parts, and lands nothing twice', async ({ rig, expect }) => {
    const squash = { strategy: 'squash', forkPoint: rig.repo.git('rev-parse', 'main') };
    const one = await written(rig, 'echo one > README.md');
    const two = await written(rig, 'echo two > README.md', { base: one.head });
    const three = await written(rig, 'echo three > README.md; echo mine > other', { base: two.head });
    const { placed: candidates } = await merge(two, [member(two, { ...squash, carries: [member(one)] })]);
    expect(firstParents(rig).slice(1)).toEqual([`Land ${one.id}`, `Land ${two.id}`]);

    const tip = rig.repo.commit({ other: 'theirs\n' });
    expect(await merge(two, [member(two, { ...squash, candidates })])).toMatchObject({
      to: tip,
      placed: [candidates[1]],
    });
    const { status, message, follow } = await merge(three, [member(three, { ...squash, candidates })]);
    expect([status, message, follow.tip]).toEqual(['conflict', 'It conflicts with main in other.', tip]);
    expect(await three.do({ kind: 'sync', commit: follow.commit, message: 'Catch up' })).toMatchObject({
      conflicts: ['other'],
    });
    await three.write('echo both > other');
    await merge(three, [member(three, { ...squash, candidates, commands: ['false'] })]);
    expect(rig.repo.git('log', '-1', '--format=%P %T', 'main')).toBe(
      `${tip} ${rig.repo.git('rev-parse', `${three.head}^{tree}`)}`,
    );
  });

  test('a squash names the people whose commits it holds, and keeps their sign-offs', async ({ rig, expect }) => {
    const { repo } = rig;
    repo.git('config', 'user.email', 'test@example.com');
    const run = await written(rig, 'touch a');
    repo.git('switch', '-q', '--detach', run.head);
    const commitAs = (author: string, message: string) =>
      repo.git('commit', '-q', '--allow-empty', `--author=${author}`, '-m', message);
    commitAs(
      'Ana <ana@example.com>',
      'Mend\n\nSigned-off-by: Ana <ana@example.com>\nCo-authored-by: Bo <bo@example.com>',
    );
    commitAs('Ana <ana@example.com>', 'Mend more');
    const head = repo.commit({ b: '' });
    await merge(run, [member(run, { head, strategy: 'squash', message: 'Land\n\nCountersign-Run: it\n' })]);
    const credits = repo.git('log', '-1', '--format=%(trailers)', 'main').split('\n');
    expect(credits.filter((line) => line.includes('example.com'))).toEqual([
      'Co-authored-by: Ana <ana@example.com>',
      'Signed-off-by: Ana <ana@example.com>',
      'Co-authored-by: Bo <bo@example.com>',
    ]);
  });

  test('a change that came onto the base without a record does not land again, and a reverted merge is refused', async ({
    rig,
    expect,
  }) => {
    const { repo } = rig;
    const [picked, reverted] = [await written(rig, 'echo one > README.md'), await written(rig, 'touch a')];
    const commit = repo.commit({ 'README.md': 'one\n' });
    const tip = repo.commit({ 'README.md': 'one, reworded\n' });
    expect(await merge(picked)).toMatchObject({ status: 'landed', to: tip, placed: [{ commit }] });

    repo.git('merge', '--no-edit', reverted.head);
    repo.git('revert', '--no-edit', '--mainline=1', 'HEAD');
    expect(await merge(reverted)).toMatchObject({ status: 'refused', message: expect.stringContaining('taken back') });
  });

  test('a revert on the remote refuses a run that needs the change, unless it holds the revert too', async ({
    rig,
    expect,
  }) => {
    const { repo } = rig;
    const start = repo.git('rev-parse', 'main');
    const added = repo.commit({ 'added.txt': 'added' });
    const undone = repo.git('commit-tree', '-p', added, '-m', 'Undo', `${start}^{tree}`);
    addRemote(rig);
    repo.git('push', '-q', 'origin', `${undone}:main`);
    const run = await written(rig, 'touch a');
    const landed = (id, base, head) => ({ id, base, head, forkPoint: base, landedAs: head });
    const needs = [landed('adding', start, added), landed('undoing', added, undone)];
    const combine = (needs) => run.do(combining([member(run, { needs })], { push: true }));
    expect(await combine(needs.slice(0, 1))).toMatchObject({
      status: 'refused',
      message: expect.stringContaining('has reverted on origin/main'),
    });
    expect(await combine(needs)).toMatchObject({ status: 'passed' });
  });

  test("a push lands on the remote's tip, starts again when beaten, and gives a refusal in the remote's words", async ({
    rig,
    expect,
  }) => {
    const { repo } = rig;
    const remote = join(rig.dir, 'remote.git');
    repo.git('clone', '-q', '--bare', repo.path, remote);
    repo.git('remote', 'add', 'origin', remote);
    const remoteTip = () => repo.git('-C', remote, 'rev-parse', 'main');
    const pushByAnother = () => {
      const commit = repo.git('commit-tree', '-p', remoteTip(), '-m', 'By another', 'main^{tree}');
      repo.git('push', '-q', '--no-verify', 'origin', `${commit}:main`);
      return commit;
    };
    writeFiles(repo.path, { '.git/info/exclude': '.env\n', '.env': 'PAYMENTS_KEY=made-up-7c41e9b05d\n' });
    const run = await written(rig, 'touch a', { copy: ['.env'] });
    const combine = () => run.do(combining([member(run)], { push: true }));
    const beaten = await combine();
    const theirs = pushByAnother();
    expect(await run.do(landing(beaten, true))).toMatchObject({ status: 'raced' });

    writeFiles(repo.path, { '.git/hooks/pre-push': '#!/bin/sh\ncat; exit 1' });
    expect(await combine()).toMatchObject({
      status: 'refused',
      message: expect.stringContaining(`refs/heads/main ${theirs}`),
    });
    writeFiles(repo.path, { '.git/hooks/pre-push': `#!/bin/sh\necho "Can't find lefthook in PATH"` });
    expect(await combine()).toMatchObject({ status: 'refused', message: expect.stringContaining('lefthook') });
    writeFiles(repo.path, { '.git/hooks/pre-push': '#!/bin/sh', a: 'unsaved' });
    writeFiles(remote, { 'hooks/pre-receive': '#!/bin/sh\necho Not on Fridays; exit 1' });
    const candidate = await combine();
    expect(await run.do(landing(candidate, true))).toMatchObject({
      status: 'refused',
      message: expect.stringContaining('Not on Fridays'),
    });
    writeFiles(remote, { 'hooks/pre-receive': '#!/bin/sh' });
    expect(await run.do(landing(candidate, true))).toMatchObject({
      status: 'landed',
      leftBehind: { message: expect.stringMatching(/uncommitted.*: a\. Commit or stash them\.$/) },
    });
    repo.git('clean', '-fq');
    expect(await run.do(landing(candidate, true))).toMatchObject({ status: 'landed', pushedTo: 'origin/main' });
    expect([remoteTip(), repo.git('log', '-1', '--format=%H %P', 'main')]).toEqual([
      candidate.to,
      `${candidate.to} ${theirs} ${run.head}`,
    ]);

    repo.commit({ b: 'made-up-7c41e9b05d' });
    expect(await combine()).toMatchObject({ status: 'refused', message: expect.stringContaining('b holds a secret') });
    pushByAnother();
    expect(await combine()).toMatchObject({ status: 'refused', message: expect.stringContaining('each have commits') });
  });
}
