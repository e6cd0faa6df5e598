import type { Reason, RunState, StoredEvent } from '@countersign/shared';
import { RESTING_STATES } from '@countersign/shared';
import { clip, eventSentence, oneLine } from '@countersign/shared/wording';
import type { Scrubber } from '../execution/secrets.ts';

const MAX_DETAIL = 1000;

export type Notable = Extract<StoredEvent, { type: 'state_change' | 'agent_status' }>;

/** What is told of one event. A webhook's body is this, as it stands. */
export type Message = Notable & {
  title: string;
  /** Those of the run at the event, however late it is delivered. Null for an agent. */
  state: RunState | null;
  reason: Reason | null;
  /** A sentence or two for people. */
  text: string;
  link: string;
};

export const NOTABLE_TYPES: Notable['type'][] = ['state_change', 'agent_status'];

/** An agent that only cools down comes back by itself, and needs nobody. */
export function isNotable(event: { type: string }): event is Notable {
  const notable = event as Notable;
  if (notable.type === 'state_change') return RESTING_STATES.includes(notable.to);
  return notable.type === 'agent_status' && notable.status === 'unavailable';
}

function textOf(event: Notable, detail: string | null): string {
  return `${eventSentence(event)}. ${clip(oneLine(detail ?? ''), MAX_DETAIL)}`.trim();
}

export function messageFor(event: Notable, site: string, titleOf: (runId: string) => string, scrub: Scrubber): Message {
  if (event.type === 'agent_status') {
    const title = `Agent ${event.agent}`;
    return { ...event, title, state: null, reason: null, text: textOf(event, event.message), link: `${site}/agents` };
  }
  const { runId, to } = event;
  const detail = event.detail && scrub(event.detail);
  const title = scrub(titleOf(runId));
  return { ...event, detail, title, state: to, text: textOf(event, detail), link: `${site}/runs/${runId}` };
}
