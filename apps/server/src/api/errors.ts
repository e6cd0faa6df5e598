import { type TRPC_ERROR_CODE_KEY, TRPCError } from '@trpc/server';
import type { Logger } from 'pino';
import { Refusal, type RefusalKind } from '../core/model/refusal.ts';

const CODES: Record<RefusalKind, TRPC_ERROR_CODE_KEY> = {
  invalid: 'BAD_REQUEST',
  unauthorized: 'UNAUTHORIZED',
  forbidden: 'FORBIDDEN',
  not_found: 'NOT_FOUND',
  conflict: 'CONFLICT',
  too_large: 'PAYLOAD_TOO_LARGE',
  too_many: 'TOO_MANY_REQUESTS',
};

/** Gives anything thrown its code and a message fit to send. What is not a refusal is the server's own fault. */
export function toApiError(thrown: unknown): TRPCError {
  const cause = thrown instanceof TRPCError ? (thrown.cause ?? thrown) : thrown;
  if (cause instanceof Refusal) return new TRPCError({ code: CODES[cause.kind], message: cause.message });
  if (thrown instanceof TRPCError && thrown.code !== 'INTERNAL_SERVER_ERROR') return thrown;
  const words = cause instanceof Error ? cause.message : String(cause);
  return new TRPCError({ code: 'INTERNAL_SERVER_ERROR', message: `The server failed: ${words}`, cause });
}

export function logIfOurFault(log: Logger, error: TRPCError, path: string | undefined): void {
  if (error.code === 'INTERNAL_SERVER_ERROR') log.error({ err: error.cause ?? error, path }, 'a request failed');
}
