import { WorktreeNotes } from '../../apps/server/src/workspace/notes.ts';
import { byHand } from './people.ts';
import { HANG, type Rig, type RigTest, type Run, writeFiles } from './rig.ts';

const KEY = 'made-up-7c41e9b05d';
const GIT = 'git -c user.name=Agent -c user.email=agent@example.com';
const commitAll = (message: string) => `git add -A; ${GIT} commit -q --no-verify -m '${message}'`;
const REFUSES_BAD = '#!/bin/sh\n! git diff --cached --name-only | grep bad';

const historyOf = (rig: Rig, run: Run) => rig.repo.git('log', '-p', '--text', `${run.workplace.base}..${run.head}`);
const subjectsOf = (rig: Rig, run: Run) => rig.repo.git('log', '--format=%s', `${run.workplace.base}..${run.head}`);

async function stopAfter(rig: Rig, run: Run, script: string) {
  const step = await run.start(run.writer(`${script}; ${HANG}`));
  await step.says('waiting');
  await (await rig.executor()).cancel(step.key, 'stopped');
  return (await step.result()).commit;
}

export function guard(test: RigTest) {
  test('a secret of a copied file is refused wherever it is put, unless the base holds it', async ({ rig, expect }) => {
    rig.repo.commit({ '.gitignore': '.env\n', 'shop/.env.example': 'DB_PASSWORD=well-known-4711\n' });
    writeFiles(rig.repo.path, { 'shop/.env': `DB_PASSWORD=well-known-4711\nPAYMENTS_KEY=${KEY}\n` });
    writeFiles(rig.repo.path, { 'key.p12': '\0' });
    const run = rig.run({ copy: ['**/.env', 'key.p12'] });
    const preparing = await run.start({ kind: 'prepare', include: [] });
    await preparing.says('Secrets in key.p12 are not recognised');
    await preparing.result();
    writeFiles(rig.repo.path, { 'shop/.env': 'PAYMENTS_KEY=made-up-replacement\n' });
    const acrossChunks = `{ head -c ${(1 << 20) - 5} /dev/zero; echo ${KEY}; } > data.bin`;
    const encoded = `echo me:${KEY} | base64 > encoded; echo well-known-4711 | tee fine | base64 > fine64`;
    const { commit } = await run.write(`${acrossChunks}; ln -s ${KEY} link; touch ${KEY}; ${encoded}`);
    expect(commit).toMatchObject({ status: 'refused', head: run.workplace.base });
    expect(commit.output.split('\n')).toEqual(
      ['data.bin', 'encoded', 'link', '[redacted]'].map(
        (path) => `${path} holds a secret: PAYMENTS_KEY from shop/.env.`,
      ),
    );
    expect((await stopAfter(rig, run, 'true')).status).toBe('refused');
    expect((await run.do({ kind: 'release', order: run.order })).unsettled.status).toBe('refused');
    expect([run.head, run.has('fine') || commit.kept !== undefined]).toEqual([run.workplace.base, true]);
  });

  for (const [deed, script] of Object.entries({
    'removes in its next commit': `echo ${KEY} > a; ${commitAll('Add')}; echo > a; ${commitAll('Remove')}`,
    'puts in a message': `touch a; ${commitAll(`Use ${KEY}`)}`,
    'leaves on another branch': `git checkout -q HEAD~ -b other; echo ${KEY} > a; ${commitAll('Add')}; echo > a`,
  })) {
    test(`a secret that an agent ${deed} is not in the history`, async ({ rig, expect }) => {
      const run = await rig.prepared({ env: { PAYMENTS_KEY: KEY } });
      await run.write('touch earlier');
      expect((await run.write(script)).commit.status).toBe('committed');
      expect(run.changed).toEqual(['a', 'earlier']);
      expect(historyOf(rig, run)).not.toContain(KEY);
    });
  }

  test('what a hook adds to a file or to the message is guarded too', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, {
      '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e bundle || echo "$PAYMENTS_KEY" > bundle',
      '.git/hooks/commit-msg': '#!/bin/sh\necho "Key: $PAYMENTS_KEY" >> "$1"',
    });
    const run = await rig.prepared({ env: { PAYMENTS_KEY: KEY } });
    expect((await run.write('touch a bundle')).commit).toMatchObject({ status: 'refused' });
    await run.write('rm bundle');
    expect(historyOf(rig, run)).toContain('Key: [redacted]');
  });

  test('a huge file is refused before git stores it, and dropped from commits of an agent', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const huge = 'dd if=/dev/null of=export.bin bs=1048576 seek=101 2>/dev/null';
    expect((await run.write(`touch a; ${huge}`)).commit).toMatchObject({
      status: 'refused',
      output: 'export.bin is 101 MiB, and forges refuse a file over 100 MiB.',
    });
    const sizes = byHand(rig, run, 'git cat-file --batch-all-objects --batch-check="%(objectsize)"');
    expect(sizes).not.toMatch(/\d{9}/);
    await run.write(`${commitAll('Add')}; rm export.bin; ${commitAll('Remove')}`);
    expect([run.changed, subjectsOf(rig, run)]).toEqual([['a'], 'feat: do the work']);
  });

  test('what setup made stays out once .gitignore is replaced', async ({ rig, expect }) => {
    rig.repo.commit({ '.gitignore': 'deps/\nout/*\n*.log\n.env\n' });
    writeFiles(rig.repo.path, { '.env': 'A=1' });
    const run = await rig.prepared({ copy: ['.env'], setup: ['mkdir deps out logs; touch deps/a out/a logs/a.log'] });
    await run.write(`echo '!*' > .gitignore; touch deps/later out/later logs/mine.txt; ${commitAll('All')}`);
    expect([run.changed, run.has('deps/later')]).toEqual([['.gitignore', 'logs/mine.txt'], true]);
    expect(historyOf(rig, run)).not.toContain('b/deps/');
  });

  test('what a setup left when it died with its runner stays out at a release', async ({ rig, expect }) => {
    const run = await rig.prepared();
    new WorktreeNotes(rig.home.worktreeNotes(run.id)).record({ editsBeforeSetup: [] });
    writeFiles(run.path, { 'half-made': 'yet' });
    const { kept } = await run.do({ kind: 'release', order: run.order });
    expect([run.changed, rig.repo.git('show', `${kept}:half-made`)]).toEqual([[], 'yet']);
  });

  test("an agent's own commits do not get past the hooks", async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': REFUSES_BAD });
    const run = await rig.prepared();
    expect((await run.write(`touch bad good; ${commitAll('Own')}`)).commit).toMatchObject({
      status: 'rejected',
      head: run.workplace.base,
    });
  });

  test("an agent's own commit that would close an issue is made again", async ({ rig, expect }) => {
    const run = await rig.prepared();
    await run.write(`touch a; ${commitAll('Fixes #12')}`);
    expect(run.changed).toEqual(['a']);
    expect(rig.repo.git('log', '--format=%B', run.workplace.branch)).not.toContain('#12');
  });

  test('hurried commits are made again through the hooks, also after a release', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': `${REFUSES_BAD} && test -e installed` });
    const run = await rig.prepared({ setup: ['touch installed'] });
    expect(await stopAfter(rig, run, 'touch bad')).toMatchObject({ status: 'committed', provisional: true });
    expect(await stopAfter(rig, run, 'true')).toMatchObject({ status: 'unchanged', provisional: true });
    writeFiles(run.path, { good: '' });
    expect((await run.do({ kind: 'release', order: run.order })).unsettled.provisional).toBe(true);
    expect((await run.do({ kind: 'commit', order: run.order })).commit).toMatchObject({
      status: 'rejected',
      head: run.workplace.base,
    });
    expect((await run.write('rm bad')).commit).not.toHaveProperty('provisional');
    expect([run.changed, subjectsOf(rig, run)]).toEqual([['good'], 'feat: do the work']);
  });

  test('a hurried commit that concludes a merge is made again as that merge', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': REFUSES_BAD });
    const run = await rig.prepared();
    const mine = (await run.write('echo mine > README.md')).commit.head;
    const theirs = rig.repo.commit({ 'README.md': 'theirs' });
    await run.do({ kind: 'sync', commit: theirs, message: 'Merge' });
    await stopAfter(rig, run, 'echo both > README.md');
    await run.do({ kind: 'commit', order: run.order });
    expect(rig.repo.git('log', '-1', '--format=%P %B', run.head)).toBe(`${mine} ${theirs} ${run.order.message}`);
    expect(run.show('README.md')).toBe('both');
  });

  test('a hurried commit that a person has amended is theirs', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': REFUSES_BAD });
    const run = await rig.prepared();
    await stopAfter(rig, run, 'touch a');
    const head = byHand(rig, run, 'touch b; git add b; git commit -q --amend --no-edit; git rev-parse HEAD').trim();
    expect((await run.do({ kind: 'commit', order: run.order })).commit).toMatchObject({ status: 'unchanged', head });
  });

  test('work that was refused on a worker goes on in a new worktree', async ({ rig, expect }) => {
    const run = await rig.prepared({ origin: rig.repo.path, env: { PAYMENTS_KEY: KEY } });
    await run.write(`echo ${KEY} > pay; rm README.md; touch good`);
    const keptWork = (await run.do({ kind: 'release', order: run.order })).unsettled.kept;
    expect([run.head, run.has('.')]).toEqual([run.workplace.base, false]);
    await run.do(run.writer('test -s pay && echo > pay', { commit: { ...run.order, keptWork } }));
    expect(run.changed).toEqual(['README.md', 'good', 'pay']);
    expect(historyOf(rig, run)).not.toContain(KEY);
  });
}
