import type { Agent, Exit, Roster, Tier } from '@countersign/shared';
import { currentPiece, isPlanning, plannedTask } from '../model/pieces.ts';
import type { Conversation } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import {
  type AgentStep,
  agentResult,
  committedBy,
  exitOf,
  isAgentStep,
  isOpen,
  isWriterStep,
  wasTurnedAway,
} from '../model/steps.ts';
import { isAnswered } from './tries.ts';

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

/** Who may write, best first. Tests prove more when another agent wrote them, so their author is asked last. For a complex task it still comes before the standard tier. */
export function writersFor(run: RunRecord, roster: Roster): string[] {
  const tier = workingTier(run);
  const ordered = inTierOrder(roster, tier);
  const { role, task } = run.work.assignment ?? {};
  const tester = run.steps
    .filter(isAgentStep)
    .findLast(({ order }) => order.role === 'write_tests' && order.task === task)?.order.agent;
  if (role !== 'implement' || tester === undefined || !ordered.includes(tester)) return ordered;
  const others = (tier === 'complex' ? roster.tiers.complex : ordered).filter((name) => name !== tester);
  return [...new Set([...others, ...(tier === 'complex' ? roster.tiers.complex : []), ...ordered])];
}

const wrotePlan = (step: AgentStep): boolean =>
  (step.order.role === 'plan' || step.order.role === 'plan_fix') && isAnswered(step);

/** The last writer that changed anything: a later call that failed or did nothing wrote none of this head. */
export function lastWriter(run: RunRecord): AgentStep | undefined {
  if (isPlanning(run)) return run.steps.filter(isAgentStep).findLast(wrotePlan);
  const writers = run.steps.filter(isWriterStep);
  const wrote = (step: AgentStep): boolean => {
    const result = agentResult(step);
    return result !== null && (committedBy(step) !== null || result.commit?.status !== 'unchanged');
  };
  // Correcting disputed tests leaves the code its author's, who must not come to review it.
  const correctsTests = ({ order }: AgentStep, index: number): boolean =>
    order.role === 'write_tests' &&
    writers.slice(0, index).some((each) => each.order.role === 'implement' && each.order.task === order.task);
  return writers.findLast((step, index) => wrote(step) && !correctsTests(step, index)) ?? writers.at(-1);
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
