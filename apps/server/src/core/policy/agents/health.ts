import type { Agent, Exit } from '@countersign/shared';
import { COVERS_ACCOUNT, clip } from '@countersign/shared/wording';
import type { Recorder } from '../../decision/flow.ts';
import { Refusal } from '../../model/refusal.ts';
import type { AgentResult } from '../../model/results.ts';
import type { AgentStep } from '../../model/steps.ts';
import { evolveShared, type Health, type SharedEvent } from '../../model/streams.ts';
import { isoTime, type World } from '../../model/world.ts';

const MINUTE = 60_000;
const LONGEST_COOLDOWN = 15 * MINUTE;
const HEALTHY: Health = { status: 'ready', until: null, cause: null, message: null, backoffMs: null };
const NEEDS_OPERATOR: Exit[] = ['auth', 'billing', 'unknown_model', 'not_installed'];

export type HealthWorld = Pick<World, 'shared' | 'now' | 'roster'>;

/** An agent's health now: a cooldown that has passed counts as ready. */
export function healthOf({ shared, now }: Pick<World, 'shared' | 'now'>, agent: string): Health {
  const stored = shared.agent.get(agent);
  if (!stored) return HEALTHY;
  const over = stored.status === 'cooling_down' && stored.until !== null && Date.parse(stored.until) <= now;
  return over ? { ...HEALTHY, backoffMs: stored.backoffMs } : stored;
}

export const isReady = (world: World, agent: string): boolean => healthOf(world, agent).status === 'ready';

type AccountFields = Pick<SharedEvent<'agent'>['event'], 'account' | 'follows'>;

export const healthChanged = (
  agent: string,
  health: Health,
  by: string | null,
  more: AccountFields = {},
): SharedEvent => ({
  stream: 'agent',
  key: agent,
  event: { type: 'agent_status', agent, ...health, by, ...more },
});

/** The first event tells of all these agents of one account, and the others follow it, so that people are told once. */
function changedTogether([first, ...others]: Agent[], health: Health, by: string | null): SharedEvent[] {
  if (!first) return [];
  const account = { name: first.account, agents: [first, ...others].map(({ name }) => name) };
  return [
    healthChanged(first.name, health, by, others.length > 0 ? { account } : {}),
    ...others.map(({ name }) => healthChanged(name, health, by, { follows: first.name })),
  ];
}

const othersOfAccount = ({ roster }: HealthWorld, { name, account }: Agent): Agent[] =>
  Object.values(roster.agents).filter((other) => other.account === account && other.name !== name);

export const agentRestored = (agent: string, by: string | null): SharedEvent => healthChanged(agent, HEALTHY, by);

/** The agent of this name. For an account's name, one of its agents that is out, if any is. */
export function agentToReset(world: HealthWorld, name: string): Agent {
  const agents = Object.values(world.roster.agents);
  const ofAccount = agents.filter(({ account }) => account === name);
  const agent =
    agents.find((each) => each.name === name) ??
    ofAccount.find((each) => healthOf(world, each.name).status !== 'ready') ??
    ofAccount[0];
  if (agent) return agent;
  const names = agents.map((each) => each.name).join(', ') || 'none';
  throw new Refusal('not_found', `There is no agent or account "${name}". The agents are: ${names}.`);
}

/** Brings back the agent's whole account, except an agent that lacks its own model or program. */
export function healthAfterReset(world: HealthWorld, agent: Agent, by: string): SharedEvent[] {
  const others = othersOfAccount(world, agent).filter(({ name }) => {
    const { status, cause } = healthOf(world, name);
    if (status === 'ready' || cause === 'unknown_model') return false;
    return cause !== 'not_installed' || healthOf(world, agent.name).cause === cause;
  });
  return changedTogether([agent, ...others], HEALTHY, by);
}

/** A call that works disproves the failure that took its agent out, and so frees those that went out with it. */
function healthAfterPass(world: HealthWorld, name: string): SharedEvent[] {
  const [agent, { cause, message }] = [world.roster.agents[name], healthOf(world, name)];
  if (!agent || cause === null) return [];
  const others = othersOfAccount(world, agent).filter((other) => {
    const health = healthOf(world, other.name);
    return COVERS_ACCOUNT.includes(cause) && health.cause === cause && health.message === message;
  });
  return changedTogether([agent, ...others], HEALTHY, null);
}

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
  if (result.exit === 'completed') return healthAfterPass(world, agent);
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
  const others = othersOfAccount(world, agent);
  const affected = [agent, ...others.filter((other) => sharesFailure(agent, other, result))].filter(
    (each) => !isOutAsLong(healthOf(world, each.name), health),
  );
  // Agents may also meet their account's failure one by one, as when the message names a model or their CLI is gone.
  const told = others.find((other) => {
    const { status, cause } = healthOf(world, other.name);
    return status === 'unavailable' && cause === exit && exit !== 'unknown_model';
  });
  return told
    ? affected.map((each) => healthChanged(each.name, health, null, { follows: told.name }))
    : changedTogether(affected, health, null);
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
  return COVERS_ACCOUNT.includes(exit) && (!modelOnly || other.model === failed.model);
}

/** Nothing is recorded of an agent that is already out for at least as long, so that each outage alerts once. */
function isOutAsLong(current: Health, { until }: Health): boolean {
  if (current.status === 'unavailable') return true;
  return current.until !== null && until !== null && Date.parse(until) - Date.parse(current.until) < MINUTE;
}
