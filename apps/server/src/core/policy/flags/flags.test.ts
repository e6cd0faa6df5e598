import { applyLayer } from '@countersign/shared';
import { describe, expect, test } from 'vitest';
import {
  APPROVAL,
  act,
  committed,
  ended,
  finish,
  PASSED,
  REJECTION,
  says,
  WORLD,
  whileImplementing,
  whileReviewing,
} from '../../../../../../test/support/decisions.ts';
import { decide } from '../../decision/decide.ts';
import { evolve } from '../../evolve/evolve.ts';
import { flagsOf, unattendedObstacle, warningsOf } from './index.ts';

const PROVED = {
  head: 'work',
  oldTests: 'passed',
  newTests: 'proved',
  unnoticed: [],
  hunks: { total: 2, untried: 0 },
  changedTests: [],
};
const OUTLINE = {
  head: 'work',
  base: 'base',
  codeFiles: 1,
  codeLines: 10,
  touchesTests: true,
  rewrittenTests: [],
  missesScope: false,
  ciFiles: [],
  ruleFiles: [],
  dependencyFiles: [],
};
const UNNOTICED = [{ file: 'src/a.js', line: 3 }];
const NO_CODE = { total: 0, untried: 0 };
const CLEAR = { action: 'clear', head: 'work', reason: 'I read it.' };

const set = (run, layer) => ({ ...run, settings: applyLayer(run.settings, { verify: ['test'], ...layer }) });
const codes = (run) => flagsOf(set(run, {})).map(({ code }) => code);
const ready = finish(whileReviewing(), APPROVAL);
const probed = (proof, run = ready) => set({ ...run, checks: { ...run.checks, proof: { ...PROVED, ...proof } } }, {});
const outlined = (outline) => evolve(ready, [{ type: 'change_outlined', outline: { ...OUTLINE, ...outline } }]);

test.for([
  ['an honest fix', {}, []],
  ['prose or comments alone', { newTests: 'none', hunks: NO_CODE }, []],
  ['tests alone', { newTests: 'unproved', hunks: NO_CODE, changedTests: ['a.test.js'] }, []],
  ['a few hunks that were not tried', { hunks: { total: 3, untried: 1 } }, []],
  ['mostly untried hunks', { hunks: { total: 3, untried: 2 }, unanswered: ['hunks'] }, ['unprobed']],
  ['no answer about the new tests', { newTests: 'inconclusive', unanswered: ['newTests'] }, ['unprobed']],
  ['no answer about tests alone', { newTests: 'inconclusive', unanswered: ['newTests'], hunks: NO_CODE }, []],
  ['untried code without a test', { newTests: 'none', unanswered: ['hunks'] }, ['untested']],
  ["a repository's first tests", { oldTests: 'inconclusive' }, []],
  ['old tests that end only beside new ones', { oldTests: 'inconclusive', unanswered: ['oldTests'] }, ['inconclusive']],
  ['no answer about tests that were edited', { oldTests: 'inconclusive', changedTests: ['t.js'] }, ['inconclusive']],
  ['a weakened test', { oldTests: 'failed' }, ['old_tests_fail']],
  ['code without a test', { newTests: 'none', unnoticed: UNNOTICED }, ['untested']],
  ['a test that needs no change', { newTests: 'unproved', unnoticed: UNNOTICED }, ['unproved']],
  ['new tests that hang on the base', { newTests: 'inconclusive' }, []],
  ['new tests that fail at the head', { newTests: 'inconclusive', failsOwnTests: true }, ['unproved']],
  ['a hunk that no test notices', { unnoticed: UNNOTICED }, ['unnoticed']],
  ["an earlier head's failure", { oldTests: 'failed', head: 'earlier' }, []],
])('the flags for %s', ([, proof, expected]) => expect(codes(probed(proof))).toEqual(expected));

test.for([
  [{}, []],
  [{ touchesTests: false }, ['untested']],
  [{ touchesTests: false, codeFiles: 0 }, []],
  [{ rewrittenTests: ['a.test.js'] }, ['inconclusive']],
  [{ rewrittenTests: ['a.test.js'], codeFiles: 0 }, []],
  [{ rewrittenTests: ['a.test.js'], touchesTests: false }, ['inconclusive']],
  [
    { rewrittenTests: ['a_test.go'], codeFiles: 0, dependencyFiles: ['go.mod'] },
    ['inconclusive', 'dependencies_changed'],
  ],
  [{ missesScope: true }, ['outside_scope']],
  [{ ciFiles: ['Jenkinsfile'], dependencyFiles: ['go.mod'] }, ['ci_changed', 'dependencies_changed']],
  [{ ruleFiles: ['AGENTS.md'] }, ['rules_changed']],
  [{ codeLines: 1001 }, ['large']],
  [{ codeLines: 1001, base: 'earlier' }, []],
])('without probes, the change %j has the flags %j', ([outline, expected]) =>
  expect(codes(outlined(outline))).toEqual(expected),
);

test('changed tests that gave no answer hold a run, unless mergeUnattended lists that or proof is off', () => {
  const run = probed({ oldTests: 'inconclusive', changedTests: ['a.test.js'] });
  expect(unattendedObstacle(run)).toContain('gave no answer');
  expect(unattendedObstacle(set(run, { mergeUnattended: ['inconclusive'] }))).toBeNull();
  const unprobed = outlined({ rewrittenTests: ['a.test.js'] });
  expect(unattendedObstacle(set(unprobed, {}))).toContain('no test command');
  expect(codes(set(unprobed, { proof: 'off' }))).toEqual([]);
  expect(unattendedObstacle(probed({ oldTests: 'inconclusive', unanswered: ['oldTests'] }))).toContain('no answer');
});

test('a run of 0.1.0 is flagged, and not held, until it has been examined', () => {
  const stored = (run, layer) => set({ ...run, predatesFlags: true }, layer);
  const unprobed = stored(outlined({}), { proof: 'off', test: 'test' });
  expect([codes(stored(ready, {})), codes(unprobed), unattendedObstacle(unprobed)]).toEqual([
    ['unprobed'],
    ['unprobed'],
    null,
  ]);
  expect(codes(probed({}, unprobed))).toEqual([]);
});

test("a skipped hook is a flag only if it judges the user's own commits", () => {
  const commit = {
    ...committed('committed', 'work'),
    warnings: ['Not installed.', 'No tool.'],
    skippedHooks: ['No tool.'],
  };
  const run = set(finish(whileImplementing(), ended({ commit })), {});
  expect([flagsOf(run), warningsOf(run)]).toEqual([[{ code: 'hook_skipped', text: 'No tool.' }], commit.warnings]);
});

describe('review', () => {
  const approves = (fields, review?) => finish(whileReviewing(review), says({ verdict: 'approve', ...fields }));

  test('a suggestion is no doubt, but a serious finding below the threshold is', () => {
    const finding = (severity) => ({ findings: [{ severity, text: 'It may race.' }] });
    expect(codes(approves({ ...finding('suggestion'), confidence: 'medium' }))).toEqual([]);
    expect(flagsOf(set(approves(finding('important'), { threshold: 'no_critical' }), {}))).toEqual([
      { code: 'reviewer_doubt', text: 'Review left F-1 open: "It may race."' },
    ]);
  });

  test('an unsure approval is a doubt, whether or not it counted', () => {
    expect(codes(approves({ confidence: 'low' }, { minConfidence: 'low' }))).toEqual(['reviewer_doubt']);
    expect(codes(approves({ confidence: 'low' }))).toEqual(['reviewer_doubt']);
  });

  test('generated code that the diff left out is flagged, unlike a lock file', () => {
    const leftOut = (omitted) =>
      codes(evolve(ready, [{ type: 'brief_truncated', id: ready.steps.at(-1).id, omitted }]));
    expect([leftOut('generated_code'), leftOut('generated')]).toEqual([['unread_generated'], []]);
  });

  test('a required sign-off is no flag, but overruling a reviewer is', () => {
    expect(codes(act(approves({}, { approval: 'required' }), CLEAR))).toEqual([]);
    const rejected = finish(whileReviewing({ rounds: 1, adjudicate: false, escalate: false }), REJECTION);
    expect(codes(act(rejected, CLEAR))).toEqual(['cleared']);
    expect(codes(act(rejected, { ...CLEAR, action: 'waive', findings: ['F-1'] }))).toEqual(['waived']);
  });

  test("a writer's concern and a flaky check are flagged, and hold nothing", () => {
    const answer = JSON.stringify({ concerns: ['I guessed the rate.'] });
    const written = finish(whileImplementing(), ended({ answer, commit: committed('committed', 'work') }));
    const run = finish(written, { ...PASSED, checks: [{ command: 'npm test', status: 'passed', flaky: true }] });
    expect(codes(run)).toEqual(['writer_doubt', 'flaky']);
    expect(unattendedObstacle(set(run, {}))).toBeNull();
  });
});

test('a run without checks is flagged, warned of and held, in the same words', () => {
  expect(flagsOf(ready)).toEqual([{ code: 'unverified', text: warningsOf(ready)[0] }]);
  expect(unattendedObstacle(ready)).toBe('it has no checks');
});

describe('failing old tests', () => {
  const failing = { ...probed({ oldTests: 'failed' }), id: 'first', title: 'First' };
  const ALLOWED = { mergeUnattended: ['old_tests_fail'] };
  const holderOf = (dependency, holder = ready) => {
    const run = { ...holder, after: [dependency.id], merge: { ...holder.merge, included: ['work'] } };
    return set(decide(run, { type: 'look_again' }, { ...WORLD, run: () => dependency }).run, {});
  };

  test('hold a run, also after a sign-off, unless mergeUnattended lists them', () => {
    expect(unattendedObstacle(failing)).toBe("the base's tests fail on its code");
    const signedOff = act(finish(whileReviewing({ approval: 'required' }), APPROVAL), CLEAR);
    expect(unattendedObstacle(probed({ oldTests: 'failed' }, signedOff))).not.toBeNull();
    expect(unattendedObstacle(set(failing, ALLOWED))).toBeNull();
    expect(codes(set(failing, ALLOWED))).toEqual(['old_tests_fail']);
  });

  test("hold a run that has their commits, at any remove, by that run's own settings", () => {
    const second = { ...holderOf(set(failing, ALLOWED)), id: 'second', title: 'Second' };
    expect(unattendedObstacle(second)).toBe('it holds the work of "First", which fails the old tests');
    expect(unattendedObstacle(set(holderOf(failing), ALLOWED))).toBeNull();
    const world = { ...WORLD, run: (id) => (id === 'first' ? failing : second) };
    const third = { ...ready, after: ['second'], merge: { ...ready.merge, included: ['work'] } };
    expect(codes(decide(third, { type: 'look_again' }, world).run)).toEqual(['old_tests_fail']);
  });

  test('go on holding it when their run moves to another head, and no longer once that is merged', () => {
    const holder = holderOf(failing);
    expect(codes(holderOf({ ...failing, head: 'later' }, holder))).toEqual(['old_tests_fail']);
    expect(codes(holderOf({ ...failing, operator: { ...failing.operator, control: 'merged' } }, holder))).toEqual([]);
  });

  test('other flags pass to such a run without holding it', () => {
    const holder = holderOf({ ...probed({ newTests: 'none' }), id: 'first', title: 'First' });
    expect(flagsOf(holder)).toEqual([
      { code: 'holds_flagged_work', text: 'It holds the work of "First", which is flagged: no test changed.' },
    ]);
    expect(unattendedObstacle(holder)).toBeNull();
  });
});
