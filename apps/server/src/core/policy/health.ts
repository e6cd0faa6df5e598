import type { Agent, Exit } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { AgentResult } from '../model/results.ts';
import type { AgentStep } from '../model/steps.ts';
import { evolveShared, type Health, type SharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';

const MINUTE = 60_000;
const LONGEST_COOLDOWN = 15 * MINUTE;
const HEALTHY: Health = { status: 'ready', until: null, cause: null, message: null, backoffMs: null };
const NEEDS_OPERATOR: Exit[] = ['auth', 'billing', 'unknown_model', 'not_installed'];
const COVERS_ACCOUNT: Exit[] = ['quota', 'auth', 'billing'];

type HealthWorld = Pick<World, 'shared' | 'now' | 'roster'>;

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
export function noteHealth(c: Recorder, { order: { agent }, startedAt }: AgentStep, result: AgentResult): void {
  const { status, cause, backoffMs } = healthOf(c.world, agent);
  if (result.exit === 'completed' && status === 'ready' && (backoffMs !== null || cause !== null))
    c.emitShared(agentRestored(agent, null));
  for (const event of outagesAfter(c.world, agent, startedAt, result)) c.emitShared(event);
}

/**
 * A test that passes puts its agent back to work, and one that meets an outage counts as a run's call would. Any other
 * failure is shown and takes no agent out of use. Nor does one in a fleet, whose workers have their own CLIs and logins.
 */
export function healthAfterTest(
  world: HealthWorld,
  agent: string,
  startedAt: string,
  result: AgentResult,
  { onEveryMachine }: { onEveryMachine: boolean },
): SharedEvent[] {
  const current = healthOf(world, agent);
  if (result.exit === 'completed') return current.cause === null ? [] : [agentRestored(agent, null)];
  if (onEveryMachine && isOutage(result.exit)) {
    // An outage of another kind takes the place of the one that is known.
    const shared =
      current.cause === result.exit ? world.shared : evolveShared(world.shared, agentRestored(agent, null));
    return outagesAfter({ ...world, shared }, agent, startedAt, result);
  }
  const failed = { ...current, cause: result.exit, message: wordsOf(result) };
  return current.status === 'ready' ? [healthChanged(agent, failed, null)] : [];
}

const isOutage = (exit: Exit): boolean => exit === 'quota' || NEEDS_OPERATOR.includes(exit);

function outagesAfter(world: HealthWorld, name: string, startedAt: string, result: AgentResult): SharedEvent[] {
  const { exit } = result;
  const agent = world.roster.agents[name];
  if (!agent || !isOutage(exit)) return [];

  const stated = result.resetAt === null ? Number.NaN : Date.parse(result.resetAt);
  // A reset from before the call began cannot be true. One that has passed since then means that the quota is back.
  const reset = stated > Date.parse(startedAt) ? Math.max(stated, world.now + 1000) : world.now + LONGEST_COOLDOWN;
  const until = exit === 'quota' ? isoTime(reset) : null;
  const health: Health = {
    status: until ? 'cooling_down' : 'unavailable',
    until,
    cause: exit,
    message: wordsOf(result),
    backoffMs: null,
  };
  return Object.values(world.roster.agents)
    .filter((other) => sharesFailure(agent, other, result) && !isOutAsLong(healthOf(world, other.name), health))
    .map((other) => healthChanged(other.name, health, null));
}

/** After the retries for a provider's own trouble: a minute, doubling each time. */
export function coolDown(c: Recorder, agent: string, result: AgentResult): void {
  const current = healthOf(c.world, agent);
  if (current.status !== 'ready') return;
  const backoffMs = current.backoffMs === null ? MINUTE : Math.min(LONGEST_COOLDOWN, current.backoffMs * 2);
  const until = isoTime(c.world.now + backoffMs);
  const health: Health = { status: 'cooling_down', until, cause: 'transient', message: wordsOf(result), backoffMs };
  c.emitShared(healthChanged(agent, health, null));
}

const wordsOf = ({ failure }: AgentResult): string | null => (failure ? clip(failure.message, 500) : null);

function sharesFailure(failed: Agent, other: Agent, { exit, modelOnly }: AgentResult): boolean {
  if (other.name === failed.name) return true;
  return (
    COVERS_ACCOUNT.includes(exit) && other.account === failed.account && (!modelOnly || other.model === failed.model)
  );
}

/** Nothing is recorded of an agent that is already out for at least as long, so that each outage alerts once. */
function isOutAsLong(current: Health, { until }: Health): boolean {
  if (current.status === 'unavailable') return true;
  return current.until !== null && until !== null && Date.parse(until) - Date.parse(current.until) < MINUTE;
}
