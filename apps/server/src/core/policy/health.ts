import type { Agent, Exit } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { AgentResult } from '../model/results.ts';
import type { AgentStep } from '../model/steps.ts';
import type { Health, SharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';

const MINUTE = 60_000;
const LONGEST_COOLDOWN = 15 * MINUTE;
const HEALTHY: Health = { status: 'ready', until: null, cause: null, message: null, backoffMs: null };
const NEEDS_OPERATOR: Exit[] = ['auth', 'billing', 'unknown_model', 'not_installed'];
const COVERS_ACCOUNT: Exit[] = ['quota', 'auth', 'billing'];

/** An agent's health now: a cooldown that has passed counts as ready. */
export function healthOf({ shared, now }: Pick<World, 'shared' | 'now'>, agent: string): Health {
  const stored = shared.agent.get(agent);
  if (!stored) return HEALTHY;
  const over = stored.status === 'cooling_down' && stored.until !== null && Date.parse(stored.until) <= now;
  return over ? { ...HEALTHY, backoffMs: stored.backoffMs } : stored;
}

export const isReady = (world: World, agent: string): boolean => healthOf(world, agent).status === 'ready';

const healthChanged = (agent: string, health: Health, by: string | null): SharedEvent => ({
  stream: 'agent',
  key: agent,
  event: { type: 'agent_status', agent, ...health, by },
});

export const agentRestored = (agent: string, by: string | null): SharedEvent => healthChanged(agent, HEALTHY, by);

export function restoreUnavailableAgents(c: Recorder, by: string): void {
  for (const agent of Object.keys(c.world.roster.agents)) {
    if (healthOf(c.world, agent).status === 'unavailable') c.emitShared(agentRestored(agent, by));
  }
}

/** What one call's end says about its agent and that agent's account. */
export function noteHealth(c: Recorder, { order: { agent: name }, startedAt }: AgentStep, result: AgentResult): void {
  const { exit } = result;
  const current = healthOf(c.world, name);
  if (exit === 'completed' && current.status === 'ready' && current.backoffMs !== null)
    c.emitShared(agentRestored(name, null));
  const agent = c.world.roster.agents[name];
  if (!agent || (exit !== 'quota' && !NEEDS_OPERATOR.includes(exit))) return;

  const stated = result.resetAt === null ? Number.NaN : Date.parse(result.resetAt);
  // A reset from before the call began cannot be true. One that has passed since then means that the quota is back.
  const reset = stated > Date.parse(startedAt) ? Math.max(stated, c.world.now + 1000) : c.world.now + LONGEST_COOLDOWN;
  const until = exit === 'quota' ? isoTime(reset) : null;
  const health: Health = {
    status: until ? 'cooling_down' : 'unavailable',
    until,
    cause: exit,
    message: wordsOf(result),
    backoffMs: null,
  };
  for (const other of Object.values(c.world.roster.agents)) {
    if (sharesFailure(agent, other, result)) takeOutOfUse(c, other.name, health);
  }
}

/** After the retries for a provider's own trouble: a minute, doubling each time. */
export function coolDown(c: Recorder, agent: string, result: AgentResult): void {
  const current = healthOf(c.world, agent);
  if (current.status !== 'ready') return;
  const backoffMs = current.backoffMs === null ? MINUTE : Math.min(LONGEST_COOLDOWN, current.backoffMs * 2);
  takeOutOfUse(c, agent, {
    status: 'cooling_down',
    until: isoTime(c.world.now + backoffMs),
    cause: 'transient',
    message: wordsOf(result),
    backoffMs,
  });
}

const wordsOf = ({ failure }: AgentResult): string | null => (failure ? clip(failure.message, 500) : null);

function sharesFailure(failed: Agent, other: Agent, { exit, modelOnly }: AgentResult): boolean {
  if (other.name === failed.name) return true;
  return (
    COVERS_ACCOUNT.includes(exit) && other.account === failed.account && (!modelOnly || other.model === failed.model)
  );
}

/** Records nothing when the agent is already out for at least as long, so that each outage alerts once. */
function takeOutOfUse(c: Recorder, agent: string, health: Health): void {
  const current = healthOf(c.world, agent);
  if (current.status === 'unavailable') return;
  if (current.until !== null && health.until !== null && Date.parse(health.until) - Date.parse(current.until) < MINUTE)
    return;
  c.emitShared(healthChanged(agent, health, null));
}
