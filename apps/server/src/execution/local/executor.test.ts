import { execFileSync } from 'node:child_process';
import { appendFileSync, copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe } from 'vitest';
import { daemon } from '../../../../../test/executor/agents.ts';
import { conformsToExecutor } from '../../../../../test/executor/conformance.ts';
import { localFilters } from '../../../../../test/executor/filters.ts';
import { landing, merge } from '../../../../../test/executor/groups.ts';
import { expectUntouchedCheckout, halfwayLanding } from '../../../../../test/executor/merges.ts';
import { byHand, EXPERIMENT } from '../../../../../test/executor/people.ts';
import { HANG, isRunning, testWith, until, usage, waitFor, writeFiles } from '../../../../../test/executor/rig.ts';
import { Home } from '../../home.ts';
import { writeAtomically } from '../../workspace/files/json-file.ts';
import { readProgress } from '../jobs/records.ts';
import { stepFile } from '../step-files.ts';
import { openLocalExecutor } from './executor.ts';

const folder = mkdtempSync(join(tmpdir(), 'runner-build-'));
const script = join(folder, 'runner.js');
const openWith = (runnerScript) => (options) => openLocalExecutor({ ...options, runnerScript, log: { warn() {} } });

beforeAll(async () => {
  const source = (program) => fileURLToPath(new URL(`../${program}/main.ts`, import.meta.url));
  const entryPoints = { runner: source('runner'), proxy: source('network/proxy'), bridge: source('network/bridge') };
  const js =
    "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);";
  writeFiles(folder, { 'package.json': '{ "type": "module" }' });
  await build({ entryPoints, outdir: folder, bundle: true, format: 'esm', platform: 'node', banner: { js } });
});
afterAll(() => rmSync(folder, { recursive: true }));

conformsToExecutor(openWith(script));
describe.concurrent('filters on the server', () => localFilters(testWith(openWith(script))));

function runnersOf({ home }) {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,command='], { encoding: 'utf8' }).split('\n');
  return lines.filter((line) => line.includes(`${home.runner}/`)).map((line) => Number.parseInt(line, 10));
}

describe.concurrent('the runner process', () => {
  const test = testWith(openWith(script));

  test('listens on a private socket under a home of any length, and leaves with the server', async ({
    rig,
    expect,
  }) => {
    rig.home = new Home(join(rig.dir, 'long'.repeat(40)));
    await rig.prepared();
    const sockets = () => readdirSync(rig.home.runner).filter((name) => name.endsWith('.sock'));
    expect(sockets().map((name) => statSync(join(rig.home.runner, name)).mode & 0o777)).toEqual([0o600]);
    await rig.letGo();
    await until(() => runnersOf(rig).length === 0);
    expect(sockets()).toEqual([]);
  });

  for (const server of ['watching', 'down']) {
    test(`that dies with the server ${server} loses its step, but no work or spend`, async ({ rig, expect }) => {
      const run = await rig.prepared();
      const step = await run.start(
        run.writer(`touch a; ${daemon(rig.file('pid'))}; ${usage({ costUsd: 0.25 })}; ${HANG}`),
      );
      await until(() => readProgress(rig.home, step.key).agent?.telemetry.costUsd);
      if (server === 'down') await rig.letGo();
      process.kill(runnersOf(rig)[0], 'SIGKILL');
      await (await rig.executor()).attach(step.key);
      expect(await step.result()).toMatchObject({
        kind: 'agent',
        exit: 'lost',
        commit: null,
        telemetry: { costUsd: 0.25 },
      });
      expect(isRunning(Number(rig.read('pid')))).toBe(false);
      await run.do({ kind: 'commit', order: run.order });
      expect(run.changed).toEqual(['a']);
    });
  }

  for (const server of ['watching', 'down']) {
    test(`that dies with the server ${server} takes in no branch that a person checks out next`, async ({
      rig,
      expect,
    }) => {
      const run = await rig.prepared();
      const step = await run.start(run.writer(HANG));
      await step.says('waiting');
      if (server === 'down') await rig.letGo();
      const [runner] = runnersOf(rig);
      process.kill(runner, 'SIGKILL');
      await (server === 'down' ? until(() => !isRunning(runner)) : step.result());
      byHand(rig, run, EXPERIMENT);
      if (server === 'down') await (await rig.executor()).attach(step.key);
      await step.result();
      expect((await run.do({ kind: 'commit', order: run.order })).commit.output).toContain('is on experiment');
      byHand(rig, run, 'git switch -q -');
      await run.write('touch a');
      expect(run.changed).toEqual(['a']);
    });
  }

  test("that dies lets no commit of its writer past the hooks, and rewrites no person's", async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e bad' });
    const run = await rig.prepared();
    const loseAfter = async (script: string) => {
      const step = await run.start(run.writer(`${script}; ${HANG}`));
      await step.says('waiting');
      process.kill(runnersOf(rig)[0], 'SIGKILL');
      await step.result();
    };
    await loseAfter('touch bad; git add bad; git -c user.name=A -c user.email=a@example.com commit -qnm Own');
    expect((await run.do({ kind: 'commit', order: run.order })).commit).toMatchObject({
      status: 'rejected',
      head: run.workplace.base,
    });
    await loseAfter('rm bad; touch a');
    byHand(rig, run, 'git add -A; git commit -qm Mine');
    const { head } = run;
    await run.write('touch b');
    expect([rig.repo.git('rev-parse', `${run.head}~`), run.changed]).toEqual([head, ['a', 'b']]);
  });

  test.for(['dies', 'is stopped'])(
    "that %s as opencode starts keeps opencode's own edit out of commits",
    async (how, { rig, expect }) => {
      rig.repo.commit({ 'opencode.json': '{}' });
      writeFiles(rig.dir, {
        'bin/opencode': `#!/bin/sh\necho edited > opencode.json; touch '${rig.file('up')}'; sleep 60`,
      });
      const run = await rig.prepared();
      const work = run.writer('');
      const step = await run.start({ ...work, agent: { ...work.agent, engine: 'acp', command: ['opencode', 'acp'] } });
      await rig.appears('up');
      if (how === 'dies') process.kill(runnersOf(rig)[0], 'SIGKILL');
      else await (await rig.executor()).cancel(step.key, 'stopped');
      await step.result();
      await run.do({ kind: 'commit', order: run.order });
      expect(run.changed).toEqual([]);
    },
  );

  test('that dies takes in a branch that its writer had checked out', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const report = `${waitFor(rig.file('go'))}; ${usage({ costUsd: 0.25 })}`;
    const step = await run.start(run.writer(`git switch -qc own; touch a '${rig.file('here')}'; ${report}; ${HANG}`));
    await rig.appears('here');
    rig.touch('go');
    await until(() => readProgress(rig.home, step.key).agent?.telemetry.costUsd);
    process.kill(runnersOf(rig)[0], 'SIGKILL');
    await step.result();
    await run.do({ kind: 'commit', order: run.order });
    expect(run.changed).toEqual(['a']);
  });

  test('that dies leaves no withheld secret in the status file of its step', async ({ rig, expect }) => {
    rig.env.FORGE = 'made-up-forge';
    rig.surroundings.withheld.push('FORGE');
    const run = await rig.prepared();
    const script = `echo made-up-forge > .countersign/STATUS.md; ${usage({ costUsd: 0.25 })}; ${HANG}`;
    const step = await run.start({ ...run.writer(script), statusFile: '- [ ] Begin' });
    await until(() => readProgress(rig.home, step.key).agent?.telemetry.costUsd);
    process.kill(runnersOf(rig)[0], 'SIGKILL');
    expect(await step.result()).toMatchObject({ exit: 'lost', statusFile: '[redacted]\n' });
  });

  test('that dies leaves nothing of a reader or a check behind', async ({ rig, expect }) => {
    const [read, checked] = [await rig.prepared(), await rig.prepared()];
    const meddle = `echo x > README.md; pwd >> '${rig.file('folders')}'; ${HANG}`;
    const steps = [await read.start(read.reader(meddle)), await checked.start(checked.checks([meddle]))];
    for (const step of steps) await step.says('waiting');
    await until(() => existsSync(rig.file('folders')) && rig.read('folders').includes('\n'));
    process.kill(runnersOf(rig)[0], 'SIGKILL');
    expect(await steps[0].result()).toMatchObject({ kind: 'agent', exit: 'lost' });
    expect(await steps[1].result()).toMatchObject({ kind: 'aborted', exit: 'lost' });
    expect(rig.read('folders').split('\n').filter(existsSync)).toEqual([]);
    expect(rig.repo.git('worktree', 'list')).not.toContain('detached');
    expect(await checked.verify(['grep Sample README.md'])).toMatchObject({ status: 'passed' });
  });

  test("of 0.1.0 that died leaves nothing of a reader in the run's worktree", async ({ rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(run.writer(`echo x > README.md; ${HANG}`));
    await step.says('waiting');
    await rig.letGo();
    const [runner] = runnersOf(rig);
    process.kill(runner, 'SIGKILL');
    await until(() => !isRunning(runner));
    const progress = { ...readProgress(rig.home, step.key), restore: { to: run.head, after: 'reader' } };
    writeAtomically(stepFile(rig.home, step.key, 'progress.json'), progress);
    await (await rig.executor()).attach(step.key);
    expect([(await step.result()).exit, run.read('README.md')]).toEqual(['lost', 'Sample']);
  });

  test('that is replaced leaves its clean checkouts to the next, and only so many are kept', async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    const [{ output: first }] = (await run.verify(['pwd'])).checks;
    await rig.letGo();
    await until(() => runnersOf(rig).length === 0);
    expect((await run.verify(['pwd'])).checks).toMatchObject([{ output: first }]);
    for (let variant = 0; variant < 9; variant++) {
      run.workplace.env = { VARIANT: String(variant) };
      await run.verify(['true']);
    }
    expect([readdirSync(rig.home.checkouts).length, existsSync(first)]).toEqual([8, false]);
  });

  test("that dies halfway through a landing leaves the user's checkout as it was", async ({ rig, expect }) => {
    const run = await halfwayLanding(rig, `touch '${rig.file('halfway')}'; ${waitFor(rig.file('go'))}`);
    const step = await run.start(landing({ from: run.workplace.base, to: run.head }));
    await rig.appears('halfway');
    process.kill(runnersOf(rig)[0], 'SIGKILL');
    expect(await step.result()).toMatchObject({ exit: 'lost' });
    expectUntouchedCheckout(rig, expect);
    rig.touch('go');
    expect(await merge(run)).toMatchObject({ status: 'landed' });
    expect(rig.repo.git('status', '--porcelain')).toBe('M unrelated');
  });

  test('that is told to end interrupts its steps and commits their work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(run.writer(`touch a; ${HANG}`));
    await step.says('waiting');
    process.kill(runnersOf(rig)[0], 'SIGTERM');
    expect(await step.result()).toMatchObject({ exit: 'interrupted', commit: { status: 'committed' } });
    expect(await run.verify(['test -e a'])).toMatchObject({ status: 'passed' });
  });

  test('of the build before finishes its steps, takes no new ones, and retires', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(run.writer(`${waitFor(rig.file('go'))}; echo $PPID`));
    const [old] = runnersOf(rig);
    await rig.letGo();
    const upgraded = join(rig.dir, 'upgraded.mjs');
    copyFileSync(script, upgraded);
    appendFileSync(upgraded, '// Another build');
    rig.open = openWith(upgraded);

    await (await rig.executor()).attach(step.key);
    expect((await (await rig.prepared()).write('echo $PPID')).answer).not.toBe(String(old));
    rig.touch('go');
    expect(await step.result()).toMatchObject({ exit: 'completed', answer: String(old) });
    await until(() => !isRunning(old));
    expect(runnersOf(rig)).toHaveLength(1);
  });

  test('that cannot start ends the step with the reason', async ({ rig, expect }) => {
    rig.open = openWith(join(rig.dir, 'absent.mjs'));
    expect(await rig.run().prepare()).toMatchObject({
      kind: 'aborted',
      exit: 'crashed',
      message: expect.stringContaining('absent.mjs'),
    });
  });
});
