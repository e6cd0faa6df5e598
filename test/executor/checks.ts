import { readTranscript } from '../../apps/server/src/execution/step-files.ts';
import { type RigTest, until, waitFor, writeFiles } from './rig.ts';

export function checks(test: RigTest) {
  test('commands run in order up to the first failure, and what they leave is discarded', async ({ rig, expect }) => {
    rig.repo.commit({ '.gitignore': 'cache\n' });
    const run = await rig.prepared({ env: { MODE: 'test' } });
    const commands = [
      'echo $CI $MODE $COUNTERSIGN_PORT; touch junk cache; rm README.md',
      'echo 1; echo 2 >&2; echo 3 > /dev/stderr; exit 4',
      'true',
    ];
    const step = await run.start(run.checks(commands));
    expect(await step.result()).toMatchObject({
      status: 'failed',
      checks: [
        { status: 'passed', output: expect.stringMatching(/^1 test \d{4,5}$/) },
        { command: commands[1], status: 'failed', exitCode: 4, output: '1\n2\n3', flaky: false },
      ],
    });
    expect(['README.md', 'cache', 'junk'].filter(run.has)).toEqual(['README.md']);
    expect((await readTranscript(rig.home, step.key, 0, 100)).entries).toContainEqual(
      expect.objectContaining({ kind: 'output', text: '2' }),
    );
  });

  test('a command that cannot start is an error, one that hangs a failure, and none at all is skipped', async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    expect(await run.verify(['no-such-tool'])).toMatchObject({ status: 'error', checks: [{ exitCode: 127 }] });
    expect(await run.verify(['if'])).toMatchObject({
      status: 'failed',
      checks: [{ output: expect.stringMatching(/syntax/i) }],
    });
    expect(await run.verify(['sleep 60 & echo started'])).toMatchObject({
      status: 'passed',
      checks: [{ output: 'started' }],
    });
    expect(await run.verify([], { outputs: ['README.md'] })).toMatchObject({ status: 'skipped' });
    expect(await run.verify(['true'], { head: '0'.repeat(40) })).toMatchObject({ status: 'unsettled' });
    run.workplace.commandTimeoutMs = 200;
    expect(await run.verify(['sleep 60'])).toMatchObject({
      status: 'failed',
      checks: [{ cutShort: 'timeout', output: expect.stringContaining('timed out') }],
    });
    const hang = await run.start(run.checks(['sleep 61']));
    await hang.result();
    expect(hang.texts.filter((text) => text === '$ sleep 61')).toHaveLength(1);
  });

  test("a writer gets the run's variables and a failed check's log, which is not committed", async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared({ env: { MODE: 'test', HTTPS_PROXY: 'http://127.0.0.1:9' } });
    const script = 'echo "$MODE$HTTPS_PROXY $(wc -l < .countersign/check.log)" > seen';
    await run.do(run.writer(script, { checkLog: 'a line\n'.repeat(200_000) }));
    expect([run.show('seen').replace(/ +/, ' '), run.changed]).toEqual(['test 200000', ['seen']]);
    await run.write('echo Done');
    expect(run.has('.countersign/check.log')).toBe(false);
  });

  test("pinned versions serve checks and agents, but not an agent's own CLI", async ({ rig, expect }) => {
    const nodes = ['v16.3.0', 'v16.20.2', 'v160.0.0', 'v18.1.0'].map((version) => [
      `.nvm/versions/node/${version}/bin/node`,
      `#!/bin/sh\necho ${version}\n`,
    ]);
    const cli = "#!/usr/bin/env node\nrequire('child_process').execSync('node --version > seen; echo 18 > .nvmrc');";
    writeFiles(rig.dir, { 'bin/cli': cli, 'bin/ruby': '#!/bin/sh\necho ruby 3.1.4\n' });
    writeFiles(`${rig.dir}/home`, Object.fromEntries(nodes));
    rig.repo.commit({ '.nvmrc': 'lts/gallium\n', '.tool-versions': 'ruby 2.7.1 # old\n' });
    const run = rig.run();
    expect(await run.prepare()).toMatchObject({
      warnings: [expect.stringMatching(/^\.tool-versions pins ruby 2\.7\.1, which was not found.* use 3\.1\.4 /)],
    });
    const writer = run.writer('');
    await run.do({ ...writer, agent: { ...writer.agent, command: ['cli'] } });
    expect(run.show('seen')).toBe('v16.20.2');
    expect(await run.verify(['node --version'])).toMatchObject({ checks: [{ output: 'v18.1.0' }] });
  });

  test('a failure is run again once the repository is quiet, and is then flaky', async ({ rig, expect }) => {
    const [busy, flaky] = [await rig.prepared(), await rig.prepared()];
    const neighbour = await busy.start(
      busy.checks([`touch '${rig.file('busy')}'; ${waitFor(rig.file('go'))}; rm '${rig.file('busy')}'`]),
    );
    await rig.appears('busy');
    const alone = `test ! -e '${rig.file('busy')}'`;
    expect(await flaky.verify([alone], { rerunFailures: false })).toMatchObject({ status: 'failed' });
    const step = await flaky.start(flaky.checks([alone]));
    await step.says('once more');
    await until(() => step.progress.at(-1)?.waitingFor === `a check of run ${neighbour.key.runId}`);
    rig.touch('go');
    expect(await step.result()).toMatchObject({ status: 'passed', checks: [{ flaky: true }] });
    expect(await neighbour.result()).toMatchObject({ status: 'passed' });
  });

  test('setup runs again for a writer when a lock file has changed, and only then', async ({ rig, expect }) => {
    const run = await rig.prepared({ setup: ['echo x >> installs'] });
    for (const [file, installs] of [
      ['a.ts', 'x'],
      ['web/package-lock.json', 'x\nx'],
      ['b.ts', 'x\nx'],
    ]) {
      await run.write(`mkdir -p web; touch ${file}`);
      await run.write('echo Done');
      expect(run.read('installs')).toBe(installs);
    }
  });

  test('built-in checks name the files at fault', async ({ rig, expect }) => {
    const since = rig.repo.commit({ '.ci/run': '1', 'a.test.js': 'first', 'b.test.js': 'second' });
    const run = await rig.prepared();
    await run.write('echo 2 > .ci/run; rm a.test.js; mv b.test.js c.test.js; touch "[id].ts"');
    const faults = async (work: object) => {
      const { status, checks } = await run.verify(['true'], work);
      return [status, ...checks.at(-1).output.split('\n  ').slice(1)];
    };
    expect(await faults({ outputs: ['./[id].ts', '.ci', '*.js', 'run'] })).toEqual(['failed', 'run']);
    expect(await faults({ protect: ['.ci/', 'README.md'] })).toEqual(['failed', '.ci/run (modified)']);
    expect(await faults({ keepTests: { since, testFiles: ['**/*.test.*'] } })).toEqual(['failed', 'a.test.js']);
  });

  test('a base is checked once for all runs, unless asked afresh', async ({ rig, expect }) => {
    const runs = [await rig.prepared(), await rig.prepared()];
    const work = { kind: 'base_check' as const, commands: [`echo x >> '${rig.file('count')}'`], fresh: false };
    expect(await Promise.all(runs.map((run) => run.do(work)))).toMatchObject([
      { status: 'passed' },
      { status: 'passed' },
    ]);
    expect(rig.read('count')).toBe('x');
    await runs[0].do({ ...work, fresh: true });
    expect(rig.read('count')).toBe('x\nx');
  });
}
