import { INPUT_LIMITS, isMapping } from '@countersign/shared';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../../core/model/refusal.ts';
import { excessOfJsonText } from '../../settings/json-limits.ts';
import { refuseExcess } from '../errors.ts';

/** Reads every body as JSON, whatever its content type, so that a bare `curl -d` works. An empty body counts as no body. */
export function acceptJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'string' }, async ({ routeOptions }: FastifyRequest, text: string) => {
    // Workers, whose routes take more, send whole transcripts and diffs.
    if (routeOptions.bodyLimit <= INPUT_LIMITS.requestBytes) refuseExcess(excessOfJsonText(text));
    return parseObject(text);
  });
}

function parseObject(text: string): object | undefined {
  if (text.trim() === '') return undefined;
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    throw new Refusal('invalid', `The body is not JSON: ${error instanceof Error ? error.message : error}`);
  }
  if (isMapping(body)) return body;
  throw new Refusal('invalid', 'The body must be a JSON object.');
}
