import { expect, test } from 'vitest';
import { APPROVAL, ended, finish, REJECTION, says, whileReviewing } from '../../../../../test/support/decisions.ts';
import { DUTIES } from '../duties/index.ts';

const NO_EVIDENCE = { diff: null, since: null, houseRules: {}, incoming: [], isTestFile: () => false };

const briefOf = (run) => DUTIES[run.steps.at(-1).order.role].brief(run, run.steps.at(-1), NO_EVIDENCE).text;
const lastChoice = (_, value) => (typeof value === 'string' ? value.split(' | ').at(-1) : value);
const sampleOf = (run) => JSON.parse(/```json\n(.+?)\n```/s.exec(briefOf(run))[1], lastChoice);
const adjudicating = () => finish(whileReviewing({ rounds: 1 }), REJECTION);

test("each sample answer, with one of each choice made, fits its role's schema and is understood", () => {
  const review = sampleOf(whileReviewing());
  DUTIES.review.answerSchema.parse({ checklist: [], changedTests: null, ...review });
  expect(finish(whileReviewing(), says(review)).review.findings).toMatchObject([
    { text: 'What is wrong', reproduce: { files: { 'path/of/a/new/file': 'Its text' } } },
  ]);
  const ruling = DUTIES.adjudicate.answerSchema.parse(sampleOf(adjudicating()));
  expect(finish(adjudicating(), says(ruling)).review.adjudications).toMatchObject([{ outcome: 'rejected' }]);
});

test('an agent that echoes its brief has given no answer', () => {
  for (const run of [whileReviewing(), adjudicating()])
    expect(finish(run, ended({ answer: briefOf(run) })).steps.at(-2).defect).not.toBeNull();
});

test("the lenses share the work, and see each other's findings and the writer's claims", () => {
  const spec = whileReviewing({ policy: 'full' });
  const quality = finish(spec, says({ verdict: 'approve', findings: [{ severity: 'suggestion', text: 'Say more' }] }));
  const looksFor = (run) => ['Edits beyond the task', 'injection'].map((fault) => briefOf(run).includes(fault));
  expect([spec, quality, whileReviewing({ policy: 'spec_only' })].map(looksFor)).toEqual([
    [true, false],
    [false, true],
    [true, true],
  ]);
  expect(briefOf(quality)).toMatch(/From the spec review: F-1 .+Say more/);
  expect(briefOf(finish(spec, APPROVAL))).toMatch(/## The writer's account[^#]+- Done\./);
});

test('size and confidence are spoken of where they count', () => {
  expect(briefOf(whileReviewing())).not.toContain('loc_cap');
  expect(briefOf(whileReviewing({}, { task: 'Stay under 200 changed lines.' }))).toContain('loc_cap');
  expect(briefOf(whileReviewing())).toContain('An approval with "low" confidence does not count');
  expect(briefOf(whileReviewing({ minConfidence: 'low' }))).not.toContain('confidence does not count');
});
