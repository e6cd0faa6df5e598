// What is recorded when the machine's clock has been set, so that delays stay as long as they were meant to be.
import type { AbridgedRun } from '../model/abridged.ts';
import type { SharedEvent, SharedFacts } from '../model/streams.ts';
import { movedTime } from '../model/world.ts';
import { healthChanged, healthOf } from './agents/health.ts';

/** Every delay of a run counts from one of its steps. */
export const mayHaveDelays = ({ steps }: AbridgedRun): boolean => steps.length > 0;

/**
 * `now` is by the clock as it was. A quota's reset is not put off: a virtual machine's clock is set forward after each
 * sleep of its host, and a try that comes too early costs nothing.
 */
export function movedCooldowns(world: { shared: SharedFacts; now: number }, byMs: number): SharedEvent[] {
  return [...world.shared.agent].flatMap(([agent, stored]) => {
    if (stored.until === null) return [];
    const health = healthOf(world, agent);
    // A cooldown that is over must not begin again when the clock is set back.
    if (health.until === null) return byMs < 0 ? healthChanged(agent, health, null) : [];
    if (byMs > 0 && health.cause === 'quota') return [];
    return healthChanged(agent, { ...health, until: movedTime(health.until, byMs) }, null);
  });
}
