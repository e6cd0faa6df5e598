import type { StoredEvent } from '../events.ts';
import type { MachineAction } from '../vocabulary.ts';
import { formatUsd, lowerFirst, shortHash } from './format.ts';
import {
  ACTION_PAST_TENSE,
  CHECK_LABELS,
  COVER_LABELS,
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

/** A clearance's `by` is an operator's name or `adjudicator:<agent>`. */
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
      return `Escalated to the ${event.to} tier: ${words(event.reason)}`;
    case 'escalation_unavailable':
      return `Could not escalate to the ${event.to} tier: ${words(event.reason)}`;
    case 'fallback':
      return `${event.to} took over from ${event.from}: ${lowerFirst(EXIT_LABELS[event.reason])}`;
    case 'fallback_unavailable':
      return `No agent is left to ${lowerFirst(ROLE_LABELS[event.role])}${event.resumeAt ? '; waiting for one to come back' : ''}`;
    case 'verify_step':
      return `Check ${lowerFirst(CHECK_LABELS[event.status])} at ${shortHash(event.head)}: ${event.command}`;
    case 'review_decision':
      return `${event.agent} ${event.verdict === 'approve' ? 'approved' : 'asked for changes'} in round ${event.round} of ${lowerFirst(LENS_LABELS[event.lens])}`;
    case 'adjudication':
      return describeRuling(event);
    case 'clearance':
      return `${actorName(event.by)} cleared ${shortHash(event.head)} of ${event.lens ? lowerFirst(LENS_LABELS[event.lens]) : COVER_LABELS[event.covers]}`;
    case 'cost_check':
      return describeCostCheck(event);
    case 'operator_action':
      return `${event.by} ${ACTION_PAST_TENSE[event.action]}${event.detail ? `: ${event.detail}` : ''}`;
    case 'agent_status':
      return describeAgent(event);
    case 'intake':
      return `${event.by} ${event.paused ? 'paused' : 'resumed'} new work`;
    case 'machine_action':
      return `${event.by} ${MACHINE_ACTION_PAST_TENSE[event.action]}${event.worker ? `: ${event.worker}` : ''}`;
  }
}

/** A reason for escalating may be a sentence or a code such as `last_rework`. */
function words(reason: string): string {
  return /^\w+$/.test(reason) ? reason.replaceAll('_', ' ') : lowerFirst(reason).replace(/\.$/, '');
}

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

function describeAgent({ agent, status, cause, by }: EventOf<'agent_status'>): string {
  if (status === 'ready') return by ? `${by} reset ${agent}` : `${agent} is ready again`;
  const why = cause ? `: ${lowerFirst(EXIT_LABELS[cause])}` : '';
  return `${agent} is ${status === 'cooling_down' ? 'cooling down' : 'unavailable'}${why}`;
}
