import { readFileSync } from 'node:fs';
import { readBrief, readResult, readTranscript, stepFile } from '../../apps/server/src/execution/step-files.ts';
import { emit, HANG, isRunning, type RigTest, until, usage, waitFor, writeFiles } from './rig.ts';

/** Shell that starts a process in a session of its own, whose parent is gone, and writes its pid to a file. */
export const daemon = (file: string) =>
  `node -e 'const c = child_process.spawn("sleep", ["60"], { detached: true, stdio: "inherit" }); c.unref(); fs.writeFileSync("${file}", String(c.pid))'`;

export function agents(test: RigTest) {
  test('a call gets a long brief on stdin, and its activity and usage arrive live', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const brief = 'é'.repeat(200_000);
    const script = `wc -c | tr -d ' ' > size; ${emit({ type: 'tool', name: 'edit', summary: 'a.ts' })}; ${usage({ costUsd: 0.5 })}; ${waitFor(rig.file('go'))}; echo Done`;
    const step = await run.start(run.writer(script, { brief }));
    await step.says('a.ts');
    await until(() => step.progress.at(-1).telemetry.costUsd === 0.5);
    rig.touch('go');
    expect(await step.result()).toMatchObject({
      exit: 'completed',
      answer: 'Done',
      failure: null,
      telemetry: { toolCalls: 1 },
    });
    expect([run.show('size'), await readBrief(rig.home, step.key)]).toEqual(['400000', brief]);
    expect((await readTranscript(rig.home, step.key, 0, 100)).entries.map(({ text }) => text)).toEqual(step.texts);
  });

  test('a step is launched once, and ends while nobody listens', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(run.writer(`echo x >> count; ${waitFor(rig.file('go'))}; echo Done`));
    await (await rig.executor()).launch(step.job, rig.surroundings);
    await until(() => run.has('count'));
    await rig.letGo();
    rig.touch('go');
    await until(() => readResult(rig.home, step.key));
    const executor = await rig.executor();
    expect(await executor.attach({ runId: run.id, stepId: 'never.1' })).toBe(false);
    expect(await executor.attach(step.key)).toBe(true);
    const result = await step.result();
    expect(await (await rig.launch(step.job)).result()).toEqual(result);
    expect([result.exit, run.show('count')]).toEqual(['completed', 'x']);
  });

  test('a stop ends the whole tree, outranks the answer, and commits past a hook', async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\nexit 1' });
    const run = await rig.prepared();
    const step = await run.start(
      run.writer(`trap '' TERM; echo half > a; ${daemon(rig.file('pid'))}; ${HANG}; echo Done`),
    );
    await step.says('waiting');
    await (await rig.executor()).cancel(step.key, 'stopped');
    expect(await step.result()).toMatchObject({ exit: 'stopped', commit: { status: 'committed' } });
    expect([run.show('a'), isRunning(Number(rig.read('pid')))]).toEqual(['half', false]);
  });

  test('no process outlives a step that ends by itself', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const script = `${daemon(rig.file('pid'))}; env -i sleep 60 & echo $! > '${rig.file('bare')}'; echo Done`;
    expect(await run.write(script)).toMatchObject({ exit: 'completed' });
    expect(['pid', 'bare'].map((file) => isRunning(Number(rig.read(file))))).toEqual([false, false]);
  });

  test('a process that lingers after its result is ended, and the result stands', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const result = await run.write(`${emit({ type: 'result', text: 'Done' })}; sleep 60`, { idleMs: 3000 });
    expect(result).toMatchObject({ exit: 'completed', answer: 'Done' });
  });

  test('failures are told apart, and keep the ends of the output', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const crash = await run.do(run.writer('echo out; echo broke >&2; exit 3', { brief: 'x'.repeat(1 << 20) }));
    expect(crash).toMatchObject({ exit: 'crashed', failure: { exitCode: 3, stdoutTail: 'out', stderrTail: 'broke' } });
    expect(await run.write('true')).toMatchObject({ exit: 'empty_reply' });
    expect(await run.write('touch a')).toMatchObject({ exit: 'completed' });
    const work = run.writer('');
    const missing = await run.do({ ...work, agent: { ...work.agent, command: ['no-such-agent'] } });
    expect(missing).toMatchObject({
      exit: 'not_installed',
      failure: { message: expect.stringContaining('no-such-agent') },
    });
  });

  test('an agent gets only allowed variables, and secrets are kept out of the record', async ({ rig, expect }) => {
    Object.assign(rig.env, {
      FORGE: 'made-up-forge',
      OTHER: 'other',
      WANTED: 'wanted',
      COUNTERSIGN_TOKEN: 'made-up-admin',
    });
    Object.assign(rig.surroundings, { passEnv: ['WANTED', 'FORGE', 'COUNTERSIGN_TOKEN'], withheld: ['FORGE'] });
    const run = await rig.prepared();
    const work = run.writer(
      'echo "$FORGE$OTHER$COUNTERSIGN_TOKEN$WANTED" > seen; cat; echo " $MY_API_KEY" | tee /dev/null; exit 1',
      { brief: 'made-up-forge' },
    );
    const step = await run.start({ ...work, agent: { ...work.agent, env: { MY_API_KEY: 'made-up-key' } } });
    expect((await step.result()).failure.stdoutTail).toBe('[redacted] [redacted]');
    expect(run.show('seen')).toBe('wanted');
    for (const file of ['brief.md', 'transcript.jsonl', 'result.json', 'claim.json', 'progress.json'] as const) {
      expect(readFileSync(stepFile(rig.home, step.key, file), 'utf8')).not.toContain('made-up');
    }
  });

  test('an endless line is cut, and the answer after it is read', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(
      run.writer(`head -c 40000000 /dev/zero; echo; ${emit({ type: 'result', text: 'Done' })}`),
    );
    expect(await step.result()).toMatchObject({ exit: 'completed', answer: 'Done' });
    expect(step.texts[0]).toContain('39,998,000 bytes were cut');
  });

  test('the status file is reported as it changes, but never through a link', async ({ rig, expect }) => {
    writeFiles(rig.dir, { private: 'not for agents' });
    const run = await rig.prepared();
    const file = '.countersign/STATUS.md';
    const script = `grep -q first ${file} && echo '- [x] first' > ${file}; ${waitFor(rig.file('go'))}; ln -sf '${rig.dir}/private' ${file}`;
    const step = await run.start(run.writer(script, { statusFile: '- [ ] first\n' }));
    await until(() => step.statusFiles.length > 0);
    rig.touch('go');
    expect(await step.result()).toMatchObject({
      exit: 'completed',
      statusFile: '- [x] first\n',
      commit: { status: 'unchanged' },
    });
  });

  for (const [deed, script, tampered] of [
    ['edits a file', 'echo x > README.md', true],
    ['commits', 'git add -A; git -c user.name=a -c user.email=a@example.com commit -qm x --allow-empty', true],
    ['switches to a branch', 'git checkout -q -b other', true],
    ['hides an edit from git', 'git update-index --assume-unchanged README.md; echo x > README.md', true],
    ['only touches a file', 'touch README.md', false],
    ['leaves a file behind', 'touch notes', false],
  ] as const) {
    test(`the next reader sees nothing of one that ${deed}`, async ({ rig, expect }) => {
      writeFiles(rig.repo.path, { '.env': 'A=1' });
      const run = await rig.prepared({ copy: ['.env'] });
      expect(await run.do(run.reader(`${script}; echo Fine`))).toMatchObject({
        exit: 'completed',
        tampered,
        commit: null,
      });
      expect([run.head, run.has('.env')]).toEqual([run.workplace.base, true]);
      const next = await run.do(run.reader('echo $(ls -A) $(cat README.md) $(git rev-parse HEAD)'));
      expect(next).toMatchObject({ answer: `.env .git README.md Sample ${run.head}`, tampered: false });
    });
  }

  test('tampering counts only against the reader that did it', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const honest = await run.start(run.reader(`echo here; ${waitFor(rig.file('go'))}`));
    await honest.says('here');
    expect(await run.do(run.reader('echo x > README.md; echo Fine'))).toMatchObject({ tampered: true });
    rig.touch('go');
    expect(await honest.result()).toMatchObject({ tampered: false });
  });

  test('a reader gives no answer unless its brief could be written whole', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const brief = 'A line of the brief.\n'.repeat(100_000);
    for (const script of ['echo Fine', 'exec <&-; echo Fine', 'head -c 500000 >/dev/null; echo Fine']) {
      expect(await run.do(run.reader(script, { brief }))).toMatchObject({
        exit: 'crashed',
        failure: { message: expect.stringContaining('whole brief') },
      });
    }
    expect(await run.do(run.reader('cat >/dev/null; echo Fine', { brief }))).toMatchObject({ exit: 'completed' });
  });
}
