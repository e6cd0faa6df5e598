import { INPUT_LIMITS } from '@countersign/shared';
import { getHTTPStatusCodeFromError } from '@trpc/server/http';
import { TRPC_ERROR_CODES_BY_KEY } from '@trpc/server/rpc';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { Refusal } from '../../core/model/refusal.ts';
import { logIfOurFault, toApiError } from '../errors.ts';

export function noSuchRoute({ method, url }: FastifyRequest): never {
  const route = `${method} ${url.split('?')[0]}`;
  throw new Refusal('not_found', `There is no route ${route}. The routes are listed at /api/v1/openapi.json.`);
}

/** What fastify itself refuses, such as a bad URL, is the client's fault too. */
function withOurWords(thrown: FastifyError): Error {
  if (thrown.statusCode === 413) {
    return new Refusal('too_large', `A request may be at most ${INPUT_LIMITS.requestBytes >> 20} MiB.`);
  }
  return thrown.statusCode !== undefined && thrown.statusCode < 500 ? new Refusal('invalid', thrown.message) : thrown;
}

/** Answers every failure with `{message, code}`. */
export function failureHandler(
  log: Logger,
): (thrown: FastifyError, request: FastifyRequest, reply: FastifyReply) => void {
  return (thrown, request, reply) => {
    const error = toApiError(withOurWords(thrown));
    const { message, code } = error;
    const httpStatus = getHTTPStatusCodeFromError(error);
    logIfOurFault(log, error, request.routeOptions.url);
    // A tRPC client that is turned away before the router reads only its own envelope.
    const envelope = request.url.startsWith('/trpc/') && {
      error: { message, code: TRPC_ERROR_CODES_BY_KEY[code], data: { code, httpStatus } },
    };
    reply.code(httpStatus).send({ message, code, ...envelope });
  };
}
