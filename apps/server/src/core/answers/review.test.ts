import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readReview } from './review.ts';

const json = JSON.stringify;
const EXPECTED = {
  criteria: ['AC-1'],
  mustCoverCriteria: true,
  blockers: [],
  blockingSeverities: ['critical', 'important'],
  minConfidence: 'medium',
};
const APPROVAL = { verdict: 'approve', criteria: [{ id: 'AC-1', status: 'met' }] };
const REJECTION = { verdict: 'changes_required', findings: [{ severity: 'important', text: 'Cents are dropped' }] };
const SIZE = { severity: 'important', text: 'loc_cap: measured=260 limit=200' };

const verdictOf = (text, expected = {}) => readReview(text, { ...EXPECTED, ...expected }).verdict ?? 'none';

describe('an approval counts', () => {
  test.each([
    ['alone', json(APPROVAL)],
    ['after prose with braces', `The map {a: 1} and {"half": are fine.\n${json(APPROVAL)}`],
    ['in a fence', `Fine.\n\`\`\`json\n${json(APPROVAL, null, 2)}\n\`\`\`\n`],
    ['with a fence and a brace inside a string', json({ ...APPROVAL, summary: 'See ```js\n}\n```' })],
    ['with unknown fields and ids', json({ ...APPROVAL, mood: 'good', resolved: ['F-9'] })],
    [
      'with nulls for what it has nothing to say about',
      json({ ...APPROVAL, findings: null, summary: null, confidence: null }),
    ],
    ['with a suggestion', json({ ...APPROVAL, findings: [{ severity: 'suggestion', text: 'Rename it' }] })],
    ['when said twice', `${json(APPROVAL)}\n${json(APPROVAL)}`],
  ])('%s', (_, text) => expect(verdictOf(text)).toBe('approve'));
});

describe('there is no verdict in an approval', () => {
  test.each([
    ['followed by prose', `${json(APPROVAL)}\nThough I am unsure.`],
    ['inside another object', json({ example: APPROVAL })],
    ['inside a list', json([APPROVAL])],
    ['that is cut short', json(APPROVAL).slice(0, -1)],
    ['after a verdict of another kind', `${json({ verdict: 'unsure' })}\n${json(APPROVAL)}`],
    ['after a rejection too broken to parse', `{"verdict": "changes_required", "findings": [...]}\n${json(APPROVAL)}`],
    ['that names its verdict twice', `{"verdict":"changes_required",${json(APPROVAL).slice(1)}`],
    ['with a finding of unknown severity', json({ ...APPROVAL, findings: [{ severity: 'nit', text: 'Rename it' }] })],
    ['that skips a criterion', json({ verdict: 'approve' })],
    [
      'with a criterion in an unknown state',
      json({ verdict: 'approve', criteria: [{ id: 'AC-1', status: 'probably' }] }),
    ],
  ])('%s', (_, text) => expect(verdictOf(text)).toBe('none'));

  test('that passes over an earlier blocking finding', () => {
    expect(readReview(json(APPROVAL), { ...EXPECTED, blockers: ['F-1'] }).problem).toContain('F-1');
  });

  test('of too little confidence, and its agent is not asked again', () => {
    expect(readReview(json({ ...APPROVAL, confidence: 'low' }), EXPECTED)).toMatchObject({ final: true });
  });
});

describe('a rejection counts', () => {
  test.each([
    ['before prose', `${json(REJECTION)}\nSorry.`],
    ['before an approval', `${json(REJECTION)}\n${json(APPROVAL)}`],
    ['inside another object', json({ review: REJECTION })],
    ['with nothing else', json({ verdict: 'changes_required' })],
    ['with malformed findings', json({ verdict: 'changes_required', findings: ['Wrong', 7] })],
    ['as an approval with a blocking finding', json({ ...APPROVAL, findings: REJECTION.findings })],
    [
      'as an approval with an unmet criterion',
      json({ verdict: 'approve', criteria: [{ id: 'AC-1', status: 'partial' }] }),
    ],
  ])('%s', (_, text) => expect(verdictOf(text)).toBe('changes_required'));
});

describe('size is advice', () => {
  const oversized = (more) => json({ ...APPROVAL, verdict: 'changes_required', findings: [SIZE], ...more });

  test('so a rejection for size alone approves, with the criterion it names', () => {
    const answer = oversized({
      findings: [{ ...SIZE, criterion: 'AC-1' }],
      criteria: [{ id: 'AC-1', status: 'not_met' }],
    });
    expect(readReview(answer, EXPECTED)).toMatchObject({
      verdict: 'approve',
      criteria: [{ id: 'AC-1', status: 'advisory' }],
    });
  });

  test.each([
    ['another word', { findings: [{ ...SIZE, text: `${SIZE.text} sadly` }] }, {}],
    ['another finding', { findings: [SIZE, { severity: 'suggestion', text: 'Rename it' }] }, {}],
    ['a finding that cannot be read', { findings: [SIZE, { severity: 'critical' }] }, {}],
    ['another unmet criterion', { criteria: [{ id: 'AC-1', status: 'not_met' }] }, {}],
    ['an earlier finding that stands', {}, { blockers: ['F-1'] }],
  ])('but %s keeps the rejection', (_, more, expected) =>
    expect(verdictOf(oversized(more), expected)).toBe('changes_required'),
  );
});

describe('whatever surrounds it', () => {
  const noise = fc
    .array(fc.oneof(fc.string(), fc.json(), fc.constantFrom('{', '}', '"', '{"', '```', '\n', json(APPROVAL))))
    .map((parts) => parts.join(''));

  test('a rejection on a line of its own is never an approval', () => {
    const property = fc.property(
      noise,
      noise,
      (before, after) => verdictOf(`${before}\n${json(REJECTION)}\n${after}`) !== 'approve',
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('a megabyte of open braces is read in bounded work', () =>
    expect(verdictOf('{"a":'.repeat(200_000))).toBe('none'));
});
