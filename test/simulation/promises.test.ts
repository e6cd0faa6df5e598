import { QuestionReason } from '@countersign/shared';
import { afterEach, expect, test, vi } from 'vitest';
import { Simulation } from './simulation.ts';

// SEED=123 plays one seed and prints its log; SEEDS=100000 plays more than the usual number.
const only = process.env.SEED;
const seeds = only ? [Number(only)] : Array.from({ length: Number(process.env.SEEDS ?? 400) }, (_, index) => index + 1);

const told = ({ at: _, ...event }) => JSON.stringify(event).slice(0, 260);

afterEach(() => vi.useRealTimers());

test('the promises hold through every fault, and each run ends once the faults stop', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  const seen = new Set();
  for (const seed of seeds) {
    const simulation = new Simulation(seed);
    try {
      await simulation.play();
    } catch (error) {
      const story = simulation.log.filter(({ type }) => type !== 'flow_moved').slice(only ? 0 : -25);
      throw new Error(`SEED=${seed}: ${error.message}\n${story.map(told).join('\n')}`, { cause: error });
    }
    for (const { type, reason, to, order } of simulation.log)
      for (const word of [type, reason, to, order?.role]) seen.add(word);
  }
  // The simulation is worth something only while it reaches every corner.
  const corners = [
    ...QuestionReason.options,
    ...['provider_reset', 'dependency', 'daily_budget', 'forge_checks', 'ready', 'merged', 'rejected', 'stopped'],
    ...[
      'escalation',
      'escalation_unavailable',
      'fallback',
      'adjudication',
      'cost_check',
      'round_disputed',
      'finding_reopened',
      'stall_noted',
      'gate_failed',
      'tests_returned',
      'tests_unlocked',
      'restore_ordered',
      'spec_amended',
      'findings_answered',
    ],
    ...[
      'position_dropped',
      'steers_revised',
      'steers_unheard',
      'waiver',
      'work_withdrawn',
      'requirements_amended',
      'dependency_resumed',
      'arbitrate',
      'plan_fix',
      'plan_rounds_reset',
      'resolve_conflict',
      'boxes_ticked',
      'change_requests_taken',
      'suspicion_changed',
      'landed',
    ],
  ];
  expect(only ? [] : corners.filter((corner) => !seen.has(corner))).toEqual([]);
});
