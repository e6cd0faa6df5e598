import { type Exit, isPerCallKey, isWriterRole, type PerCallKey } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import {
  type AgentStep,
  agentResult,
  type Call,
  committedBy,
  exitOf,
  isAgentStep,
  type Step,
  wasStoppedByMachine,
} from '../model/steps.ts';

const TRIES_PER_AGENT = 3;
const FRESH_STARTS_AT_A_LIMIT = 2;
const BACKOFF_MS = [2000, 4000];
const AGENT_FAULTS: Exit[] = ['crashed', 'lost', 'idle', 'empty_reply'];

const by = (tries: AgentStep[], agent: string): AgentStep[] => tries.filter(({ order }) => order.agent === agent);

export const stepsInSeries = (run: RunRecord, series = run.flow.series): Step[] =>
  run.steps.filter((step) => step.series === series && !wasStoppedByMachine(step));

/** A writer's subject is the head, which its own tries move. */
const asksTheSame = (a: Call, b: Call): boolean =>
  (['role', 'lens', 'task', 'part', 'round'] as const).every((key) => a[key] === b[key]) &&
  (isWriterRole(a.role) || a.subject === b.subject);

/** The tries of this call, and of those that ask the same thing from other seats. */
export const triesOfAllSeats = (run: RunRecord, call: Call, series?: number): AgentStep[] =>
  stepsInSeries(run, series)
    .filter(isAgentStep)
    .filter(({ order }) => asksTheSame(order, call));

export const triesOf = (run: RunRecord, call: Call, series?: number): AgentStep[] =>
  triesOfAllSeats(run, call, series).filter(({ order }) => order.seat === call.seat);

/** The try, of any series, in which this seat's reviewer asked for changes without naming any. */
export const unexplainedRejection = (run: RunRecord, call: Call): AgentStep | undefined =>
  run.steps
    .filter(isAgentStep)
    .find(({ order, defect }) => defect?.rejects && order.seat === call.seat && asksTheSame(order, call));

export const isAnswered = (step: AgentStep): boolean => exitOf(step) === 'completed' && step.defect === null;

/** The machine's trouble, such as a full disk, which is no agent's fault. */
export const couldNotStart = ({ result }: Step): boolean => result?.kind === 'aborted' && result.exit === 'crashed';

export function describeFailure(step: AgentStep): string {
  const problem = step.defect?.problem ?? agentResult(step)?.failure?.message ?? `The call ended as ${exitOf(step)}.`;
  return `${step.order.agent}: ${clip(oneLine(problem), 500)}`;
}

/** A failure that counts against the agent's tries, unlike an outage or a stop. */
export function isAgentFault(step: AgentStep): boolean {
  const exit = exitOf(step);
  if (exit === null || couldNotStart(step) || agentResult(step)?.resumeFailed) return false;
  // A full context is no fault in a writer that is getting somewhere.
  return AGENT_FAULTS.includes(exit) || (exit === 'context_overflow' && committedBy(step) === null);
}

export function gaveUnusableAnswers(tries: AgentStep[], agent: string, maxUnusable: number): boolean {
  const defects = by(tries, agent).flatMap((step) => step.defect ?? []);
  return defects.length >= maxUnusable || defects.some((defect) => defect.final);
}

export function hasNoTriesLeft(tries: AgentStep[], agent: string, maxUnusable: number): boolean {
  return (
    by(tries, agent).filter(isAgentFault).length >= TRIES_PER_AGENT || gaveUnusableAnswers(tries, agent, maxUnusable)
  );
}

/** The pause before trying again after a provider's own trouble; null once the retries are used up. */
export function backoffAfter(tries: AgentStep[], last: AgentStep): number | null {
  const failures = by(tries, last.order.agent).filter((step) => exitOf(step) === 'transient').length;
  return BACKOFF_MS[(failures - 1) % (BACKOFF_MS.length + 1)] ?? null;
}

export function perCallLimitOf(step: AgentStep): PerCallKey | null {
  const limit = agentResult(step)?.limit;
  return exitOf(step) === 'budget' && isPerCallKey(limit) ? limit : null;
}

export function mayGoOnAfterLimit(tries: AgentStep[], last: AgentStep): boolean {
  return committedBy(last) !== null && tries.filter(perCallLimitOf).length <= FRESH_STARTS_AT_A_LIMIT;
}
