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
    [
      'that quotes a rejection in a string',
      json({ ...APPROVAL, summary: 'It handles {"verdict": "changes_required"}.' }),
    ],
    ['after prose that names no verdict', `No changes required: bad input is rejected.\n${json(APPROVAL)}`],
    ['after the form that was asked for', `"verdict": "approve" or "changes_required"\n${json(APPROVAL)}`],
    ['after an earlier verdict', `My previous verdict: changes required. That is mended.\n${json(APPROVAL)}`],
    [
      'after quoted code',
      `It sets \`verdict = 'rejected'\`:\n\`\`\`\nrejected\n\`\`\`\n> Verdict: rejected\n${json(APPROVAL)}`,
    ],
    ['with findings that are addressed', json({ ...APPROVAL, addressed_issues: REJECTION.findings })],
    [
      'as "approved", with a nit',
      json({ ...APPROVAL, verdict: 'approved', findings: [{ severity: 'nit', text: 'Hm' }] }),
    ],
    ['when said twice', `${json(APPROVAL)}\n${json(APPROVAL)}`],
  ])('%s', (_, text) => expect(verdictOf(text)).toBe('approve'));
});

describe('there is no verdict in an approval', () => {
  test.each([
    ['followed by prose', `${json(APPROVAL)}\nThough I am unsure.`],
    ['inside another object', json({ example: APPROVAL })],
    ['after a heading that asks for changes', `## Changes required\n\nNone.\n${json(APPROVAL)}`],
    ['inside a list', json([APPROVAL])],
    ['that is cut short', json(APPROVAL).slice(0, -1)],
    ['after a verdict of another kind', `${json({ verdict: 'unsure' })}\n${json(APPROVAL)}`],
    ['with a finding of unknown severity', json({ ...APPROVAL, findings: [{ severity: 'meh', text: 'Rename it' }] })],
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
    ['too broken to parse', `{"verdict": "changes_required", "findings": [oops]}\n${json(APPROVAL)}`],
    [
      'as an approval with a blocking finding under other keys',
      json({ ...APPROVAL, issues: [{ severity: 'Critical', title: 'Lost' }] }),
    ],
    ['in prose before an approval', `Verdict: changes required. Cents are dropped.\n${json(APPROVAL)}`],
    ['as an approval with unresolved issues', json({ ...APPROVAL, unresolved_issues: REJECTION.findings })],
    ['as a blocking finding under any verdict', json({ ...REJECTION, verdict: 'unsure' })],
    ['with malformed findings', json({ verdict: 'changes_required', findings: ['Wrong', 7] })],
    ['as an approval with a blocking finding', json({ ...APPROVAL, findings: REJECTION.findings })],
    [
      'as an approval with an unmet criterion',
      json({ verdict: 'approve', criteria: [{ id: 'AC-1', status: 'partial' }] }),
    ],
  ])('%s', (_, text) => expect(verdictOf(text)).toBe('changes_required'));
});

describe("a rejection's words are kept", () => {
  const WORDS = 'Cents are dropped';
  const rejecting = (fields) => json({ verdict: 'changes_required', ...fields });

  test.each([
    ['with a bare quotation mark', json(REJECTION).replace('dropped', 'dropped from „net": twice')],
    ['with a raw line break', json(REJECTION).replace('dropped', 'dropped\nhere')],
    ['with a trailing comma', json(REJECTION).replace(']', ',]')],
    ['when cut short', json(REJECTION).slice(0, -4)],
    ['in single quotes', json(REJECTION).replaceAll('"', "'")],
    ['encoded twice', json(json(REJECTION))],
    ...['CHANGES_REQUIRED', 'Changes required', 'request-changes', 'rejected', 'changes_required (minor)', 'fail'].map(
      (verdict) => [`under the verdict ${verdict}`, json({ ...REJECTION, verdict })],
    ),
    ['under a key in capitals', json(REJECTION).replace('verdict', 'Verdict')],
    ['in Markdown', `${WORDS}.\n\n**Verdict:** changes required`],
    ['under a heading', `## Verdict\n\nChanges requested\n\n${WORDS}.`],
    ['after the bare verdict', `CHANGES_REQUIRED: ${WORDS}.`],
    ['under "status"', json({ status: 'changes_required', findings: [WORDS] })],
    ['as a decision', `${WORDS}.\nDecision: CHANGES_REQUIRED`],
    ['under a line of its own', `**Changes requested**\n\n${WORDS}.`],
    ['after REQUEST_CHANGES', `REQUEST_CHANGES - ${WORDS}.`],
    ['under "required_changes"', rejecting({ required_changes: [WORDS] })],
    ['under "description"', rejecting({ findings: [{ severity: 'critical', description: WORDS }] })],
    ['beside a title', rejecting({ findings: [{ text: 'Rounding', why: WORDS }] })],
    ['under "issues"', rejecting({ findings: [], issues: [{ message: WORDS }] })],
    ['under an unknown key', rejecting({ notes: { money: [WORDS] } })],
    ['as one string', rejecting({ findings: WORDS })],
    ['as one object', rejecting({ findings: { text: WORDS } })],
    ['in prose', `${WORDS}.\n\`\`\`json\n${rejecting({ summary: 'See above.', findings: [] })}\n\`\`\``],
    ['before the bare verdict again', `${json(REJECTION)}\n${rejecting({})}`],
  ])('%s', (_, text) =>
    expect(readReview(text, EXPECTED)).toMatchObject({
      verdict: 'changes_required',
      findings: [{ text: expect.stringContaining(WORDS) }],
    }),
  );

  test('when its only finding is a suggestion', () => {
    const answer = rejecting({ findings: [{ severity: 'suggestion', text: 'Rename it' }] });
    const { findings } = readReview(`${WORDS}.\n${answer}`, EXPECTED);
    expect(findings.map(({ text }) => text)).toEqual(['Rename it', `${WORDS}.`]);
  });

  test('when a field of its own stands beside a blocking finding', () =>
    expect(readReview(json({ ...REJECTION, also: 'Add a test' }), EXPECTED).summary).toBe('also: Add a test'));

  test('in its summary, when they are about an earlier finding', () =>
    expect(readReview(`F-1 stands.\n${rejecting({})}`, { ...EXPECTED, blockers: ['F-1'] })).toMatchObject({
      summary: 'F-1 stands.',
      findings: [],
    }));

  test.each([
    rejecting({}),
    rejecting({ summary: 'Changes required.', findings: [], confidence: 'high' }),
    '{"findings": [], "verdict": "changes_required",}',
    'Verdict: CHANGES_REQUIRED',
  ])('and are asked for when there are none: %s', (text) =>
    expect(readReview(text, EXPECTED)).toMatchObject({ rejects: true, final: false }),
  );

  test.each(['This is wrong, and I would not merge it.', 'I have no verdict. Rejected input is logged.'])(
    'but prose that names no verdict is no answer: %s',
    (text) => expect(readReview(text, EXPECTED)).toEqual({ problem: expect.any(String), final: false }),
  );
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
    ['another unmet criterion', { criteria: [{ id: 'AC-1', status: 'not_met' }] }, {}],
    ['an earlier finding that stands', {}, { blockers: ['F-1'] }],
  ])('but %s keeps the rejection', (_, more, expected) =>
    expect(verdictOf(oversized(more), expected)).toBe('changes_required'),
  );

  test('and beside a finding that cannot be read, the reasons are asked for', () =>
    expect(readReview(oversized({ findings: [SIZE, { severity: 'critical' }] }), EXPECTED).rejects).toBe(true));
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

  test.each(['verdict ', '"verdict" ', ' ', '`', '\n#', '"'])('a megabyte of %j is read in linear time', (piece) =>
    expect(verdictOf(`${json(REJECTION.verdict)}${piece.repeat(1e6 / piece.length)}{"verdict":"rejected"`)).not.toBe(
      'approve',
    ),
  );

  test('a megabyte of open braces is read in bounded work', () =>
    expect(verdictOf('{"a":'.repeat(200_000))).toBe('none'));
});

test('a rejection that cannot be read blocks, even where only critical findings do', () => {
  const expected = { criteria: [], blockers: ['F-1'], blockingSeverities: ['critical'], minConfidence: 'low' };
  const { findings } = readReview('{"verdict": "changes_required", "findings": [it loses data]}', expected);
  expect(findings).toMatchObject([{ severity: 'critical' }]);
});
