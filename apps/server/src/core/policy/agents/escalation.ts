import type { Recorder } from '../../decision/flow.ts';
import { currentPiece, isPlanning } from '../../model/pieces.ts';
import type { Round, RunRecord } from '../../model/run.ts';
import { type AgentStep, isWriterStep } from '../../model/steps.ts';
import { isReady } from './health.ts';
import { canBeReviewed } from './independence.ts';
import { lastWriter, workingTier, writerOrder } from './writers.ts';

type Successor = { agent: string; problem?: undefined } | { agent?: undefined; problem: string };

/** Null where the run has gone as far as it can. */
function ofComplexTier({ run, world }: Recorder): Successor | null {
  if (workingTier(run) === 'complex') return null;
  const { standard, complex } = world.roster.tiers;
  if (complex.every((name) => name === standard[0])) return { problem: 'the complex tier has no agent of its own' };
  const ready = complex.filter((name) => isReady(world, name));
  const agent = writerOrder(run, world.roster, 'complex').find((name) => ready.includes(name)) ?? ready[0];
  if (agent === undefined) return { problem: 'no agent of the complex tier can run now' };
  return canBeReviewed(run.settings, world.roster, agent)
    ? { agent }
    : { problem: `too few agents could review ${agent}` };
}

/** Each escalation moves on through the list, past whoever wrote last. Null once one has reached its end. */
function nextOfWriters({ run, world }: Recorder): Successor | null {
  const { settings, work } = run;
  const { writers } = settings;
  if (isPlanning(run) || work.escalatedTo === writers.at(-1)) return null;
  // Whoever wrote a task's tests has not had its turn at the code.
  const last = run.steps.filter(isWriterStep).findLast(({ order }) => order.role !== 'write_tests');
  const passed = [work.escalatedTo, last?.order.agent];
  const later = writers.slice(writers.findLastIndex((name) => passed.includes(name)) + 1);
  if (later.length === 0) return { problem: 'the run names no further writer' };
  const ready = later.filter((name) => Object.hasOwn(world.roster.agents, name) && isReady(world, name));
  if (ready.length === 0) return { problem: 'no further writer of the run can run now' };
  const agent = ready.find((name) => canBeReviewed(settings, world.roster, name));
  return agent === undefined ? { problem: `too few agents could review ${ready.join(' or ')}` } : { agent };
}

/** Moves the writing to the complex tier or the run's next writer, or records why it cannot. True if it moved. */
export function escalate(c: Recorder, reason: string, rejection?: Round): boolean {
  const { review, writers } = c.run.settings;
  const successor = review.escalate && (writers.length > 0 ? nextOfWriters(c) : ofComplexTier(c));
  if (!successor) return false;
  const { agent = null, problem } = successor;
  const change = {
    from: 'standard',
    to: 'complex',
    lens: rejection?.lens ?? null,
    round: rejection?.round ?? null,
    task: currentPiece(c.run)?.id ?? null,
    fromAgent: lastWriter(c.run)?.order.agent ?? null,
    toAgent: agent,
  } as const;
  if (problem) c.emit({ type: 'escalation_unavailable', ...change, reason: `${reason}, but ${problem}` });
  else c.emit({ type: 'escalation', ...change, reason });
  return agent !== null;
}

export const wasEscalated = ({ settings, work }: RunRecord): boolean =>
  settings.writers.length > 0 ? work.escalatedTo !== null : work.tier === 'complex' && settings.tier === 'standard';

export const writesByEscalation = (run: RunRecord, { order }: AgentStep): boolean =>
  wasEscalated(run) &&
  (run.settings.writers.length > 0 ? order.agent === run.work.escalatedTo : order.tier === 'complex');
