import { type Rig, type RigTest, waitFor, writeFiles } from './rig.ts';

/** Puts a made-up package manager on PATH. Gives a function that says how often it has run. */
function installer(rig: Rig, name: string, script: string) {
  writeFiles(rig.dir, { [`bin/${name}`]: `#!/bin/sh\nset -e; printf x >> '${rig.file(name)}'\n${script}` });
  return () => rig.read(name).length;
}

const INSTALL_PACKAGE = 'mkdir -p node_modules/dep; cp package-lock.json node_modules/dep/version';
const VERSION = 'cat node_modules/dep/version; ls node_modules | grep -v dep; true';

export function installs(test: RigTest) {
  test('an install runs again only when a manifest changes, and other setup for each commit', async ({
    rig,
    expect,
  }) => {
    rig.repo.commit({ 'package-lock.json': '1' });
    const count = installer(rig, 'npm', INSTALL_PACKAGE);
    const setup = ['npm ci', 'cat README.md >> generated'];
    const [run, other] = await Promise.all([rig.prepared({ setup }), rig.prepared({ setup })]);
    for (const [script, seen, installed] of [
      ['printf a > README.md', 'a1', 1],
      ['printf b > README.md', 'b1', 1],
      ['printf 2 > package-lock.json', 'b2', 2],
      ['mkdir web; touch web/package.json', 'b2', 3],
    ] as const) {
      await run.write(script);
      const { checks } = await run.verify([`cat generated; ${VERSION}`]);
      expect([checks[0].output, count()]).toEqual([seen, installed]);
    }
    expect([run.read('node_modules/dep/version'), other.read('node_modules/dep/version')]).toEqual(['2', '1']);
    expect(run.changed).toEqual(['README.md', 'package-lock.json', 'web/package.json']);
  });

  test('what a writer, a check or a reader does to an install reaches no check, and costs no install', async ({
    rig,
    expect,
  }) => {
    rig.repo.commit({ 'package-lock.json': '1' });
    const count = installer(rig, 'npm', INSTALL_PACKAGE);
    const run = await rig.prepared({ setup: ['npm ci'] });
    const patch = 'printf 9 >> node_modules/dep/version; mkdir node_modules/added';
    await run.write(`${patch}; touch a`);
    const reader = await run.start(run.reader(`${patch}; echo here; ${waitFor(rig.file('go'))}`));
    await reader.says('here');
    for (const _ of [1, 2]) expect((await run.verify([VERSION, patch])).checks[0].output).toBe('1');
    rig.touch('go');
    await reader.result();
    expect([(await run.verify([VERSION])).checks[0].output, count()]).toEqual(['1', 1]);
  });

  test('an untouched install stays in place from one commit to the next', async ({ rig, expect }) => {
    rig.repo.commit({ 'package-lock.json': '1' });
    installer(rig, 'npm', `${INSTALL_PACKAGE}; touch node_modules/dep/.gitattributes`);
    const run = await rig.prepared({ setup: ['npm ci'] });
    await run.write('touch a');
    const step = await run.start(run.checks([VERSION]));
    expect(await step.result()).toMatchObject({ checks: [{ output: '1' }] });
    expect(step.texts).toEqual([`$ ${VERSION}`, '1']);
  });

  test('an install that builds from the sources runs for each commit', async ({ rig, expect }) => {
    installer(rig, 'npm', 'mkdir -p node_modules dist; cp README.md dist/built');
    const run = await rig.prepared({ setup: ['npm ci'] });
    for (const text of ['a', 'b']) {
      await run.write(`echo ${text} > README.md`);
      expect((await run.verify(['cat dist/built'])).checks[0].output).toBe(text);
    }
  });

  for (const [tool, command, folder] of [
    ['uv', 'uv sync --frozen', '.venv'],
    ['pnpm', 'pnpm install --frozen-lockfile', 'node_modules'],
  ]) {
    test(`an install by ${tool} that names its folder is made once for each, and never copied to another`, async ({
      rig,
      expect,
    }) => {
      const count = installer(rig, tool, `mkdir -p ${folder}; pwd > ${folder}/home`);
      const run = await rig.prepared({ setup: [command] });
      for (const file of ['a', 'b']) {
        await run.write(`touch ${file}`);
        const commands = [`test "$(cat ${folder}/home)" = "$(pwd)"`, `echo spoilt > ${folder}/home`];
        expect(await run.verify(commands)).toMatchObject({ status: 'passed' });
      }
      expect([run.read(`${folder}/home`), count()]).toEqual([run.path, 2]);
    });
  }

  test('an install that cannot be copied runs once for each later worktree', async ({ rig, expect }) => {
    rig.repo.commit({ 'package-lock.json': '1' });
    const count = installer(rig, 'npm', `${INSTALL_PACKAGE}; touch built`);
    await rig.prepared({ setup: ['npm ci'] });
    const before = count();
    await rig.prepared({ setup: ['npm ci'] });
    expect(count() - before).toBe(1);
  });

  test('a writer is called to mend a lock file that no longer installs', async ({ rig, expect }) => {
    rig.repo.commit({ 'package-lock.json': 'good' });
    installer(rig, 'npm', `grep good package-lock.json; ${INSTALL_PACKAGE}`);
    const run = await rig.prepared({ setup: ['npm ci'] });
    await run.write('echo bad > package-lock.json');
    expect(await run.verify(['true'])).toMatchObject({ status: 'failed', checks: [{ command: 'npm ci' }] });
    await run.write('echo good again > package-lock.json');
    expect((await run.verify([VERSION])).checks[0].output).toBe('good again');
  });

  test("an install that runs the project's own script is not reused for another commit", async ({ rig, expect }) => {
    const manifest = (scripts: object) => ({ 'package.json': JSON.stringify({ scripts }) });
    rig.repo.commit({ ...manifest({ prepare: 'husky' }), 'build.sh': 'cp README.md node_modules/built' });
    const count = installer(
      rig,
      'npm',
      'mkdir -p node_modules; if grep -q build.sh package.json; then sh build.sh; fi',
    );
    const ordinary = await rig.prepared({ setup: ['npm ci'] });
    await ordinary.write('touch a');
    expect([(await ordinary.verify(['true'])).status, count()]).toEqual(['passed', 1]);

    rig.repo.commit(manifest({ postinstall: 'sh build.sh' }));
    const run = await rig.prepared({ setup: ['npm ci'] });
    await run.write('echo new > README.md');
    expect((await run.verify(['cat node_modules/built'])).checks[0].output).toBe('new');
    await run.write('echo false > build.sh');
    expect(await run.verify(['true'])).toMatchObject({ status: 'failed', checks: [{ command: 'npm ci' }] });
  });
}
