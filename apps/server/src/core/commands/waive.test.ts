import { describe, expect, test } from 'vitest';
import {
  APPROVAL,
  act,
  committed,
  ended,
  finish,
  PASSED,
  reconfigure,
  says,
  trail,
  whileReviewing,
} from '../../../../../test/support/decisions.ts';
import { DUTIES } from '../duties/index.ts';
import { evolve } from '../evolve/evolve.ts';
import { unattendedObstacle } from '../policy/flags/index.ts';
import { recordMarkdown } from '../views/record.ts';
import { viewOf } from '../views/run.ts';
import { summaryOf } from '../views/summary.ts';

const ONE_ROUND = { rounds: 1, adjudicate: false, escalate: false };
const CRITERIA = { acceptance: ['It is well named', 'Refunds add up'] };
const WRONG = { severity: 'important', text: 'Rename the walrus' };
const RIGHT = { severity: 'critical', text: 'Refunds are booked twice' };
const STOPPED = ended({ exit: 'stopped' });
const UNCHANGED = ended({ answer: 'Nothing to do.', commit: committed('unchanged', 'work') });
const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, incoming: [], isTestFile: () => false };

const rejects = (fields) => says({ verdict: 'changes_required', ...fields });
const unmet = (id) => ({ criteria: [{ id, status: 'not_met' }] });
const rules = (verdict, ...dismissed) => says({ verdict, head: 'work', reasons: 'I looked.', dismissed });
const waive = (run, ...findings) => act(run, { action: 'waive', head: run.head, findings, reason: 'It is our name.' });
const statuses = (run) => run.review.findings.map(({ status }) => status);
const where = (run) => summaryOf(run).reason ?? summaryOf(run).state;
const briefOf = (run) => DUTIES[run.steps.at(-1).order.role].brief(run, run.steps.at(-1), NO_EVIDENCE).text;
const obstacleOf = (run) => unattendedObstacle({ ...run, settings: { ...run.settings, verify: ['test'] } });
const reworked = (run) =>
  finish(
    finish(act(run, { action: 'extend', rounds: 1 }), ended({ answer: '', commit: committed('committed', 'next') })),
    PASSED,
  );
const atCeiling = (review = {}, wrong = WRONG) =>
  finish(whileReviewing({ ...ONE_ROUND, ...review }, CRITERIA), rejects({ findings: [wrong, RIGHT] }));

test('a lens is settled when its last blocking finding is waived, and the head is cleared, not approved', () => {
  const half = waive(atCeiling(), 'F-1');
  expect([where(half), ...statuses(half)]).toEqual(['review_ceiling', 'accepted', 'open']);
  const run = waive(half, 'F-2');
  expect(summaryOf(run)).toMatchObject({ state: 'ready', basis: 'cleared', clearedBy: 'waiver' });
  expect(summaryOf(run).detail).toBe('Commit work was cleared by a waiver, with F-1, F-2 waived.');
  expect(obstacleOf(run)).toBeNull();
  expect(trail(waive(atCeiling({ policy: 'full' }), 'F-1', 'F-2')).slice(2)).toEqual(['review', 'review']);
  expect(where(waive(atCeiling({ approval: 'required' }), 'F-1', 'F-2'))).toBe('approval_required');
});

test('a waiver names the head and open findings, or nothing is waived', () => {
  const run = atCeiling();
  expect(() => act(run, { action: 'waive', head: 'base', findings: ['F-1'], reason: 'No.' })).toThrow(
    /head is now work/,
  );
  expect(() => waive(run, 'F-1', 'F-9')).toThrow(/no finding "F-9"/);
  expect(() => waive(waive(run, 'F-1'), 'F-1')).toThrow(/F-1 is accepted/);
});

describe('at a later head', () => {
  const reviewing = () => reworked(waive(atCeiling({}, { ...WRONG, criterion: 'AC-1' }), 'F-1'));
  const answer = (fields) => rejects({ resolved: ['F-2'], ...fields });

  test('writers and reviewers are told, and an approval may pass over the finding', () => {
    const told = /## Waived findings[^#]+Rename the walrus\s+The operator waived this: It is our name/;
    expect(briefOf(act(waive(atCeiling(), 'F-1'), { action: 'extend', rounds: 1 }))).toMatch(told);
    expect(briefOf(reviewing())).toMatch(told);
    const criteria = ['AC-1', 'AC-2'].map((id) => ({ id, status: 'met' }));
    const run = finish(reviewing(), says({ verdict: 'approve', criteria, resolved: ['F-2'] }));
    expect(summaryOf(run)).toMatchObject({ basis: 'approved', detail: expect.stringContaining('F-1 waived') });
  });

  test.each([
    ['repeats it', { findings: [WRONG] }],
    ['repeats it more loudly', { findings: [{ severity: 'critical', text: 'F-1: rename the Walrus!' }] }],
    ['reports its criterion unmet', unmet('AC-1')],
  ])('a reviewer that %s holds nothing, and uses no round', (_, fields) => {
    const run = finish(reviewing(), answer(fields));
    expect(summaryOf(run)).toMatchObject({ state: 'ready', clearedBy: 'waiver', rounds: { used: 1 } });
    expect(statuses(run)).toEqual(['accepted', 'resolved']);
    expect(viewOf(run).reviews.map(({ overruled }) => overruled)).toEqual([false, true]);
  });

  test.each([{}, { summary: 'F-1 still stands.' }])(
    'one that only leaves it unresolved is asked once more',
    (fields) => {
      const asked = finish(reviewing(), answer(fields));
      expect(briefOf(asked)).toContain('seems to rest on waived findings alone');
      expect(where(finish(asked, answer(fields)))).toBe('ready');
    },
  );

  test.each([
    ['a new finding', { findings: [WRONG, { ...RIGHT, text: 'The fix for F-1 leaks' }] }],
    ['an earlier finding', { findings: [WRONG], resolved: [] }],
    ['another criterion', { findings: [WRONG], ...unmet('AC-2') }],
    [
      'the same criterion for a new reason',
      { findings: [{ severity: 'suggestion', text: 'Odd', criterion: 'AC-1' }], ...unmet('AC-1') },
    ],
    ['words about something else', { summary: 'It now leaks a socket.' }],
  ])('%s still holds the run', (_, fields) => {
    expect(where(finish(reviewing(), answer(fields)))).toBe('review_ceiling');
  });

  test('an unsure reviewer does not let it go on, and its reason is on the record', () => {
    const run = finish(reviewing(), answer({ findings: [WRONG], confidence: 'low', summary: 'I skimmed it' }));
    expect(where(run)).toBe('no_verdict');
    expect(recordMarkdown(viewOf({ ...run, title: 'Run', branch: 'run', by: 'me' }))).toMatch(
      /low confidence.+I skimmed it/,
    );
  });
});

test('a waived finding is known by its reproduction, in whatever words', () => {
  const reproduce = { command: 'sh name.sh', files: { 'name.sh': '! grep walrus *' } };
  const fails = { kind: 'reproduce', durationMs: 1, results: [{ finding: 'F-1', outcome: 'fails', output: '' }] };
  const reviewing = reworked(waive(finish(atCeiling({}, { ...WRONG, reproduce }), fails), 'F-1'));
  const findings = [{ severity: 'important', text: 'That name is poor', reproduce }];
  expect(where(finish(reviewing, rejects({ resolved: ['F-2'], findings })))).toBe('ready');
});

test('a waived suggestion is flagged once it is raised as a blocker', () => {
  const reviewing = reworked(waive(atCeiling({}, { ...WRONG, severity: 'suggestion' }), 'F-1'));
  const run = finish(reviewing, rejects({ resolved: ['F-2'], findings: [{ ...WRONG, severity: 'critical' }] }));
  expect(summaryOf(run).flags).toContainEqual({ code: 'waived', text: 'An operator waived F-1.' });
});

test('an unmet criterion goes with the findings that may be about it, and with no others', () => {
  const waived = (finding) =>
    waive(finish(whileReviewing(ONE_ROUND, CRITERIA), rejects({ findings: [finding], ...unmet('AC-2') })), 'F-1');
  expect(where(waived(WRONG))).toBe('ready');
  expect(summaryOf(waived({ ...WRONG, criterion: 'AC-1' })).detail).toContain('senior reports AC-2 unmet');
});

test('a stopped run stays stopped, and its rework is no longer owed', () => {
  const reworking = finish(whileReviewing(), rejects({ findings: [WRONG] }));
  const run = waive(finish(act(reworking, { action: 'stop' }), { ...UNCHANGED, exit: 'stopped' }), 'F-1');
  expect(where(run)).toBe('stopped');
  expect(where(act(run, { action: 'resume' }))).toBe('ready');
});

test('a writer and a reviewer at work are left to finish, and an adjudicator with nothing to judge is not', () => {
  const writing = waive(finish(whileReviewing(), rejects({ findings: [WRONG] })), 'F-1');
  expect(where(finish(writing, UNCHANGED))).toBe('ready');

  const reviewing = waive(reworked(atCeiling()), 'F-1');
  expect(reviewing.steps.at(-1).cancelled).toBeNull();
  expect(where(finish(reviewing, rejects({ resolved: ['F-2'], summary: 'One is left.' })))).toBe('ready');

  const judging = waive(atCeiling({ adjudicate: true }), 'F-1', 'F-2');
  expect(judging.steps.at(-1).cancelled).toBe('stopped');
  expect(where(finish(judging, STOPPED))).toBe('ready');
});

describe('with a quorum of two', () => {
  const panel = () =>
    finish(whileReviewing({ ...ONE_ROUND, quorum: 2, independence: 'none' }), rejects({ findings: [WRONG] }));

  test("one waiver answers both who raised it, but not the other's own words", () => {
    expect(where(waive(finish(panel(), rejects({ findings: [WRONG] })), 'F-1'))).toBe('ready');
    expect(where(finish(waive(panel(), 'F-1'), APPROVAL))).toBe('ready');
    expect(where(waive(finish(panel(), rejects({ summary: 'It leaks.' })), 'F-1'))).toBe('review_ceiling');
  });

  test('a waiver does not stand in for a reviewer that never answered', () => {
    const run = waive(finish(finish(panel(), says('Hm.')), says('Hm.')), 'F-1');
    expect(where(run)).toBe('running');
    expect(summaryOf(finish(finish(run, APPROVAL), APPROVAL))).toMatchObject({ state: 'ready', basis: 'approved' });
  });
});

test('the findings of a verdict that 0.1.0 stored can be waived', () => {
  const reviewing = whileReviewing(ONE_ROUND);
  const { verdicts, findings } = finish(reviewing, rejects({ findings: [WRONG] })).review;
  const stored = evolve(reviewing, [
    { type: 'review_given', review: { ...verdicts[0], restsOn: undefined }, findings, at: '' },
  ]);
  expect(stored.review.verdicts[0].restsOn).toEqual(['F-1']);
});

describe("an adjudicator's dismissal", () => {
  const judging = () => atCeiling({ adjudicate: true });

  test('is a waiver that keeps the run from landing unattended', () => {
    const ruled = finish(judging(), rules('rejected', 'F-1', 'F-9'));
    expect([where(ruled), ...statuses(ruled)]).toEqual(['review_ceiling', 'accepted', 'open']);
    const run = finish(reworked(ruled), rejects({ findings: [WRONG], resolved: ['F-2'] }));
    expect(summaryOf(run)).toMatchObject({ state: 'ready', clearedBy: 'adjudicator' });
    const criteria = ['AC-1', 'AC-2'].map((id) => ({ id, status: 'met' }));
    const approved = finish(reworked(ruled), says({ verdict: 'approve', criteria, resolved: ['F-2'] }));
    expect([run, approved].map(obstacleOf)).toEqual([
      'only an adjudicator cleared it',
      'only an adjudicator dismissed F-1',
    ]);
  });

  test('cannot turn its own rejection into a clearance', () => {
    const run = finish(judging(), rules('rejected', 'F-1', 'F-2'));
    expect([where(run), ...statuses(run)]).toEqual(['review_ceiling', 'open', 'open']);
  });

  test("is voided by stricter settings, unlike an operator's waiver", () => {
    const run = reconfigure(waive(finish(judging(), rules('rejected', 'F-1')), 'F-2'), {
      review: { threshold: 'all_clear' },
    });
    expect(statuses(run)).toEqual(['open', 'accepted']);
  });
});

describe('a revision', () => {
  const amend = (run, id = 'AC-1') =>
    act(run, { action: 'revise', message: 'Reread it.', acceptance: [{ id, text: 'Any name will do' }] });

  test('that amends a criterion has the same head reviewed again, even a cleared one', () => {
    const revising = amend(act(atCeiling(), { action: 'clear', head: 'work', reason: 'Fine.' }));
    expect(briefOf(revising)).toContain('It read: It is well named\nIt now reads: Any name will do');
    const run = finish(revising, UNCHANGED);
    expect(trail(run).slice(-2)).toEqual(['rework', 'review']);
    expect(briefOf(run)).toContain('- AC-1: Any name will do');
    expect(viewOf(run)).toMatchObject({ reviews: [{ voided: true }], clearances: [{ voided: true }] });
    expect(summaryOf(finish(run, rejects({ findings: [RIGHT] }))).rounds).toMatchObject({ used: 2, limit: 2 });
  });

  test('ends the waiver of the criterion that it amends', () => {
    const run = finish(amend(waive(atCeiling({}, { ...WRONG, criterion: 'AC-1' }), 'F-1', 'F-2')), UNCHANGED);
    expect(where(finish(run, rejects(unmet('AC-1'))))).toBe('review_ceiling');
  });

  test('cannot amend what the run does not have', () => {
    expect(() => amend(atCeiling(), 'AC-7')).toThrow(/no criterion "AC-7". It has AC-1, AC-2/);
    expect(() => act(atCeiling(), { action: 'revise', message: 'See.', spec: 'New.' })).toThrow(/Only a planned run/);
  });
});
