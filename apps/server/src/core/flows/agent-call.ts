import { type Agent, isWriterRole, settingAt } from '@countersign/shared';
import { ask, done, type FlowContext, type FlowMove, flow, hold, question, step, to } from '../decision/flow.ts';
import { DUTIES } from '../duties/index.ts';
import type { HoldReason } from '../model/position.ts';
import { type AgentOrder, type AgentStep, byPresentClock, type Call, exitOf, isOpen } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { overBatchLimit, overDailyLimit, whyNoStepMayStart } from '../policy/admission.ts';
import { chooseAgent } from '../policy/agents/choice.ts';
import { noteFallback } from '../policy/agents/fallbacks.ts';
import { healthOf } from '../policy/agents/health.ts';
import { noteRemovedAgents } from '../policy/agents/named-agents.ts';
import { chooseConversation, tierOf } from '../policy/agents/writers.ts';
import { isNewRework } from '../policy/assignments.ts';
import { limitsOf, outOfBudget, perCallQuestion, tooLittleForRework, usageOf } from '../policy/budget.ts';
import { taskLabel } from '../policy/plans/plan-parts.ts';
import {
  backoffAfter,
  describeFailure,
  gaveUnusableAnswers,
  hasNoTriesLeft,
  isAnswered,
  mayGoOnAfterLimit,
  perCallLimitOf,
  triesOf,
  triesOfAllSeats,
} from '../policy/tries.ts';
import { haltAfterFailedLaunch } from './operation.ts';

export interface CallRequest extends Call {
  /** In place of the role's own candidates. */
  among?: string[];
  /** How many of the candidates are asked this side by side. */
  seats?: number;
  /** Agents that have already given their verdict. */
  except?: string[];
  /** Give up, instead of asking an operator, when no agent can run. */
  optional?: boolean;
}

export type CallEnd =
  { is: 'answered' } | { is: 'failed'; agent: string | null; why: string } | { is: 'unavailable'; why: string };

type Stages = { try: AgentStep };
type C = FlowContext<CallRequest>;
type Next = FlowMove<Stages, CallEnd>;

/** Gets one answer from one agent, in any role: try, then repair, back off, fall back or wait. */
export const agentCall = flow<CallRequest, Stages, CallEnd>('call', { start: next, after: { try: next } });

function next(c: C): Next {
  const tries = triesOf(c.run, c.input);
  const last = tries.at(-1);
  if (last && isAnswered(last)) return done({ is: 'answered' });
  c.enter(DUTIES[c.input.role].stage);
  return (last && endAfter(c, tries, last)) ?? tryAnAgent(c, tries, last);
}

/** How the call ends or pauses, if its last try shows that another would be of no use now. */
function endAfter(c: C, tries: AgentStep[], last: AgentStep): Next | null {
  const { result, order } = last;
  if (result?.kind === 'aborted' && result.exit === 'crashed')
    return haltAfterFailedLaunch(c, tries, 'internal_error', result.message);
  // An approval has met a rejection that stands. More reviewers could only be paid to approve as well.
  if (last.defect?.rejects && last.defect.final) return done(failed(last));
  const limit = perCallLimitOf(last);
  if (!limit || mayGoOnAfterLimit(tries, last)) return null;
  const { maxTurns } = DUTIES[order.role];
  const isDutysLimit = limit === 'turnsPerCall' && maxTurns && maxTurns <= (limitsOf(c.run).turnsPerCall ?? Infinity);
  return isDutysLimit
    ? done({ is: 'failed', agent: order.agent, why: `It gave no answer in ${maxTurns} turns.` })
    : ask(perCallQuestion(c.run, limit, last));
}

function tryAnAgent(c: C, tries: AgentStep[], last: AgentStep | undefined): Next {
  const { fit, someoneFailed } = candidates(c, last);
  if (fit.length === 0) return done(failed(last));

  const noMoney = waitForOtherSeats(c, last) ?? overBudget(c) ?? overBatchLimit(c) ?? overDailyLimit(c);
  if (noMoney) return hold(noMoney);
  const { namedBy } = DUTIES[c.input.role];
  if (namedBy) noteRemovedAgents(c, namedBy);
  const choice = chooseAgent(c.run, c.world, fit, namedBy ? settingAt(c.run.settings, namedBy) : []);
  if (choice.is === 'cooling_down') return awaitReset(c, choice.agent, choice.until);
  if (choice.is === 'nobody') return someoneFailed ? done(failed(last)) : nobodyCanRun(c, fit);
  if (choice.is === 'busy')
    return hold({ state: 'queued', detail: `Waiting for ${choice.agent} to finish another call.` });
  const pause = whyNoStepMayStart(c) ?? backingOff(c, tries, choice.agent);
  return pause ? hold(pause) : to('try', step(orderFor(c, choice.agent, tries)));
}

/**
 * Who is still worth asking, the agent of the last try first. Seats never share an agent, and an agent that has failed
 * in one seat is not tried in another.
 */
function candidates(c: C, last: AgentStep | undefined): { fit: string[]; someoneFailed: boolean } {
  const duty = DUTIES[c.input.role];
  const maxUnusable = duty.maxUnusableAnswers(c.run);
  const tries = triesOfAllSeats(c.run, c.input);
  if (last && !duty.asksNextCandidate && gaveUnusableAnswers(tries, last.order.agent, maxUnusable))
    return { fit: [], someoneFailed: true };
  const inOtherSeats = tries.filter((each) => isOpen(each) || isAnswered(each)).map(({ order }) => order.agent);
  const free = (c.input.among ?? duty.candidates(c)).filter(
    (name) => !inOtherSeats.includes(name) && !c.input.except?.includes(name),
  );
  const fit = free.filter((name) => !hasNoTriesLeft(tries, name, maxUnusable));
  const current = fit.filter((name) => name === last?.order.agent);
  return { fit: [...new Set([...current, ...fit])], someoneFailed: fit.length < free.length };
}

/** The seats of a panel share the run's budget. If that cut this call off, what is left is known only once all have ended. */
function waitForOtherSeats(c: C, last: AgentStep | undefined): HoldReason | null {
  const cutOff = last !== undefined && exitOf(last) === 'budget' && perCallLimitOf(last) === null;
  return cutOff && c.run.steps.some(isOpen)
    ? { state: 'queued', detail: "Waiting for the panel's other calls to end." }
    : null;
}

function overBudget(c: C): HoldReason | null {
  const newRework = isNewRework(c.run);
  const over = outOfBudget(c.run) ?? (newRework ? tooLittleForRework(c.run) : null);
  const announced = c.held?.state === 'needs_operator' && c.held.detail === over?.detail;
  if (newRework && !announced && (over?.budgetHit === 'usd' || over?.budgetHit === 'tokens')) {
    const { usd: usedUsd, assumedUsd } = usageOf(c.run);
    c.emit({ type: 'cost_check', usedUsd, assumedUsd, limitUsd: limitsOf(c.run).usd });
  }
  return over;
}

function backingOff(c: C, tries: AgentStep[], agent: Agent): HoldReason | null {
  const last = tries.at(-1);
  if (!last?.endedAt || last.order.agent !== agent.name || exitOf(last) !== 'transient') return null;
  const until = byPresentClock(last) + (backoffAfter(tries, last) ?? 0);
  if (until <= c.world.now) return null;
  return {
    state: 'running',
    detail: `The provider of ${agent.name} had trouble; trying again in a moment.`,
    until: isoTime(until),
  };
}

function noteNobodyLeft(c: C, resumeAt: string | null): void {
  const { role, lens, round } = c.input;
  c.emit({ type: 'fallback_unavailable', role, lens, round, task: taskLabel(c.input), resumeAt });
}

function awaitReset(c: C, agent: string, until: string): Next {
  const announced = c.held?.state === 'waiting' && c.held.until === until;
  if (!announced) noteNobodyLeft(c, until);
  const detail = `No agent can take this step now. The run goes on by itself when ${agent} is back.`;
  return hold({ state: 'waiting', reason: 'provider_reset', detail, until });
}

function nobodyCanRun(c: C, fit: string[]): Next {
  const announced = c.held?.state === 'needs_operator' && c.held.reason === 'providers_unavailable';
  if (!announced) noteNobodyLeft(c, null);
  const why = fit
    .map((name) => `${name}: ${healthOf(c.world, name).message ?? healthOf(c.world, name).cause ?? 'not configured'}`)
    .join('\n');
  if (c.input.optional) return done({ is: 'unavailable', why });
  const cure = fit.some((name) => Object.hasOwn(c.world.roster.agents, name))
    ? 'Mend the login, billing or installation, then resume.'
    : 'The settings no longer have such an agent. Add it to config.yaml again, or reconfigure the run with other writers.';
  return hold(question('providers_unavailable', `No agent can run (${fit.join(', ')}). ${cure}`, why));
}

function failed(last: AgentStep | undefined): CallEnd {
  return {
    is: 'failed',
    agent: last?.order.agent ?? null,
    why: last ? describeFailure(last) : 'No agent is left to ask.',
  };
}

function orderFor(c: C, agent: Agent, tries: AgentStep[]): AgentOrder {
  const { role, lens, task, part, round, seat, subject } = c.input;
  const last = tries.at(-1);
  const writes = isWriterRole(role);
  const conversation = writes ? chooseConversation(c.run, agent) : null;
  const fallbackFrom = noteFallback(c, {
    call: c.input,
    candidates: c.input.among ?? DUTIES[role].candidates(c),
    seats: c.input.seats ?? 1,
    chosen: agent.name,
    lastTry: last,
  });
  return {
    kind: 'agent',
    role,
    lens,
    task,
    part,
    round,
    seat,
    subject: writes ? c.run.head : subject,
    agent: agent.name,
    engine: agent.engine,
    model: agent.model ?? null,
    family: agent.family,
    tier: tierOf(c.world.roster, agent.name, DUTIES[role].tier(c.run)),
    resume: conversation?.resume ?? null,
    conversationReason: conversation?.reason ?? null,
    escalated: writes && c.run.work.assignment?.escalated === true,
    fallbackFrom,
    repair: tries.findLast((each) => each.order.agent === agent.name && each.defect)?.defect?.problem ?? null,
  };
}
