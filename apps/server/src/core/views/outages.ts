// What went wrong with the agents during a stretch of time, summed up from the events.
import type { Exit, Fallback, Outage, Roster, StoredEvent } from '@countersign/shared';
import { COVERS_ACCOUNT, shellWord } from '@countersign/shared/wording';
import { isoTime } from '../model/world.ts';

type StatusEvent = Extract<StoredEvent, { type: 'agent_status' }>;

interface Span {
  agent: string;
  cause: Exit;
  from: number;
  /** Infinity for an agent that is out until someone resets it. */
  to: number;
}

/** An outage ends at its stated time, or with the agent's next status if that comes first. */
function spansOf(events: StatusEvent[]): Span[] {
  const latest = new Map<string, Span>();
  return events.flatMap(({ agent, status, cause, until, at }) => {
    const [earlier, from] = [latest.get(agent), Date.parse(at)];
    if (earlier) earlier.to = Math.min(earlier.to, from);
    if (status === 'ready' || cause === null) return [];
    const span = { agent, cause, from, to: until === null ? Infinity : Date.parse(until) };
    latest.set(agent, span);
    return span;
  });
}

/** Those that reach into the period, one for each agent and cause. `events` are in order. */
export function outagesOf(events: StoredEvent[], period: { from: number; to: number }, now: number): Outage[] {
  const outages = new Map<string, Outage>();
  for (const { agent, cause, from, to } of spansOf(events.filter((event) => event.type === 'agent_status'))) {
    if (to <= period.from || from > period.to) continue;
    const key = `${agent} ${cause}`;
    const earlier = outages.get(key) ?? { times: 0, durationMs: 0, from: isoTime(from) };
    outages.set(key, {
      agent,
      others: [],
      cause,
      from: earlier.from,
      times: earlier.times + 1,
      durationMs: earlier.durationMs + Math.min(to, now) - from,
      lasts: to > now,
      until: to > now && to !== Infinity ? isoTime(to) : null,
      command: to === Infinity ? `countersign agents reset ${shellWord(agent)}` : null,
    });
  }
  return [...outages.values()];
}

/** Makes one of the outages that agents of one account went through together. */
export function byAccount(outages: Outage[], agents: Roster['agents']): Outage[] {
  const merged = new Map<string, Outage>();
  for (const outage of outages) {
    const { agent, cause, from, times, lasts, until } = outage;
    const owner = COVERS_ACCOUNT.includes(cause) ? { account: agents[agent]?.account } : { agent };
    const key = JSON.stringify([owner, cause, from, times, lasts, until]);
    const first = merged.get(key);
    merged.set(key, first ? { ...first, others: [...first.others, agent] } : outage);
  }
  return [...merged.values()];
}

export function fallbacksOf(events: StoredEvent[]): Fallback[] {
  const found = new Map<string, Omit<Fallback, 'runs'> & { runIds: Set<string> }>();
  for (const { from, to, reason, runId } of events.filter((event) => event.type === 'fallback')) {
    const key = JSON.stringify([from, to, reason]);
    found.set(key, { from, to, reason, runIds: (found.get(key)?.runIds ?? new Set<string>()).add(runId) });
  }
  return [...found.values()].map(({ runIds, ...fallback }) => ({ ...fallback, runs: runIds.size }));
}
