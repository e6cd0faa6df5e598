import { type Agent, isWriterRole } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import { DUTIES } from '../duties/index.ts';
import { ask, type Context, done, flow, hold, type Move, question, step, to } from '../engine/flow.ts';
import type { Standstill } from '../model/position.ts';
import type { AgentResult } from '../model/results.ts';
import {
  type AgentOrder,
  type AgentStep,
  agentResult,
  type Call,
  type Defect,
  exitOf,
  isAgentStep,
  isJudging,
  isOpen,
} from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { overDailyLimit, withheld } from '../policy/admission.ts';
import {
  ADJUDICATION_TURNS,
  limitsOf,
  outOfBudget,
  perCallQuestion,
  tooLittleForRework,
  usageOf,
} from '../policy/budget.ts';
import { chooseAgent } from '../policy/choice.ts';
import { coolDown, healthOf } from '../policy/health.ts';
import {
  backoffAfter,
  gaveUnusableAnswers,
  isSpent,
  isStrike,
  mayGoOnAfterLimit,
  perCallLimitOf,
} from '../policy/tries.ts';
import { chooseConversation, tierOf } from '../policy/writers.ts';

export interface CallRequest extends Call {
  /** In place of the role's own candidates. */
  among?: string[];
  /** Agents that have already spoken. */
  except?: string[];
  /** The path under which the calls of one panel sit. They never share an agent, and learn from each other's failures. */
  panel?: string;
  /** Give up, instead of asking an operator, when no agent can run. */
  optional?: boolean;
}

export type CallEnd =
  { is: 'answered' } | { is: 'failed'; agent: string | null; why: string } | { is: 'unavailable'; why: string };

type Stages = { try: AgentStep };
type C = Context<CallRequest>;
type Next = Move<Stages, CallEnd>;

const triesUnder = (c: C, path: string): AgentStep[] =>
  c.run.steps.filter(isAgentStep).filter(({ id }) => id.startsWith(path));

/** One answer from one agent, in any role: try, then repair, back off, fall back or wait. */
export const agentCall = flow<CallRequest, Stages, CallEnd>('agentCall', { start: attempt, after: { try: afterTry } });

function attempt(c: C): Next {
  const duty = DUTIES[c.input.role];
  c.enter(duty.stage);
  const tries = triesUnder(c, c.path);
  const last = tries.at(-1);
  const { fit, spent } = candidates(c, last);
  if (fit.length === 0) return done(failed(last));

  const standstill = awaitingSpend(c, last) ?? overBudget(c) ?? overDailyLimit(c);
  if (standstill) return hold(standstill);
  const choice = chooseAgent(c.run, c.world, fit);
  if (choice.is === 'cooling_down') return awaitReset(c, choice.agent, choice.until);
  if (choice.is === 'nobody') return spent ? done(failed(last)) : nobodyCanRun(c, fit);
  if (choice.is === 'busy')
    return hold({ state: 'queued', detail: `Waiting for ${choice.agent} to finish another call.` });
  const pause = withheld(c) ?? backingOff(c, tries, choice.agent);
  return pause ? hold(pause) : to('try', step(orderFor(c, choice.agent, last)));
}

function afterTry(c: C, tried: AgentStep): Next {
  if (tried.result?.kind === 'aborted' && tried.result.exit === 'crashed') {
    return ask(question('internal_error', `A step could not run: ${tried.result.message} Resume once that is mended.`));
  }
  const result = agentResult(tried);
  if (result?.exit === 'completed') return afterAnswer(c, tried, result);
  const tries = triesUnder(c, c.path);
  const limit = perCallLimitOf(tried);
  if (limit && !mayGoOnAfterLimit(tries, tried)) {
    const ownLimit =
      isJudging(c.input) &&
      limit === 'turnsPerCall' &&
      (limitsOf(c.run).turnsPerCall ?? Infinity) >= ADJUDICATION_TURNS;
    if (ownLimit)
      return done({ is: 'failed', agent: tried.order.agent, why: `It gave no ruling in ${ADJUDICATION_TURNS} turns.` });
    return ask(perCallQuestion(c.run, limit, tried.order.agent));
  }
  if (result?.exit === 'transient' && backoffAfter(tries, tried) === null) coolDown(c, tried.order.agent, result);
  if (isStrike(tried) || result?.exit === 'transient') noteRetry(c, 'agent_error', describeFailure(tried));
  return attempt(c);
}

const TAMPERED: Defect = {
  problem: 'Files or commits changed during a call that may only read. They were restored; change nothing.',
  final: false,
};

function afterAnswer(c: C, tried: AgentStep, result: AgentResult): Next {
  const { hear, afterTampering = () => TAMPERED } = DUTIES[c.input.role];
  const defect = result.tampered ? afterTampering(c, tried) : hear(c, tried, result.answer);
  if (!defect) return done({ is: 'answered' });
  c.emit({ type: 'answer_refused', id: tried.id, defect });
  noteRetry(c, 'format_invalid', defect.problem);
  return attempt(c);
}

function noteRetry(c: C, category: 'agent_error' | 'format_invalid', detail: string): void {
  c.emit({ type: 'retry_noted', retry: { category, task: c.input.task, detail } });
}

/** Who is still worth asking, the agent of the last try first; `spent` says that someone has used up their tries. */
function candidates(c: C, last: AgentStep | undefined): { fit: string[]; spent: boolean } {
  const duty = DUTIES[c.input.role];
  const answers = duty.answers(c.run);
  const shared = triesUnder(c, c.input.panel ?? c.path).filter(({ order }) => order.part === c.input.part);
  if (last && !duty.secondOpinions && gaveUnusableAnswers(shared, last.order.agent, answers))
    return { fit: [], spent: true };
  const seated = shared
    .filter((each) => !each.id.startsWith(c.path) && (isOpen(each) || (exitOf(each) === 'completed' && !each.defect)))
    .map(({ order }) => order.agent);
  const free = (c.input.among ?? duty.candidates(c)).filter(
    (name) => !seated.includes(name) && !c.input.except?.includes(name),
  );
  const fit = free.filter((name) => !isSpent(shared, name, answers));
  const current = fit.filter((name) => name === last?.order.agent);
  return { fit: [...new Set([...current, ...fit])], spent: fit.length < free.length };
}

/** Calls side by side draw on one budget. When it ends one of them, what is left is known only once all have ended. */
function awaitingSpend(c: C, last: AgentStep | undefined): Standstill | null {
  const cutOff = last !== undefined && exitOf(last) === 'budget' && perCallLimitOf(last) === null;
  return cutOff && c.run.steps.some(isOpen)
    ? { state: 'queued', detail: "Waiting for the panel's other calls to end." }
    : null;
}

function overBudget(c: C): Standstill | null {
  const newRework = !c.run.assignmentBegun && (c.input.role === 'rework' || c.input.role === 'plan_fix');
  const over = outOfBudget(c.run) ?? (newRework ? tooLittleForRework(c.run) : null);
  const announced = c.held?.state === 'needs_operator' && c.held.detail === over?.detail;
  if (newRework && !announced && (over?.budgetHit === 'usd' || over?.budgetHit === 'tokens')) {
    c.emit({ type: 'cost_check', usedUsd: usageOf(c.run).usd, limitUsd: limitsOf(c.run).usd });
  }
  return over;
}

function backingOff(c: C, tries: AgentStep[], agent: Agent): Standstill | null {
  const last = tries.at(-1);
  if (!last?.endedAt || last.order.agent !== agent.name || exitOf(last) !== 'transient') return null;
  const until = Date.parse(last.endedAt) + (backoffAfter(tries, last) ?? 0);
  if (until <= c.world.now) return null;
  return {
    state: 'running',
    detail: `The provider of ${agent.name} had trouble; trying again in a moment.`,
    until: isoTime(until),
  };
}

function awaitReset(c: C, agent: string, until: string): Next {
  const announced = c.held?.state === 'waiting' && c.held.until === until;
  if (!announced) c.emit({ type: 'fallback_unavailable', role: c.input.role, resumeAt: until });
  const detail = `No agent can take this step now. The run goes on by itself when ${agent} is back.`;
  return hold({ state: 'waiting', reason: 'provider_reset', detail, until });
}

function nobodyCanRun(c: C, fit: string[]): Next {
  const announced = c.held?.state === 'needs_operator' && c.held.reason === 'providers_unavailable';
  if (!announced) c.emit({ type: 'fallback_unavailable', role: c.input.role, resumeAt: null });
  const why = fit
    .map((name) => `${name}: ${healthOf(c.world, name).message ?? healthOf(c.world, name).cause ?? 'not configured'}`)
    .join('\n');
  if (c.input.optional) return done({ is: 'unavailable', why });
  return hold(
    question(
      'providers_unavailable',
      `No agent can run (${fit.join(', ')}). Mend the login, billing or installation, then resume.`,
      why,
    ),
  );
}

function describeFailure(tried: AgentStep): string {
  const problem =
    tried.defect?.problem ?? agentResult(tried)?.failure?.message ?? `The call ended as ${exitOf(tried)}.`;
  return `${tried.order.agent}: ${clip(oneLine(problem), 500)}`;
}

function failed(last: AgentStep | undefined): CallEnd {
  return {
    is: 'failed',
    agent: last?.order.agent ?? null,
    why: last ? describeFailure(last) : 'No agent is left to ask.',
  };
}

function orderFor(c: C, agent: Agent, last: AgentStep | undefined): AgentOrder {
  const { role, lens, task, part, round, subject } = c.input;
  const writes = isWriterRole(role);
  const conversation = writes ? chooseConversation(c.run, agent) : null;
  const lastExit = last ? exitOf(last) : null;
  const fallsBack =
    last !== undefined && last.order.agent !== agent.name && lastExit !== null && lastExit !== 'completed';
  if (fallsBack) c.emit({ type: 'fallback', role, from: last.order.agent, to: agent.name, reason: lastExit });
  return {
    kind: 'agent',
    role,
    lens,
    task,
    part,
    round,
    subject: writes ? c.run.head : subject,
    agent: agent.name,
    engine: agent.engine,
    model: agent.model ?? null,
    family: agent.family,
    tier: tierOf(c.world.roster, agent.name, DUTIES[role].tier(c.run)),
    resume: conversation?.resume ?? null,
    conversationReason: conversation?.reason ?? null,
    escalated: writes && c.run.assignment?.escalated === true,
    fallbackFrom: fallsBack ? last.order.agent : null,
    repair:
      triesUnder(c, c.path).findLast((each) => each.order.agent === agent.name && each.defect)?.defect?.problem ?? null,
  };
}
