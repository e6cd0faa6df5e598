import type { StoredEvent } from '../events.ts';
import type { Review } from '../views/review.ts';
import type { MachineAction } from '../vocabulary.ts';
import { countsSentence } from './digest.ts';
import { formatList, formatUsd, lowerFirst, shortHash } from './format.ts';
import {
  ACTION_PAST_TENSE,
  CHECK_LABELS,
  COVER_LABELS,
  checkName,
  EXIT_LABELS,
  LENS_LABELS,
  REASON_LABELS,
  ROLE_LABELS,
  STAGE_LABELS,
  STATE_LABELS,
} from './labels.ts';
import { oneLine } from './terminal.ts';

type EventOf<T extends StoredEvent['type']> = Extract<StoredEvent, { type: T }>;

export const MACHINE_ACTION_PAST_TENSE: Record<MachineAction, string> = {
  drain_worker: 'drained a worker',
  resume_worker: 'put a worker back to work',
  forget_worker: 'took a worker off the list',
  turn_sandbox_off: 'turned the sandbox off',
  prune: 'pruned the runs at rest',
  shutdown: 'shut the server down',
};

/** What happened, as one line that is safe to print. It has no full stop and does not name the run. */
export function eventSentence(event: StoredEvent): string {
  return oneLine(describe(event));
}

/** Whether the event stored next to it says the same, so that a list for people can leave it out. */
export function isRepetition(event: StoredEvent): boolean {
  if (event.type === 'clearance') return event.lens !== null;
  if (event.type === 'agent_status') return event.follows !== undefined;
  return event.type === 'operator_action' && (event.action === 'clear' || event.action === 'waive');
}

export const isAdjudicator = (by: string): boolean => by.startsWith('adjudicator:');

/** The `by` of a clearance or a waiver is an operator's name or `adjudicator:<agent>`. */
export function actorName(by: string): string {
  return by.replace(/^adjudicator:/, 'Adjudicator ');
}

function describe(event: StoredEvent): string {
  switch (event.type) {
    case 'state_change':
      return event.reason ? REASON_LABELS[event.reason] : STATE_LABELS[event.to];
    case 'stage_change':
      return STAGE_LABELS[event.to];
    case 'escalation':
      return describeEscalation(event);
    case 'escalation_unavailable':
      return `Could not escalate${placeOf('after', event)}: ${lowerFirst(event.reason)}`;
    case 'fallback':
      return `${event.to} took over from ${event.from} ${workOf(event)}: ${lowerFirst(EXIT_LABELS[event.reason])}`;
    case 'fallback_unavailable':
      return `No agent is left ${workOf(event)}${event.resumeAt ? '; waiting for one to come back' : ''}`;
    case 'verify_step':
      return `Check ${lowerFirst(CHECK_LABELS[event.status])} at ${shortHash(event.head)}: ${checkName(event.command)}`;
    case 'review_decision':
      return `${agentName(event)} ${event.verdict === 'approve' ? 'approved' : 'asked for changes'} in round ${event.round} of ${lowerFirst(LENS_LABELS[event.lens])}`;
    case 'adjudication':
      return describeRuling(event);
    case 'clearance':
      return `${actorName(event.by)} cleared ${shortHash(event.head)} of ${event.lens ? lowerFirst(LENS_LABELS[event.lens]) : COVER_LABELS[event.covers]}`;
    case 'waiver':
      return `${actorName(event.by)} ${isAdjudicator(event.by) ? 'dismissed' : 'waived'} ${event.findings.join(', ')}`;
    case 'cost_check':
      return describeCostCheck(event);
    case 'operator_action':
      return `${event.by} ${ACTION_PAST_TENSE[event.action]}${event.detail ? `: ${event.detail}` : ''}`;
    case 'agent_status':
      return describeAgent(event);
    case 'batch_limit':
      return event.usd === null
        ? `${event.by} lifted the limit of the batch ${event.batch}`
        : `${event.by} set the limit of the batch ${event.batch} to ${formatUsd(event.usd)}`;
    case 'batch_rest':
      return `The batch ${event.batch} has ${event.limitSpent ? 'spent its limit' : 'come to rest'}: ${countsSentence(event.counts)}`;
    case 'lesson_decision':
      return `${event.by} ${event.status} the lesson ${event.lesson.id}`;
    case 'intake':
      return `${event.by} ${event.paused ? 'paused' : 'resumed'} new work`;
    case 'machine_action':
      return `${event.by} ${MACHINE_ACTION_PAST_TENSE[event.action]}${event.worker ? `: ${event.worker}` : ''}`;
  }
}

type Place = Pick<EventOf<'fallback'>, 'lens' | 'round' | 'task'>;

/** Such as " in round 2 of spec review on T-1". */
function placeOf(preposition: string, { lens, round, task }: Place): string {
  const review = lens && round ? ` ${preposition} round ${round} of ${lowerFirst(LENS_LABELS[lens])}` : '';
  return task ? `${review} on ${/^\d+$/.test(task) ? `step ${task}` : task}` : review;
}

function workOf(event: EventOf<'fallback' | 'fallback_unavailable'>): string {
  if (event.role === 'review' && event.lens) return placeOf('in', event).trimStart();
  return `to ${lowerFirst(ROLE_LABELS[event.role])}${placeOf('after', event)}`;
}

function describeEscalation(event: EventOf<'escalation'>): string {
  const { fromAgent, toAgent } = event;
  const change = fromAgent && toAgent ? `from ${fromAgent} to ${toAgent}` : `to the ${event.to} tier`;
  return `Escalated ${change}${placeOf('after', event)}: ${lowerFirst(event.reason)}`;
}

/** An agent's name beside its verdict or its work. */
export const agentName = ({ agent, standsInFor }: Pick<Review, 'agent' | 'standsInFor'>): string =>
  standsInFor ? `${agent} (standing in for ${standsInFor})` : agent;

function describeCostCheck({ usedUsd, assumedUsd, limitUsd }: EventOf<'cost_check'>): string {
  if (limitUsd !== null && assumedUsd)
    return `Counted ${formatUsd((usedUsd ?? 0) + assumedUsd)} of ${formatUsd(limitUsd)}, with an estimate of ${formatUsd(assumedUsd)} for tokens with no known price`;
  return usedUsd === null || limitUsd === null
    ? 'Too near the budget to start a rework'
    : `Spent ${formatUsd(usedUsd)} of ${formatUsd(limitUsd)}`;
}

function describeRuling({ agent, head, outcome }: EventOf<'adjudication'>): string {
  const judge = agent ? `Adjudicator ${agent}` : 'The adjudicator';
  const sentences = {
    cleared: `${judge} let ${shortHash(head)} go on`,
    rejected: `${judge} ruled against ${shortHash(head)}`,
    stale_head: `${judge} judged a commit other than ${shortHash(head)}`,
    failed: `${judge} gave no usable ruling on ${shortHash(head)}`,
    unavailable_model: `No adjudicator was available for ${shortHash(head)}`,
  };
  return sentences[outcome];
}

function describeAgent({ agent: name, account, status, cause, by }: EventOf<'agent_status'>): string {
  const agents = account && `account ${account.name} (${formatList(account.agents)})`;
  const agent = agents ? `${by ? 'the' : 'The'} ${agents}` : name;
  const why = cause ? `: ${lowerFirst(EXIT_LABELS[cause])}` : '';
  if (status === 'ready' && cause) return `${agent} failed its test${why}`;
  if (status === 'ready') return by ? `${by} reset ${agent}` : `${agent} is ready again`;
  return `${agent} is ${status === 'cooling_down' ? 'cooling down' : 'unavailable'}${why}`;
}
