import { expect, test, vi } from 'vitest';
import { budgetUseOf } from './budget-use.ts';

// The hooks beside it would connect to a server.
vi.mock('../../live/runs.ts', () => ({}));

const MINUTE = 60_000;

test.for([
  { waitingFor: null, minutes: 4 },
  { waitingFor: 'the base check of run a', minutes: 3 },
])('a live step has used the time that it worked, and not the time since it began', ({ waitingFor, minutes }) => {
  const run = {
    usage: { usd: null },
    budget: { time: '10m', usd: null, tokens: null, calls: null },
    workingMs: MINUTE,
    workingSince: new Date(0).toISOString(),
    liveSteps: ['verify'],
  };
  const beat = { stepId: 'verify', elapsedMs: 2 * MINUTE, madeAt: 29 * MINUTE, costUsd: null, waitingFor };
  expect(budgetUseOf(run, [beat], 30 * MINUTE).time.fraction).toBe(minutes / 10);
});
