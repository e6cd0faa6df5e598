import { type Agent, type Exit, isWriterRole, type Roster, type Tier } from '@countersign/shared';
import { currentPiece, isPlanning, plannedTask } from '../../model/pieces.ts';
import type { Conversation } from '../../model/results.ts';
import type { RunRecord } from '../../model/run.ts';
import {
  type AgentStep,
  agentResult,
  committedBy,
  exitOf,
  isAgentStep,
  isOpen,
  isWriterStep,
  type Step,
  wasTurnedAway,
} from '../../model/steps.ts';
import { isAnswered } from '../tries.ts';
import { lessUnreviewable } from './independence.ts';

/** Past this, a resumed conversation would be told to wrap up at once. */
const CROWDED_PERCENT = 70;
const RESUMABLE: Exit[] = ['completed', 'transient', 'quota', 'stopped', 'interrupted'];

export const otherTier = (tier: Tier): Tier => (tier === 'standard' ? 'complex' : 'standard');

/** The tier's agents in order, then the other tier's. */
export const inTierOrder = ({ tiers }: Roster, tier: Tier): string[] => [
  ...new Set([...tiers[tier], ...tiers[otherTier(tier)]]),
];

export function tierOf({ tiers }: Roster, agent: string, preferred: Tier): Tier | null {
  return [preferred, otherTier(preferred)].find((tier) => tiers[tier].includes(agent)) ?? null;
}

/** A planned task marked `high` goes to the complex tier, whatever the run's. */
export const workingTier = (run: RunRecord): Tier =>
  isPlanning(run) || plannedTask(run, currentPiece(run)?.id)?.complexity === 'high' ? 'complex' : run.work.tier;

/** Who may plan or write, best first. A run's own list starts at the agent that it was escalated to. */
export function writerOrder(run: RunRecord, roster: Roster, tier = workingTier(run)): string[] {
  const { writers } = run.settings;
  const start = Math.max(0, writers.indexOf(run.work.escalatedTo ?? ''));
  const ordered =
    writers.length > 0 ? [...writers.slice(start), ...writers.slice(0, start)] : inTierOrder(roster, tier);
  return lessUnreviewable(run.settings, roster, ordered);
}

/** Who may do the writing that is owed, best first. A task's tests prove more when another agent wrote them than its code. */
export function writersFor(run: RunRecord, roster: Roster): string[] {
  const tier = workingTier(run);
  const ordered = writerOrder(run, roster);
  const { role, task } = run.work.assignment ?? {};
  const hasOwnWriters = run.settings.writers.length > 0;
  const ofTier = hasOwnWriters ? [] : ordered.filter((name) => roster.tiers[tier].includes(name));
  if (role === 'write_tests') {
    const isFirstKeptForCode = hasOwnWriters || (tier === 'standard' && ofTier.length === 1);
    return isFirstKeptForCode ? [...ordered.slice(1), ...ordered.slice(0, 1)] : ordered;
  }
  if (role !== 'implement') return ordered;
  const tester = run.steps
    .filter(isAgentStep)
    .findLast(({ order }) => order.role === 'write_tests' && order.task === task)?.order.agent;
  return [...new Set([...ofTier.filter((name) => name !== tester), ...ordered])];
}

const wroteCode = (step: AgentStep): boolean => {
  const result = agentResult(step);
  return (
    isWriterRole(step.order.role) &&
    result !== null &&
    (committedBy(step) !== null || result.commit?.status !== 'unchanged')
  );
};

const wrotePlan = (step: AgentStep): boolean =>
  (step.order.role === 'plan' || step.order.role === 'plan_fix') && isAnswered(step);

const wroteSpec = (step: AgentStep): boolean => step.order.role === 'spec' && isAnswered(step);

/** The agents that had a hand in the plan, or in the code, during these steps. */
export const contributorsTo = (subject: 'plan' | 'code', steps: Step[]): string[] =>
  steps
    .filter(isAgentStep)
    .filter((step) => (subject === 'plan' ? wroteSpec(step) || wrotePlan(step) : wroteCode(step)))
    .map(({ order }) => order.agent);

/** The last writer that changed anything: a later call that failed or did nothing wrote none of this head. */
export function lastWriter(run: RunRecord): AgentStep | undefined {
  if (isPlanning(run)) return run.steps.filter(isAgentStep).findLast(wrotePlan);
  const writers = run.steps.filter(isWriterStep);
  // Correcting disputed tests leaves the code its author's, who must not come to review it.
  const correctsTests = ({ order }: AgentStep, index: number): boolean =>
    order.role === 'write_tests' &&
    writers.slice(0, index).some((each) => each.order.role === 'implement' && each.order.task === order.task);
  return writers.findLast((step, index) => wroteCode(step) && !correctsTests(step, index)) ?? writers.at(-1);
}

/** The run was taken over after its latest writer, not counting one that is at work, had begun. */
export const wasTakenOverSinceWriter = ({ operator, steps }: RunRecord): boolean =>
  operator.takeovers.some(
    ({ stepsBefore }) =>
      !steps.slice(stepsBefore).some((step) => isWriterStep(step) && !isOpen(step) && !wasTurnedAway(step)),
  );

export interface ConversationChoice {
  resume: Conversation | null;
  reason: string;
}

export function chooseConversation(run: RunRecord, agent: Agent): ConversationChoice {
  const afresh = (reason: string): ConversationChoice => ({ resume: null, reason });
  const previous = run.steps.filter(isWriterStep).findLast((step) => !isOpen(step));
  if (!previous || run.work.assignment?.cause === 'task') return afresh('New work starts a new conversation.');
  if (run.work.assignment?.escalated) return afresh('An escalation always starts afresh.');
  // The CLI's running totals would charge the operator's own turns to the run.
  if (wasTakenOverSinceWriter(run)) return afresh('An operator has had the worktree and the conversation.');
  if (previous.order.agent !== agent.name) return afresh(`The conversation before was ${previous.order.agent}'s.`);
  if (previous.order.model !== (agent.model ?? null) || previous.order.engine !== agent.engine)
    return afresh('The model has changed.');
  const result = agentResult(previous);
  if (result?.resumeFailed) return afresh('The conversation before no longer exists.');
  if (!result?.conversation) return afresh('The call before left no conversation.');
  if (!RESUMABLE.includes(exitOf(previous) ?? 'lost'))
    return afresh('The conversation before ended at a limit or in a fault.');
  if ((result.telemetry.contextPercent ?? 0) >= CROWDED_PERCENT)
    return afresh('The conversation before had nearly filled its context.');
  return { resume: result.conversation, reason: 'The same agent and model go on with their conversation.' };
}
