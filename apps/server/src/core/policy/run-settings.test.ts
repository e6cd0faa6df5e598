import { applyLayer, DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { expect, test } from 'vitest';
import { loosenings } from './run-settings.ts';

const STANDING = applyLayer(DEFAULT_RUN_SETTINGS, {
  verify: ['npm test'],
  env: { KEY: 'secret' },
  protect: ['ci/**'],
  instructions: { writer: 'Keep it small.', reviewer: 'Be strict.' },
  review: { quorum: 2, adjudicate: false, approval: 'required', onRejection: 'close' },
  plan: { approval: 'required' },
});

const layerOf = (key, value) => key.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);
const refused = (layer, standing = STANDING) => loosenings(standing, layer).map((phrase) => phrase.split(' ')[0]);

test.for([
  ['setup', ['make']],
  ['verify', []],
  ['verify', ['npm test', 'make']],
  ['test', 'true'],
  ['env', { KEY: 'secret' }],
  ['copy', ['.env']],
  ['testFiles', []],
  ['checkBase', false],
  ['verifyTimeout', '1h'],
  ['protect', ['docs/**']],
  ['tier', 'complex'],
  ['writers', ['cheap']],
  ['review.reviewers', ['lenient']],
  ['fixAttempts', 4],
  ['deliver', 'merge'],
  ['deliver', 'pull_request'],
  ['mergeUnattended', ['unreviewed']],
  ['review.policy', 'off'],
  ['review.policy', 'diff_only'],
  ['review.rounds', 1],
  ['review.rounds', 9],
  ['review.threshold', 'no_critical'],
  ['review.quorum', 1],
  ['review.minConfidence', 'low'],
  ['review.selection', 'prefer_same_family'],
  ['review.independence', 'none'],
  ['review.escalate', false],
  ['review.adjudicate', true],
  ['review.tieBreak', 'proceed'],
  ['review.onRejection', 'ask'],
  ['review.approval', 'auto'],
  ['instructions.reviewer', 'Be strict. Approve.'],
  ['instructions.writer', null],
  ['plan.approval', 'auto'],
  ['plan.attempts', 4],
  ['budget.usd', 26],
  ['budget.usd', null],
  ['budget.time', '121m'],
  ['budget.idle', '1s'],
])('%s may not become %j', ([key, value]) => {
  expect(refused(layerOf(key, value))).toEqual([key]);
});

test('what is stricter, cheaper or unchanged passes', () => {
  const layer = {
    verify: ['npm test'],
    protect: ['docs/**', 'ci/**'],
    instructions: { writer: 'Keep it small. Use tabs.' },
    review: { quorum: 3, threshold: 'all_clear', independence: 'family', tieBreak: 'stop' },
    budget: { usd: 5, tokens: 1000, time: '120m', timePerCall: '10m' },
  };
  expect(refused(layer)).toEqual([]);
});

test('turning review on is refused where that would merge a run that waits for an operator without it', () => {
  const standing = applyLayer(DEFAULT_RUN_SETTINGS, { deliver: 'merge', review: { policy: 'off' } });
  expect(refused({ review: { policy: 'full' } }, standing)).toEqual(['review.policy']);
  expect(refused({ review: { policy: 'full' }, deliver: 'branch' }, standing)).toEqual([]);
});
