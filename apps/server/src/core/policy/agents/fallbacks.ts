import type { Exit } from '@countersign/shared';
import type { Recorder } from '../../decision/flow.ts';
import { type AgentStep, type Call, exitOf } from '../../model/steps.ts';
import { taskLabel } from '../plans/plan-parts.ts';
import { healthOf } from './health.ts';

export interface Selection {
  call: Call;
  /** Who may be called, best first, whether or not they can run now. */
  candidates: string[];
  /** How many agents are asked this side by side. */
  seats: number;
  chosen: string;
  lastTry: AgentStep | undefined;
}

interface Absence {
  agent: string;
  reason: Exit;
}

/** The agents that are out, and but for whom the chosen one would not have been asked. */
function passedOver({ world }: Recorder, { candidates, seats, chosen }: Selection): Absence[] {
  const better = candidates.slice(0, Math.max(0, candidates.indexOf(chosen)));
  if (better.length < seats) return [];
  return better.flatMap((agent) => {
    const { status, cause } = healthOf(world, agent);
    return status === 'ready' || cause === null ? [] : { agent, reason: cause };
  });
}

/**
 * Records that a try goes to a stand-in, and gives the agent that it stands in for. A try that failed is always
 * recorded; an agent that was out already is, once for each role and stand-in.
 */
export function noteFallback(c: Recorder, selection: Selection): string | null {
  const { call, chosen, lastTry } = selection;
  if (lastTry?.order.agent === chosen) return lastTry.order.fallbackFrom;
  const { role, lens, round } = call;
  const record = ({ agent, reason }: Absence): void =>
    c.emit({ type: 'fallback', role, lens, round, task: taskLabel(call), from: agent, to: chosen, reason });

  const exit = lastTry && exitOf(lastTry);
  const failed = lastTry && exit && exit !== 'completed' ? { agent: lastTry.order.agent, reason: exit } : null;
  const absent = passedOver(c, selection);
  if (failed) record(failed);
  for (const each of absent) {
    if (!c.run.flow.fallbacks.some((known) => known.role === role && known.from === each.agent && known.to === chosen))
      record(each);
  }
  return (failed ?? absent[0])?.agent ?? null;
}
