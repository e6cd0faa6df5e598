import type { FastifyInstance } from 'fastify';
import { Refusal } from '../../core/model/refusal.ts';

/** Reads every body as JSON, whatever its content type, so that a bare `curl -d` works. An empty body counts as no body. */
export function acceptJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'string' }, async (_request: unknown, text: string) => parseObject(text));
}

function parseObject(text: string): object | undefined {
  if (text.trim() === '') return undefined;
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    throw new Refusal('invalid', `The body is not JSON: ${error instanceof Error ? error.message : error}`);
  }
  if (typeof body === 'object' && body !== null && !Array.isArray(body)) return body;
  throw new Refusal('invalid', 'The body must be a JSON object.');
}
