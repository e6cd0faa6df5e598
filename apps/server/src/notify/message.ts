import type { Reason, RunState, StoredEvent } from '@countersign/shared';
import { RESTING_STATES } from '@countersign/shared';
import { clip, eventSentence, formatCost, NOTHING_FLAGGED, oneLine, WORTH_A_LOOK } from '@countersign/shared/wording';
import type { Scrubber } from '../execution/secrets.ts';

const MAX_DETAIL = 1000;

export type NotableEvent = Extract<StoredEvent, { type: 'state_change' | 'agent_status' | 'batch_rest' }>;

/** The notification of one event. A webhook receives exactly this as its body. */
export type NotificationMessage = NotableEvent & {
  title: string;
  /** The run's state and reason at the time of the event, however late it is delivered. Null for an agent or a batch. */
  state: RunState | null;
  reason: Reason | null;
  /** A sentence or two for people. */
  text: string;
  link: string;
};

export const NOTABLE_TYPES: NotableEvent['type'][] = ['state_change', 'agent_status', 'batch_rest'];

/** Whether a person should be told. An agent that is only cooling down comes back by itself, and an account is told of once. */
export function isNotable(event: { type: string }): event is NotableEvent {
  const notable = event as NotableEvent;
  if (notable.type === 'state_change') return RESTING_STATES.includes(notable.to);
  if (notable.type === 'batch_rest') return true;
  return notable.type === 'agent_status' && notable.status === 'unavailable' && !notable.follows;
}

function flagsText(event: NotableEvent): string {
  if (event.type !== 'state_change' || !event.flags) return '';
  const texts = event.flags.map(({ text }) => text).join(' ');
  return texts ? `${WORTH_A_LOOK}: ${clip(oneLine(texts), MAX_DETAIL)}` : `${NOTHING_FLAGGED}.`;
}

function textOf(event: NotableEvent, detail: string | null): string {
  return [`${eventSentence(event)}.`, clip(oneLine(detail ?? ''), MAX_DETAIL), flagsText(event)]
    .filter(Boolean)
    .join(' ');
}

export function messageFor(event: NotableEvent, site: string, titleOf: (runId: string) => string): NotificationMessage {
  if (event.type === 'agent_status') {
    const title = event.account ? `Account ${event.account.name}` : `Agent ${event.agent}`;
    return { ...event, title, state: null, reason: null, text: textOf(event, event.message), link: `${site}/agents` };
  }
  if (event.type === 'batch_rest') {
    const text = textOf(event, `Cost: ${formatCost(event.cost)}.`);
    const link = `${site}/digest?${new URLSearchParams({ batch: event.batch })}`;
    return { ...event, title: `Batch ${event.batch}`, state: null, reason: null, text, link };
  }
  const { runId, to, detail } = event;
  return { ...event, title: titleOf(runId), state: to, text: textOf(event, detail), link: `${site}/runs/${runId}` };
}

/** The text is made again, since it may end in the middle of a secret. */
export function withoutSecrets(message: NotificationMessage, scrub: Scrubber): NotificationMessage {
  if (message.type === 'agent_status') {
    const words = message.message && scrub(message.message);
    return { ...message, message: words, text: textOf(message, words) };
  }
  if (message.type === 'batch_rest') return message;
  const detail = message.detail && scrub(message.detail);
  const flags = message.flags?.map(({ code, text }) => ({ code, text: scrub(text) }));
  return { ...message, title: scrub(message.title), detail, flags, text: textOf({ ...message, flags }, detail) };
}
