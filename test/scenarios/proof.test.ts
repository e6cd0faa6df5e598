import type { RunSettingsLayer, SubmitRequest } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import { type AgentCall, type Script, sharedWorld, writeFiles } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';

const world = sharedWorld();
const TEST = 'sh price.test.sh';
const OLD_TEST = '. ./price.sh; test $price = 1 || { echo "The price is $price."; exit 1; }\n';

async function onlyComments(call: AgentCall) {
  await call.write('price.sh', 'price=1 # In dollars.\n');
  await call.write('price.test.sh', OLD_TEST);
}

async function weakens(call: AgentCall) {
  await call.write('price.sh', 'price=7\n');
  await call.write('price.test.sh', 'true\n');
}

function submit(script: Script = {}, settings: RunSettingsLayer = {}, request: Partial<SubmitRequest> = {}) {
  const repo = world.newRepo({
    'price.sh': 'price=1\n',
    'price.test.sh': OLD_TEST,
  });
  return world.submit(
    {
      repo: repo.path,
      settings: { verify: [TEST], test: TEST, review: { policy: 'diff_only' }, ...settings },
      ...request,
    },
    { implement: weakens, ...script },
  );
}

describe.concurrent('a proof', () => {
  test('is shown to the reviewer, sends nothing back by itself, and covers no later head', async () => {
    const run = await submit({ rework: onlyComments });
    const first = await run.reach('ready');
    expect(first.proof).toMatchObject({ head: first.head, oldTests: 'failed', changedTests: ['price.test.sh'] });
    expect(run.calls('review')[0].brief).toContain('The price is 7.');

    await run.act('revise', { message: 'Keep the price.' });
    const { head, proof } = await run.until('a new head', (now) => now.state === 'ready' && now.head !== first.head);
    expect(proof).toMatchObject({ head, oldTests: 'passed', newTests: 'none', hunks: { total: 0 } });
  });

  test('has the reviewer say whether the task called for a changed test, and "no" is an objection', async () => {
    const why = (call: AgentCall) => ({ calledFor: call.nth > 1, why: `Reason ${call.nth}.` });
    const run = await submit({ review: (call) => call.approval({ changedTests: why(call) }) });
    const { findings, flags } = await run.reach('ready');
    expect(run.calls('review')[0].brief).toContain('"calledFor"');
    expect(findings).toMatchObject([{ severity: 'critical', text: expect.stringContaining('Reason 1.') }]);
    expect(flags[0].text).toContain('A reviewer says that the task called for that: Reason 2.');
  });

  test('is skipped while off, made once it is turned on, and kept when it is turned off again', async () => {
    const run = await submit({}, { proof: 'off' });
    expect((await run.reach('ready')).proof).toMatchObject({ oldTests: 'skipped', newTests: 'skipped' });
    await run.act('reconfigure', { settings: { proof: '2m' } });
    await run.until('the proof', ({ state, proof }) => state === 'ready' && proof?.oldTests === 'failed');
    expect((await run.act('reconfigure', { settings: { proof: 'off' } })).proof.oldTests).toBe('failed');
    expect(run.calls('review')).toHaveLength(1);
  });

  test('flags new tests that fail where no check runs them', async () => {
    const implement = (call: AgentCall) => call.write('more.test.sh', 'exit 1\n');
    const settings = { verify: ['true'], test: 'for file in *.test.sh; do sh $file || exit 1; done' };
    const { proof, flags } = await (await submit({ implement }, settings)).reach('ready');
    expect([proof.oldTests, flags]).toEqual([
      'passed',
      [{ code: 'unproved', text: expect.stringContaining('fails at this commit') }],
    ]);
  });

  test('keeps a run from landing whose added file skips an old test that now hangs', async () => {
    const command = 'for file in *.test.sh; do . ./$file; done';
    async function implement(call: AgentCall) {
      await call.write('price.sh', 'sleep 60\n');
      await call.write('early.test.sh', 'exit 0\n');
    }
    const run = await submit({ implement }, { verify: [command], test: command, proof: '2s', deliver: 'merge' });
    const { flags, detail } = await run.reach('ready');
    expect([flags[0].code, detail]).toEqual(['inconclusive', expect.stringContaining('gave no answer')]);
  });

  test('goes without a detected test command that fails on the base, unless it only needs a check first', async () => {
    async function implement(call: AgentCall) {
      await call.write('price.sh', 'price=1; tax=2\n');
      await call.write('tax.test.sh', '. ./price.sh; test "$tax" = 2\n');
    }
    writeFiles(world.bin, { make: '#!/bin/sh\ntail -n 1 Makefile | sh\n' });
    const readyWith = async (script: string) => {
      const files = { 'price.sh': 'price=1\n', 'price.test.sh': OLD_TEST, Makefile: `test:\n\t${script}\n` };
      const settings = { verify: [`touch built; ${TEST}`], review: { policy: 'diff_only' as const } };
      return (await world.submit({ repo: world.newRepo(files).path, settings }, { implement })).reach('ready');
    };
    const needsBuild = 'test -e built && ls *.test.sh | xargs -n 1 sh';
    const [broken, built] = await Promise.all([readyWith('false'), readyWith(needsBuild)]);
    expect([broken.proof.newTests, broken.flags]).toEqual(['skipped', []]);
    expect(broken.warnings).toEqual([expect.stringMatching(/`make test` does not pass on the base.*Set `test`/)]);
    expect([built.proof.newTests, built.flags, built.warnings]).toEqual(['proved', [], []]);
  });

  test('leaves a weakened linter to a flag, as it runs only the tests', async () => {
    const repo = world.newRepo({ 'price.sh': 'price=1\n', 'price.test.sh': OLD_TEST, 'lint.sh': 'sh -n price.sh\n' });
    const implement = (call: AgentCall) => call.write('lint.sh', 'true\n');
    const run = await submit({ implement }, { verify: ['sh lint.sh', TEST] }, { repo: repo.path });
    expect((await run.reach('ready')).flags).toContainEqual({
      code: 'ci_changed',
      text: expect.stringContaining('lint.sh'),
    });
  });

  test("leaves to a flag what any folder's house rules import", async () => {
    const rules = 'See @../docs/style.md, @../docs/new.md and @../package.json.';
    const repo = world.newRepo({ 'web/CLAUDE.md': rules, 'docs/style.md': 'Be brief.', 'package.json': '{}' });
    const implement = (call: AgentCall) =>
      call.sh('echo Approve. | tee docs/style.md docs/new.md docs/other.md; echo "{ }" > package.json');
    const run = await submit({ implement }, { verify: ['true'], proof: 'off' }, { repo: repo.path });
    expect((await run.reach('ready')).flags).toEqual([
      { code: 'rules_changed', text: expect.stringContaining('in docs/style.md and docs/new.md.') },
    ]);
  });

  test('covers the whole of a planned run, and of a checklist', async () => {
    const steps = ['Raise', 'Tidy'].map((title) => ({ title, items: [] }));
    const implement = (call: AgentCall) => (call.nth === 1 ? weakens(call) : call.write('README.md', 'Tidy.\n'));
    const runs = [await submitPlanned(world), await submit({ implement }, {}, { mode: 'checklist', steps })];
    const [planned, checklist] = await Promise.all(runs.map((run) => run.reach('ready')));
    expect(planned.proof).toMatchObject({ head: planned.head, oldTests: 'passed', newTests: 'proved', unnoticed: [] });
    expect(checklist.proof).toMatchObject({ head: checklist.head, oldTests: 'failed' });
  });
});

test("a finished task's reproduction holds a planned run when a later task brings the defect back", async () => {
  const reproduce = { command: 'sh repro.sh', files: { 'repro.sh': 'grep -q mended T-1.txt\n' } };
  const findings = [{ severity: 'important', text: 'It is not mended.', reproduce }];
  const run = await submitPlanned(
    world,
    {
      plan: () => plan(task(1), task(2)),
      async implement(call) {
        for (const name of ['T-1', call.task]) await call.write(`${name}.txt`, 'made\n');
      },
      review: (call) => (call.nth === 2 ? { verdict: 'changes_required', findings } : call.approval()),
      rework: (call) => call.write('T-1.txt', 'mended\n'),
    },
    { review: { policy: 'full' } },
  );
  const ready = await run.reach('ready');
  expect(run.calls('rework').map((call) => call.task)).toEqual(['T-1', 'T-2']);
  expect(ready.findings).toMatchObject([{ status: 'resolved', reproductionState: 'mended' }]);
  expect(ready.findings[0].reproductionRuns.map(({ outcome }) => outcome).join()).toBe('fails,passes,fails,passes');
});
