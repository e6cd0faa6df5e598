import { describe, expect, test } from 'vitest';
import {
  APPROVAL,
  act,
  committed,
  finish,
  PASSED,
  reconfigure,
  says,
  trail,
  whileReviewing,
} from '../../../../../test/support/decisions.ts';
import { DUTIES } from '../duties/index.ts';
import { recordMarkdown } from '../views/record.ts';
import { viewOf } from '../views/run.ts';
import { unattendedObstacle } from './flags/index.ts';

const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, incoming: [], isTestFile: () => false };
const REPRODUCE = { command: 'node cents.js', files: { 'cents.js': 'assert(cents(0.579) === 58)' } };
const FINDING = { severity: 'important', text: 'It does not round.', reproduce: REPRODUCE };
const RESOLVES = says({ verdict: 'approve', resolved: ['F-1'] });

const now = (run) => viewOf(run).reason ?? (viewOf(run).state === 'running' ? trail(run).at(-1) : viewOf(run).state);
const flags = (run) => viewOf(run).flags.flatMap(({ code }) => (code === 'unverified' ? [] : code));
const first = (run) => viewOf(run).findings[0];
const briefOf = (run) => DUTIES[run.steps.at(-1).order.role].brief(run, run.steps.at(-1), NO_EVIDENCE).text;
const raising = (findings, review = {}) =>
  finish(whileReviewing({ rounds: 5, escalate: false, ...review }), says({ verdict: 'changes_required', findings }));
const ran = (run, outcome) =>
  finish(run, { kind: 'reproduce', durationMs: 1, results: [{ finding: 'F-1', outcome, output: '57 is not 58' }] });
const replying = (run, action, commit) => finish(run, { ...says({ replies: [{ id: 'F-1', action }] }), commit });
const reworked = (run, action = 'fixed') =>
  finish(replying(run, action, committed('committed', `${run.head}+`)), PASSED);
const reproduced = (review?) => ran(raising([FINDING], review), 'fails');

test('work goes back with the output, and at no cost of a review, until the reproduction passes', () => {
  const again = ran(reworked(reproduced()), 'inconclusive');
  expect(trail(again).slice(2)).toEqual(['review', 'reproduce', 'rework', 'verify', 'reproduce', 'rework']);
  expect(first(again)).toMatchObject({ status: 'open', reproduction: 'fails' });
  expect(briefOf(again)).toMatch(/node cents\.js.+cents\(0\.579\).+57 is not 58/s);
  const run = finish(ran(reworked(again), 'passes'), RESOLVES);
  expect([now(run), first(run).status, first(run).reproduction]).toEqual(['ready', 'resolved', 'passes']);
  expect(recordMarkdown(viewOf({ ...run, title: 'Run', branch: 'run', by: 'me' }))).toContain(
    '**Reproduced, now passes**: `node cents.js`',
  );
});

test('a resolved finding opens again when a later head or another setting makes it fail', () => {
  const ready = finish(ran(reworked(reproduced()), 'passes'), RESOLVES);
  const later = ran(reworked(act(ready, { action: 'revise', message: 'Tidy it.' })), 'fails');
  const otherwise = ran(finish(reconfigure(ready, { verify: ['other'] }), PASSED), 'fails');
  for (const run of [later, otherwise]) expect([now(run), first(run).status]).toEqual(['rework', 'open']);
});

test('a failing reproduction holds the run under an approval, whatever its severity', () => {
  const approval = says({ verdict: 'approved', findings: [{ ...FINDING, severity: 'nit' }] });
  const run = ran(finish(whileReviewing(), approval), 'fails');
  expect([now(run), first(run).blocking]).toEqual(['rework', true]);
});

test.each([
  ['passes', 'not_reproduced', 'passes'],
  ['inconclusive', 'unusable', null],
])('one that first %s leaves an ordinary finding, and is not run again', (outcome, reproductionState, reproduction) => {
  const run = finish(reworked(ran(raising([FINDING]), outcome)), RESOLVES);
  expect([now(run), first(run)]).toMatchObject(['ready', { status: 'resolved', reproductionState, reproduction }]);
});

test('a run that was cut short counts for nothing', () => {
  const stopped = ran(act(raising([FINDING]), { action: 'stop' }), 'passes');
  expect(first(stopped).reproductionState).toBe('pending');
  expect(now(act(stopped, { action: 'resume' }))).toBe('reproduce');
});

test('the first run is of the reviewed commit, though a revision has mended the defect by then', () => {
  const revising = ran(act(raising([FINDING]), { action: 'revise', message: 'Round it.' }), 'fails');
  const mended = reworked(revising);
  expect(mended.steps.at(-1).order).toMatchObject({ kind: 'reproduce', at: 'work' });
  const { reproductionState, reproductionRuns } = first(ran(ran(mended, 'fails'), 'passes'));
  expect([reproductionState, ...reproductionRuns.map(({ head }) => head)]).toEqual(['mended', 'work', 'work+']);
});

test('a rework that the guard refuses, and that its fix takes back, has stalled or has disputed', () => {
  const takenBack = (action) => {
    const fixing = replying(reproduced({ adjudicate: false }), action, committed('refused', 'work'));
    return finish(fixing, { ...says({}), commit: committed('unchanged', 'work') });
  };
  expect([now(takenBack('fixed')), now(takenBack('disputed'))]).toEqual(['review_ceiling', 'review']);
});

describe('a failing reproduction is set aside by', () => {
  const atCeiling = (review = {}) => ran(reworked(reproduced({ rounds: 2, ...review })), 'fails');
  const expectSetAside = (run) =>
    expect([now(run), first(run)]).toMatchObject(['ready', { reproduction: 'fails', reproductionState: 'set_aside' }]);

  test("a reviewer's agreement with a dispute", () => {
    const heard = replying(reproduced(), 'disputed', committed('unchanged', 'work'));
    expectSetAside(finish(heard, RESOLVES));
    expect(flags(finish(heard, RESOLVES))).toEqual(['set_aside']);
    expect(unattendedObstacle(finish(heard, RESOLVES), ['unverified'])).toContain('set a failing reproduction aside');
    const upheld = finish(heard, says({ verdict: 'changes_required' }));
    expect(first(upheld)).toMatchObject({ status: 'open', reproductionState: 'failing' });
  });

  test('a ruling, which is still flagged at a later head', () => {
    expect(briefOf(atCeiling())).toContain('57 is not 58');
    const cleared = finish(atCeiling(), says({ verdict: 'cleared', head: 'work+', reasons: 'It is wrong.' }));
    expectSetAside(cleared);
    const later = finish(reworked(act(cleared, { action: 'revise', message: 'Tidy it.' })), APPROVAL);
    expect([now(later), flags(later)]).toEqual(['ready', ['adjudicated']]);
  });

  test('a waiver, which is flagged whatever the severity', () => {
    const failing = ran(raising([{ ...FINDING, severity: 'suggestion' }], { rounds: 1, adjudicate: false }), 'fails');
    const waived = act(failing, { action: 'waive', head: failing.head, findings: ['F-1'], reason: 'It is wrong.' });
    expect(flags(waived)).toEqual(['waived']);
  });

  test('a clearance, or a waiver, after which the head still needs its review', () => {
    const run = atCeiling({ adjudicate: false });
    expect(viewOf(run).detail).toContain('F-1 can still be reproduced.');
    expectSetAside(act(run, { action: 'clear', head: run.head, reason: 'It is wrong.' }));
    const waived = act(run, { action: 'waive', head: run.head, findings: ['F-1'], reason: 'It is wrong.' });
    expect(now(waived)).toBe('review');
    expectSetAside(finish(waived, APPROVAL));
  });
});

test.each([
  ...['../up', '/etc/x', 'a/../../up', '.git/hooks/x', 'a/.GIT', 'a\\b'].map((path) => [{ [path]: '' }, /plain path/]),
  [{ ['é'.repeat(200)]: '' }, /plain path/],
  [{ big: 'x'.repeat(32_000) }, /longer than/],
  [Array.from({ length: 11 }, (_, index) => ({ path: `${index}`, content: '' })), /more than 10 files/],
  [{ a: 1 }, /text for each/],
])('files that cannot be written cost the finding only its reproduction (%#)', (files, why) => {
  const run = raising([{ ...FINDING, reproduce: { command: 'true', files } }]);
  expect([now(run), first(run).reproduce]).toEqual(['rework', null]);
  expect(first(run).reproductionRuns[0].output).toMatch(why);
});

test('one answer brings five reproductions at most', () => {
  const run = raising(Array.from({ length: 6 }, (_, index) => ({ ...FINDING, text: `Defect ${index}` })));
  expect(run.steps.at(-1).order.findings).toEqual(['F-1', 'F-2', 'F-3', 'F-4', 'F-5']);
});
