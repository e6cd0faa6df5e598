import { applyLayer } from '@countersign/shared';
import { expect, test } from 'vitest';
import { UsageError } from './context.ts';
import { parseOverrides } from './overrides.ts';

test.each([
  [['review.rounds=5', 'review.policy=off'], { review: { rounds: 5, policy: 'off' } }],
  [['checkBase=false', 'verify=false'], { checkBase: false, verify: ['false'] }],
  [['budget.usd=null', 'budget.time=null', 'test=null'], { budget: { usd: null, time: null }, test: null }],
  [['verify=A=1 make', 'verify=[ -f a ]'], { verify: ['A=1 make', '[ -f a ]'] }],
  [
    ['verify=["a, b", "c"]', 'copy=[.env, 1]', 'setup=[]', 'protect='],
    { verify: ['a, b', 'c'], copy: ['.env', '1'], setup: [], protect: [] },
  ],
  [['env.PORT=08', 'env.MODE=null'], { env: { PORT: '08', MODE: 'null' } }],
  [['review.rounds=5', 'review={"quorum":2}'], { review: { rounds: 5, quorum: 2 } }],
  [['Verify=a', 'Verify=b', 'env.Mode=c'], { verify: ['a', 'b'], env: { Mode: 'c' } }],
])('--set %j is read by the type of the setting', async (assignments, layer) => {
  expect(await parseOverrides(assignments)).toEqual(layer);
});

test('a bad --set is refused by name', async () => {
  await expect(parseOverrides(['rounds'])).rejects.toThrow(UsageError);
  await expect(parseOverrides(['review.round=2'])).rejects.toThrow('Did you mean "rounds"?');
  await expect(parseOverrides(['budget.usd=lots'])).rejects.toThrow('budget.usd: expected a number, not "lots"');
});

test('--set reaches no prototype', async () => {
  await Promise.allSettled([parseOverrides(['__proto__.a=1']), parseOverrides(['review={}', 'review.__proto__.a=1'])]);
  expect({}).not.toHaveProperty('a');
});

test("flags are laid over a file's settings key by key", () => {
  expect(
    applyLayer({ review: { rounds: 2, quorum: 2 }, verify: ['a'] }, { review: { rounds: 4 }, verify: ['b'] }),
  ).toEqual({
    review: { rounds: 4, quorum: 2 },
    verify: ['b'],
  });
});
