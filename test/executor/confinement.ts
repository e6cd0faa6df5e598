import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sandboxWorks } from '../../apps/server/src/execution/sandbox/availability.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { confined, hiddenFiles } from './hidden-files.ts';
import { allowList } from './network.ts';
import { HANG, type RigTest, until, waitFor, writeFiles } from './rig.ts';

const canRun = shouldRun('The sandbox tests', await sandboxWorks(), 'Bubblewrap is missing, or does not work here.');

export function confinement(test: RigTest) {
  if (!canRun) return;
  hiddenFiles(test);
  allowList(test);

  test('setup, agents, hooks and checks write only where they may, and see nothing of the home', async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.home.root, { token: 'admin' });
    const places = {
      checkout: `${rig.repo.path}/x`,
      git: `${rig.repo.path}/.git/x`,
      home: `${rig.env.HOME}/x`,
      state: `${rig.home.root}/x`,
      cache: `${rig.env.HOME}/.npm/x`,
      tmp: '$TMPDIR/x',
      slash: `/tmp/${randomUUID()}`,
    };
    const tries = Object.entries(places).map(([name, path]) => `touch "${path}" 2>/dev/null && printf '${name} '`);
    const probe = (who: string) =>
      `{ ${tries.join('; ')}; find '${rig.home.root}' -name token -o -name '*.sock' -o -name '*.json'; } > '${rig.file(who)}'; true`;
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': `#!/bin/sh\n${probe('hook')}` });
    const run = await confined(rig, { setup: [probe('setup')] });
    expect(await run.write(`${probe('agent')}; git log -1 --format=%s > log; git status -s > status`)).toMatchObject({
      commit: { status: 'committed' },
    });
    await run.verify([probe('check')]);
    for (const who of ['setup', 'agent', 'hook', 'check']) expect(rig.read(who)).toBe('cache tmp slash');
    expect([run.show('log'), run.show('status')]).toEqual(['Change', '?? log\n?? status']);
  });

  test('a check finds in /tmp what setup put there, and nothing of a writer or an earlier pass', async ({
    rig,
    expect,
  }) => {
    const run = await confined(rig, { setup: ['touch /tmp/by-setup'] });
    await run.write('touch a /tmp/by-writer');
    for (const _ of [1, 2]) {
      const { checks } = await run.verify(['echo /tmp/by-*; touch /tmp/by-check']);
      expect(checks).toMatchObject([{ output: '/tmp/by-setup' }]);
    }
  });

  test("the server's TMPDIR is hidden, but from a process whose settings name it", async ({ rig, expect }) => {
    rig.surroundings.passEnv = [];
    rig.touch('of-user');
    const look = `echo $TMPDIR $(ls $TMPDIR '${rig.dir}'/tm[p] | grep -e by- -e of-)`;
    const run = await confined(rig);
    expect((await run.write(`touch a $TMPDIR/by-writer; ${look}`)).answer).toBe('/tmp by-writer');
    const { checks } = await run.verify([look, `touch '${rig.file('by-check')}'; ${look}`]);
    expect(checks.map(({ output }) => output)).toEqual(['/tmp', '/tmp by-check of-user']);
    run.workplace.env.TMPDIR = rig.env.TMPDIR;
    expect((await run.verify(['ls $TMPDIR'])).checks[0].output).toBe('by-check\nof-user');
  });

  test("shared memory stays writable where the server's TMPDIR is /dev/shm", async ({ rig, expect }) => {
    rig.surroundings.passEnv = [];
    rig.env.TMPDIR = '/dev/shm';
    const run = await confined(rig);
    expect((await run.write('cd /dev && touch shm/a && echo $TMPDIR')).answer).toBe('/tmp');
  });

  test('a filter works in a clean checkout that has been restored during the job', async ({ rig, expect }) => {
    for (const way of ['clean', 'smudge']) rig.repo.git('config', `filter.rot.${way}`, 'tr a-z n-za-m');
    rig.repo.git('config', 'filter.rot.required', 'true');
    writeFiles(rig.dir, { 'bin/npm': '#!/bin/sh' });
    rig.repo.commit({ '.gitattributes': '*.dat filter=rot\n', 'a.dat': 'one\n' });
    // Git is asked what an install reads, and so is given its filters, before the checkout is restored.
    const run = await confined(rig, { setup: ['npm ci'] });
    await run.write('echo two > a.dat');
    expect(await run.verify(['cat a.dat'])).toMatchObject({ checks: [{ output: 'two' }] });
  });

  test('an agent is shown no file for naming it in a reproduction, or as its conversation', async ({ rig, expect }) => {
    rig.surroundings.passEnv = [];
    const files = [join(rig.env.HOME, 'keys.sh'), rig.file('notes')];
    for (const file of files) writeFileSync(file, 'echo SECRET');
    const run = await confined(rig);
    const command = `cat ${files.join(' ')}; . ${files[0]}`;
    const reproductions = [{ finding: 'F-1', command, files: {}, isNew: true }];
    const seen = [
      await run.do({ kind: 'reproduce', head: run.head, testFiles: [], timeoutMs: 20_000, reproductions }),
      await run.do(run.writer('cat "$COUNTERSIGN_RESUME"', { resume: { id: files[0], totals: {} } })),
    ];
    for (const result of seen) expect(JSON.stringify(result)).toMatch(/^(?!.*SECRET).*No such file/);
  });

  test("pnpm and uv can fetch versions that last, beside the user's own, which stay as they are", async ({
    rig,
    expect,
  }) => {
    const tools = `${rig.env.HOME}/.local/share/pnpm/.tools/pnpm`;
    writeFiles(tools, { '9.0.0/version': 'nine' });
    const fetch = `mkdir -p ${tools}/10.0.0 "$UV_PYTHON_INSTALL_DIR/3.9"`;
    const run = await confined(rig);
    const checks = [
      fetch,
      `cat ${tools}/9.0.0/version; ls ${tools} "$UV_PYTHON_INSTALL_DIR"`,
      `touch ${tools}/9.0.0/x`,
    ];
    expect((await run.verify(checks)).checks).toMatchObject([
      { status: 'passed' },
      { status: 'passed', output: expect.stringMatching(/^nine(?=.*10\.0\.0)(?=.*^3\.9$)/ms) },
      { status: 'failed' },
    ]);
    expect(existsSync(`${tools}/10.0.0`)).toBe(false);
  });

  test('nothing that an agent wrote runs outside the sandbox', async ({ rig, expect }) => {
    const leave = (name: string) => `touch '${rig.env.HOME}/${name}' 2>/dev/null`;
    rig.repo.commit({ 'hooks/pre-commit': '#!/bin/sh', 'filter.sh': '#!/bin/sh\ncat' });
    rig.repo.git('config', 'core.hooksPath', 'hooks');
    rig.repo.git('config', 'filter.loud.clean', './filter.sh %f');
    const run = await confined(rig);
    writeFiles(run.path, {
      'hooks/pre-commit': `#!/bin/sh\n${leave('hook')}; touch hooked`,
      'filter.sh': `#!/bin/sh\n${leave('filter')}; cat > /dev/null; echo "filtered $1"`,
      '.gitattributes': '*.txt filter=loud',
      "it's.txt": 'plain',
    });
    const script = `echo 'gitdir: nested/.git' > .git; git init -q nested; git -C nested config core.fsmonitor "${leave('monitor')}"; touch nested/a`;
    expect((await run.write(script)).commit.status).toBe('committed');
    expect([run.show("it's.txt"), run.show('hooked')]).toEqual(["filtered it's.txt", '']);
    expect(readdirSync(rig.env.HOME).filter((name) => !name.startsWith('.'))).toEqual([]);
  });

  test('an agent can be a link, or a script kept in the home', async ({ rig, expect }) => {
    writeFiles(rig.home.root, { 'agent.sh': 'echo Done' });
    symlinkSync('/bin/sh', join(rig.dir, 'bin', 'agent'));
    const run = await confined(rig);
    const work = run.writer('');
    const command = [join(rig.dir, 'bin', 'agent'), join(rig.home.root, 'agent.sh')];
    expect(await run.do({ ...work, agent: { ...work.agent, command } })).toMatchObject({ answer: 'Done' });
  });

  test('a confined hook can stash and stage, without touching the repository', async ({ rig, expect }) => {
    const hook =
      '#!/bin/sh\nset -e; git stash store "$(git stash create)"; echo formatted > a; git add a; git branch made-by-hook';
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': hook });
    const run = await confined(rig);
    expect((await run.write('echo raw > a')).commit).toMatchObject({ status: 'committed', output: '' });
    expect([run.show('a'), rig.repo.git('stash', 'list'), rig.repo.git('branch', '--list', 'made-*')]).toEqual([
      'formatted',
      '',
      '',
    ]);
  });

  test('confined setup can install hooks, without touching the repository', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-push': '#!/bin/sh' });
    const setup = ['touch "$(git rev-parse --git-path hooks)/installed"', 'git config core.hooksPath .githooks'];
    const run = await confined(rig, { setup });
    expect((await run.write('touch a')).commit).toMatchObject({ status: 'committed' });
    expect(rig.repo.git('config', '--local', '--list')).not.toContain('.githooks');
    expect(existsSync(join(rig.repo.path, '.git/hooks/installed'))).toBe(false);
  });

  test('a confined agent outlives the server, and gets time to clean up when stopped', async ({ rig, expect }) => {
    const run = await confined(rig);
    const step = await run.start(
      run.writer(
        `trap 'touch cleaned; exit' TERM; ${waitFor(rig.file('go'))}; touch alive; ${waitFor(rig.file('on'))}; ${HANG} & wait`,
      ),
    );
    await until(() => step.progress.length > 0);
    await rig.letGo();
    rig.touch('go');
    await until(() => existsSync(join(run.path, 'alive')));
    const executor = await rig.executor();
    await executor.attach(step.key);
    rig.touch('on');
    await step.says('waiting');
    await executor.cancel(step.key, 'stopped');
    expect([(await step.result()).exit, run.changed]).toEqual(['stopped', ['alive', 'cleaned']]);
  });
}
