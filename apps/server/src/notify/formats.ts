import { createHmac } from 'node:crypto';
import type { MachineSettings } from '@countersign/shared';
import type { Message } from './message.ts';

export type Target = MachineSettings['notify'][number];

export interface Post {
  query?: Record<string, string>;
  headers: Record<string, string>;
  body: string;
}

function json(value: object, secret: string | undefined, headers: Post['headers'] = {}): Post {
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

/** Slack's links and mentions all begin with one of these. */
const forSlack = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const FORMATS: Record<Target['format'], (message: Message, secret: string | undefined) => Post> = {
  webhook: (message, secret) =>
    json(message, secret, { 'x-countersign-event': message.type, 'x-countersign-delivery': String(message.seq) }),

  slack: ({ title, text, link }, secret) =>
    json({ text: `<${forSlack(link)}|${forSlack(title)}>\n${forSlack(text)}`, unfurl_links: false }, secret),

  // In the query, since a header cannot hold every title.
  ntfy: ({ title, text, link, state }, secret) => ({
    query: { title, click: link, priority: state === 'needs_operator' || state === null ? 'high' : 'default' },
    headers: { 'content-type': 'text/plain; charset=utf-8', ...(secret && { authorization: `Bearer ${secret}` }) },
    body: text,
  }),
};
