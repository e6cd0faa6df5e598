import type { Agent } from '@countersign/shared';
import type { RunRecord } from '../../model/run.ts';
import { isAgentStep, isOpen } from '../../model/steps.ts';
import type { World } from '../../model/world.ts';
import { healthOf, isReady } from './health.ts';

export type Choice =
  | { is: 'agent'; agent: Agent }
  /** The best candidates are at their own `concurrency`. */
  | { is: 'busy'; agent: string }
  | { is: 'cooling_down'; agent: string; until: string }
  | { is: 'nobody' };

function hasRoom(run: RunRecord, world: World, { name, concurrency }: Agent): boolean {
  const here = run.steps.filter((step) => isOpen(step) && isAgentStep(step) && step.order.agent === name).length;
  return concurrency === undefined || here + (world.busy[name] ?? 0) < concurrency;
}

/**
 * The first candidate that can run. A busy one gives way to its own tier only, and to nobody if the run has `named` it:
 * being busy is no reason for another kind of model to do the work.
 */
export function chooseAgent(run: RunRecord, world: World, candidates: string[], named: string[]): Choice {
  const ready = candidates.flatMap((name) => (isReady(world, name) ? (world.roster.agents[name] ?? []) : []));
  const [best] = ready;
  if (best) {
    const peers = Object.values(world.roster.tiers)
      .filter((tier) => tier.includes(best.name) && !named.includes(best.name))
      .flat();
    const agent = ready.find((each) => (each === best || peers.includes(each.name)) && hasRoom(run, world, each));
    return agent ? { is: 'agent', agent } : { is: 'busy', agent: best.name };
  }
  const [soonest] = candidates
    .flatMap((agent) => {
      const { until } = healthOf(world, agent);
      return until ? [{ agent, until }] : [];
    })
    .sort((a, b) => Date.parse(a.until) - Date.parse(b.until));
  return soonest ? { is: 'cooling_down', ...soonest } : { is: 'nobody' };
}
