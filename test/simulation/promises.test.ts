import { QuestionReason } from '@countersign/shared';
import { expect, test } from 'vitest';
import { Simulation } from './simulation.ts';

// SEED=123 plays one run and prints its log; SEEDS=100000 plays more than the usual number.
const only = process.env.SEED;
const seeds = only
  ? [Number(only)]
  : Array.from({ length: Number(process.env.SEEDS ?? 2000) }, (_, index) => index + 1);

const told = ({ at: _, ...event }) => JSON.stringify(event).slice(0, 260);

test('the promises hold through every fault, and each run ends once the faults stop', () => {
  const seen = new Set();
  for (const seed of seeds) {
    const simulation = new Simulation(seed);
    try {
      simulation.play();
    } catch (error) {
      const story = simulation.log.filter(({ type }) => type !== 'flow_moved').slice(only ? 0 : -25);
      throw new Error(`SEED=${seed}: ${error.message}\n${story.map(told).join('\n')}`, { cause: error });
    }
    for (const { type, reason, to, order } of simulation.log)
      for (const word of [type, reason, to, order?.role]) seen.add(word);
  }
  // The simulation is worth something only while it reaches every corner.
  const corners = [
    ...QuestionReason.options.filter((reason) => reason !== 'dependency_failed'),
    ...['provider_reset', 'daily_budget', 'forge_checks', 'ready', 'merged', 'rejected', 'stopped'],
    ...[
      'escalation',
      'escalation_unavailable',
      'fallback',
      'adjudication',
      'cost_check',
      'round_disputed',
      'stall_noted',
      'gate_failed',
    ],
    ...['arbitrate', 'plan_fix', 'plan_rounds_reset', 'resolve_conflict', 'boxes_ticked', 'change_requests_taken'],
  ];
  expect(only ? [] : corners.filter((corner) => !seen.has(corner))).toEqual([]);
});
