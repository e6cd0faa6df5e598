import { expect, test } from 'vitest';
import { readReview } from './review.ts';
import { readStatusFile } from './status-file.ts';

const EXPECTED = { criteria: [], blockers: [], blockingSeverities: ['critical'], minConfidence: 'low' };

test('of a thousand faults in an answer, the first ten are named', () => {
  const { problem } = readReview(JSON.stringify({ verdict: 'approve', criteria: Array(1000).fill('a') }), EXPECTED);
  expect(problem).toMatch(/criteria\[9\] And 990 more\.$/);
});

test('a flood of broken objects is given up on, and a rejection after it still counts', () => {
  const answer = `${'{""}'.repeat(1 << 20)}{"verdict": "changes_required", "findings": ["It is wrong."]}`;
  expect(readReview(answer, EXPECTED)).toMatchObject({ verdict: 'changes_required' });
});

test('a long status file is read once, not once for each box', () => {
  const boxes = Array(500).fill({ text: 'Dig', done: false });
  const text = `${'- [ ] Other\n'.repeat(50_000)}- [ ]${' '.repeat(200_000)}a\rb\n- [x] Dig\n- [ ] Dig\n- [x] Dig`;
  expect(readStatusFile(text, boxes).slice(0, 4)).toEqual([true, false, true, false]);
});
