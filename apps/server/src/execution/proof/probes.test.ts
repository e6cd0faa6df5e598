import { expect, test } from 'vitest';
import type { Experiments } from './experiments.ts';
import { ProbeTime } from './probe-time.ts';
import { type Findings, type ProbeOutcome, Probes, type Try } from './probes.ts';
import { HEAD, type Variant } from './variant.ts';

const tree = (name: string): Variant => new Map([[name, null]]);

const FIX: Experiments = {
  base: tree('base'),
  oldTests: tree('old'),
  newTests: [{ newTests: tree('new'), ownTests: tree('base') }],
  hunks: [1, 2].map((line) => ({ file: 'a.js', line, holdsNewTests: false, undone: () => tree(`hunk${line}`) })),
  changedTests: [],
  changesDependencies: false,
  changesSettings: false,
  baseHasTests: true,
};

type Outcomes = Record<string, ProbeOutcome['is'][]>;

/** The tests pass on every tree but those in `outcomes`, which lists each one's tries. */
async function probe(
  outcomes: Outcomes,
  more: Partial<Experiments> = {},
  output = '',
): Promise<Findings & { tried: string[] }> {
  const tried: string[] = [];
  const findings = await new Probes({ ...FIX, ...more }, [HEAD], async ({ variant }) => {
    const name = [...variant.keys()].join();
    tried.push(name);
    return { is: outcomes[name]?.shift() ?? 'passed', output };
  }).findings();
  return { ...findings, tried };
}

test.for<[ProbeOutcome['is'][], Findings['oldTests']]>([
  [['failed', 'failed'], 'failed'],
  [['failed', 'passed'], 'passed'],
  [['failed', 'not_run'], 'inconclusive'],
  [['timed_out'], 'inconclusive'],
  [['setup_failed'], 'inconclusive'],
])('old tests that give %j are %s', async ([old, expected]) => {
  expect((await probe({ old })).oldTests).toBe(expected);
});

test('nothing runs whose answer is known', async () => {
  const findings = await probe({}, { oldTests: HEAD, newTests: [], hunks: [] });
  expect(findings).toMatchObject({ oldTests: 'passed', newTests: 'none', tried: [] });
});

test('a base without tests, or a runner that is no longer installed, is no accusation', async () => {
  const withoutTests = await probe({ old: ['failed', 'failed'], base: ['failed'] }, { baseHasTests: false });
  const withoutRunner = await probe({ old: ['error', 'error'] }, { changesDependencies: true });
  expect([withoutTests.oldTests, withoutRunner.oldTests]).toEqual(['inconclusive', 'inconclusive']);
});

test('nor is a lack of coverage, unless a test fails too or the settings were changed', async () => {
  const short = '12 passing\nERROR: Coverage for lines (98%) does not meet global threshold (100%)';
  const result = async (output: string, changesSettings = false): Promise<string> =>
    (await probe({ old: ['failed', 'failed'] }, { changesSettings }, output)).oldTests;
  expect([await result(short), await result(`1 failing\n${short}`), await result(short, true)]).toEqual([
    'passed',
    'failed',
    'failed',
  ]);
});

test.for<[Outcomes, Findings['newTests']]>([
  [{ new: ['failed'] }, 'proved'],
  [{}, 'unproved'],
  [{ new: ['failed'], base: ['failed'] }, 'inconclusive'],
  [{ new: ['timed_out'] }, 'inconclusive'],
])('with %j the new tests are %s', async ([outcomes, expected]) => {
  expect((await probe(outcomes)).newTests).toBe(expected);
});

test.for<[Outcomes, number[], number]>([
  [{ hunk1: ['failed'] }, [2], 0],
  [{ hunk1: ['timed_out'], hunk2: ['failed'] }, [], 1],
  [{ hunk1: ['not_run'] }, [], 2],
])('with %j, hunks %j are unnoticed and %i untried', async ([outcomes, lines, untried]) => {
  const { unnoticed, hunks } = await probe(outcomes);
  expect([unnoticed.map(({ line }) => line), hunks]).toEqual([lines, { total: 2, untried }]);
});

test.for<[Outcomes, Findings['unanswered'], Partial<Experiments>?]>([
  [{ old: ['timed_out'] }, ['oldTests']],
  [{ old: ['failed', 'failed'], base: ['failed'] }, undefined, { baseHasTests: false }],
  [{ new: ['failed'], base: ['failed'] }, ['newTests']],
  [{ new: ['not_run'], hunk1: ['not_run'] }, ['newTests', 'hunks']],
  [{ hunk2: ['not_run'] }, undefined],
  [{ new: ['timed_out'], hunk1: ['timed_out'], hunk2: ['timed_out'] }, undefined],
])('with %j, the probes that leave a doubt are %j', async ([outcomes, expected, more]) => {
  expect((await probe(outcomes, more)).unanswered).toEqual(expected);
});

test('a commit whose own tests hang, where no check runs them, is left in doubt', async () => {
  const findings = await new Probes(FIX, [], async () => ({ is: 'timed_out', output: '' })).findings();
  expect(findings).toMatchObject({ newTests: 'inconclusive', unanswered: ['newTests', 'hunks'] });
});

test("the time is six test runs and at least a minute, within the run's own limit", () => {
  const left = (...given: ConstructorParameters<typeof ProbeTime>): number => new ProbeTime(...given).leftMs;
  expect([
    left(null, Infinity, 1000),
    left(null, Infinity, 30_000),
    left(5000, Infinity, 30_000),
    left(null, 9, 1),
  ]).toEqual([60_000, 180_000, 5000, 9]);
});

test.for([1, 2, 4])('a suite of three minutes gets to enough of 15 hunks after %i other tries', async (others) => {
  const time = new ProbeTime(null, 50 * 60_000, 180_000);
  function tries(purpose: Try['purpose']): boolean {
    if (!time.allowsTry(purpose)) return false;
    time.spentOnSetup(1000);
    time.spentOnTests(180_000, true);
    return true;
  }
  for (let count = 0; count < others; count++) tries('tests');
  const hunks = Array.from({ length: 15 }, (_, line) => ({ ...FIX.hunks[0], line, undone: () => tree(`${line}`) }));
  const findings = await new Probes({ ...FIX, hunks, oldTests: HEAD, newTests: [] }, [HEAD], async ({ purpose }) => ({
    is: tries(purpose) ? 'failed' : 'not_run',
    output: '',
  })).findings();
  expect([findings.unanswered, 15 - findings.hunks.untried]).toEqual([undefined, Math.max(3, 6 - others)]);
});
