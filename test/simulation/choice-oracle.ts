// Holds each call to the rules on who works.
import assert from 'node:assert/strict';
import { isWriterRole } from '@countersign/shared';

const PLANNERS = ['spec', 'plan', 'plan_fix'];
const PER_CALL_LIMITS = ['turnsPerCall', 'usdPerCall', 'timePerCall'];
const FRESH_STARTS = 2;

const isReady = (shared, name) => {
  const health = shared.agent.get(name);
  return !health || health.status === 'ready' || (health.until !== null && Date.parse(health.until) <= Date.now());
};

function hasReviewers({ review }, { agents, tiers }, writer) {
  const pool = review.reviewers.length > 0 ? review.reviewers : [...tiers.standard, ...tiers.complex, writer];
  const apart = {
    none: () => true,
    agent: (name) => name !== writer,
    family: (name) => agents[name].family !== agents[writer]?.family,
  }[review.independence];
  return review.policy === 'off' || new Set(pool.filter((name) => name in agents && apart(name))).size >= review.quorum;
}

/** For a call that has just been opened. */
export function checkChoice(run, step, machine, shared) {
  const { role, agent } = step.order;
  const earlier = run.steps.slice(0, run.steps.indexOf(step)).filter(({ order }) => order.kind === 'agent');
  const tries = earlier.filter(({ series, order }) => series === step.series && order.role === role);
  if (role === 'review') checkReviewer(run, agent, machine);
  else if (isWriterRole(role) || PLANNERS.includes(role)) checkWriter(run, step, machine, shared, tries);
  else checkAdjudicator(run, agent, machine, earlier);
  checkLimits(step, tries);
}

function checkReviewer({ settings }, agent, { tiers }) {
  const { reviewers, independence } = settings.review;
  if (reviewers.length > 0) assert.ok(reviewers.includes(agent), 'an agent that the run does not name reviews');
  else if (independence !== 'none')
    assert.ok([...tiers.standard, ...tiers.complex].includes(agent), 'an agent of no tier reviews');
}

function checkWriter(run, { order }, machine, shared, tries) {
  const { writers, review } = run.settings;
  const { standard, complex } = machine.tiers;
  const pool = writers.length > 0 ? writers : [...standard, ...complex];
  assert.ok(pool.includes(order.agent), 'an agent that the run does not name writes');
  const namesAgents = writers.length + review.reviewers.length > 0;
  const usable = pool.filter((name) => !namesAgents || hasReviewers(run.settings, machine, name));
  assert.ok(usable.length === 0 || usable.includes(order.agent), 'an agent writes what nobody could review');

  if (tries.length > 0 || order.role === 'write_tests') return;
  const free = usable.filter((name) => name in machine.agents && isReady(shared, name));
  if (writers.length > 0) {
    const due = run.work.escalatedTo ?? free[0];
    if (free.includes(due)) assert.equal(order.agent, due, 'a writer is called out of turn');
    return;
  }
  const task = run.plan.versions.at(-1)?.tasks.find(({ id }) => id === order.task);
  const isStandard = order.role === 'implement' && run.work.tier === 'standard' && task?.complexity !== 'high';
  if (isStandard && free.some((name) => standard.includes(name)))
    assert.ok(standard.includes(order.agent), 'the complex tier implements a standard task');
}

function checkAdjudicator({ settings }, agent, { adjudicators, tiers }, earlier) {
  const { reviewers } = settings.review;
  const pool = adjudicators ?? (reviewers.length > 0 ? reviewers : tiers.complex);
  const isParty = earlier.some(({ order }) => order.agent === agent);
  assert.ok(pool.includes(agent) || isParty, 'an agent that nobody named adjudicates');
}

function checkLimits({ order }, tries) {
  const isSameCall = (other) =>
    ['lens', 'task', 'part', 'round', 'seat'].every((key) => other[key] === order[key]) &&
    (isWriterRole(order.role) || other.subject === order.subject);
  const ended = tries.filter(
    ({ order: other, result }) => isSameCall(other) && PER_CALL_LIMITS.includes(result?.limit),
  );
  assert.ok(
    ended.length <= (isWriterRole(order.role) ? FRESH_STARTS : 0),
    'calls that reach their limit go on for ever',
  );
}

export function checkEscalations({ settings: { writers } }, events) {
  for (const { type, toAgent } of events)
    if (type === 'escalation' && writers.length > 0)
      assert.ok(writers.includes(toAgent), 'a run escalates to an agent that it does not name');
}
