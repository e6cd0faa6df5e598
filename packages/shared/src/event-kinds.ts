import { z } from 'zod';
import type { StoredEvent } from './events.ts';

/** What an operator looks for among the events. */
export const EventKind = z.enum([
  'question',
  'ready',
  'merge',
  'stop',
  'extension',
  'ruling',
  'rejection',
  'approval',
  'failed_check',
  'fallback',
  'escalation',
  'agent',
  'action',
  'lesson',
  'machine',
]);
export type EventKind = z.infer<typeof EventKind>;

type FieldsOf<Event> = { [Field in Exclude<keyof Event, 'type'>]?: Event[Field] & string };

/** The events of one type whose named fields have these values. */
export type EventPattern = {
  [Event in StoredEvent as Event['type']]: { type: Event['type'] } & FieldsOf<Event>;
}[StoredEvent['type']];

/** An event may be of several kinds. */
export const EVENT_KINDS: Record<EventKind, EventPattern[]> = {
  question: [{ type: 'state_change', to: 'needs_operator' }],
  ready: [{ type: 'state_change', to: 'ready' }],
  merge: [
    { type: 'state_change', to: 'merged' },
    { type: 'operator_action', action: 'merge' },
  ],
  stop: [
    { type: 'operator_action', action: 'stop' },
    { type: 'operator_action', action: 'pause' },
    { type: 'operator_action', action: 'reject' },
    { type: 'state_change', to: 'rejected' },
  ],
  extension: [{ type: 'operator_action', action: 'extend' }, { type: 'batch_limit' }],
  ruling: [
    { type: 'adjudication' },
    { type: 'clearance' },
    { type: 'waiver' },
    { type: 'operator_action', action: 'approve-plan' },
  ],
  rejection: [{ type: 'review_decision', verdict: 'changes_required' }],
  approval: [{ type: 'review_decision', verdict: 'approve' }],
  failed_check: [
    { type: 'verify_step', status: 'failed' },
    { type: 'verify_step', status: 'error' },
  ],
  fallback: [{ type: 'fallback' }, { type: 'fallback_unavailable' }],
  escalation: [{ type: 'escalation' }, { type: 'escalation_unavailable' }],
  agent: [{ type: 'agent_status' }],
  action: [{ type: 'operator_action' }, { type: 'clearance' }, { type: 'waiver' }],
  lesson: [{ type: 'lesson_decision' }],
  machine: [{ type: 'intake' }, { type: 'machine_action' }],
};

/** What the list of events and the audit list can be narrowed by. */
export const EventFilter = z.object({
  kind: z.array(EventKind).min(1).optional().describe('In a URL, separated by commas.'),
  runId: z.string().min(1).optional(),
  by: z.string().min(1).optional().describe("An operator's name, or `adjudicator:<agent>`."),
});
export type EventFilter = z.infer<typeof EventFilter>;
