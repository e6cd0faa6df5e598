import { createHmac } from 'node:crypto';
import type { MachineSettings } from '@countersign/shared';
import type { NotificationMessage } from './message.ts';

export type NotificationTarget = MachineSettings['notify'][number];

export interface HttpPost {
  query?: Record<string, string>;
  headers: Record<string, string>;
  body: string;
}

function json(value: object, secret: string | undefined, headers: HttpPost['headers'] = {}): HttpPost {
  const body = JSON.stringify(value);
  const signature = secret && `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  return {
    body,
    headers: {
      ...headers,
      'content-type': 'application/json',
      ...(signature && { 'x-countersign-signature': signature }),
    },
  };
}

/** Escapes the characters that begin Slack's links and mentions. */
const escapeForSlack = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function needsSomeone(message: NotificationMessage): boolean {
  if (message.type === 'batch_rest') return message.asking.length > 0 || message.limitSpent;
  return message.type === 'agent_status' || message.state === 'needs_operator';
}

export const FORMATS: Record<
  NotificationTarget['format'],
  (message: NotificationMessage, secret: string | undefined) => HttpPost
> = {
  webhook: (message, secret) =>
    json(message, secret, { 'x-countersign-event': message.type, 'x-countersign-delivery': String(message.seq) }),

  slack: ({ title, text, link }, secret) =>
    json(
      { text: `<${escapeForSlack(link)}|${escapeForSlack(title)}>\n${escapeForSlack(text)}`, unfurl_links: false },
      secret,
    ),

  // The title goes in the query, since a header cannot hold every character.
  ntfy: (message, secret) => ({
    query: { title: message.title, click: message.link, priority: needsSomeone(message) ? 'high' : 'default' },
    headers: { 'content-type': 'text/plain; charset=utf-8', ...(secret && { authorization: `Bearer ${secret}` }) },
    body: message.text,
  }),
};
