import type { FieldProblem } from '@countersign/shared';
import { type TRPC_ERROR_CODE_KEY, TRPCError } from '@trpc/server';
import type { Logger } from 'pino';
import type { Secrecy } from '../access/secrecy.ts';
import { Refusal, type RefusalKind } from '../core/model/refusal.ts';
import { InvalidSettings } from '../settings/files.ts';

const CODES: Record<RefusalKind, TRPC_ERROR_CODE_KEY> = {
  invalid: 'BAD_REQUEST',
  unauthorized: 'UNAUTHORIZED',
  forbidden: 'FORBIDDEN',
  not_found: 'NOT_FOUND',
  conflict: 'CONFLICT',
  too_large: 'PAYLOAD_TOO_LARGE',
  too_many: 'TOO_MANY_REQUESTS',
  unavailable: 'SERVICE_UNAVAILABLE',
};

/** Gives anything thrown its code and a message fit to send. What is not a refusal is the server's own fault. */
export function toApiError(thrown: unknown): TRPCError {
  const cause = thrown instanceof TRPCError ? (thrown.cause ?? thrown) : thrown;
  if (cause instanceof Refusal) return new TRPCError({ code: CODES[cause.kind], message: cause.message, cause });
  if (thrown instanceof TRPCError && thrown.code !== 'INTERNAL_SERVER_ERROR') return thrown;
  const words = cause instanceof Error ? cause.message : String(cause);
  return new TRPCError({ code: 'INTERNAL_SERVER_ERROR', message: `The server failed: ${words}`, cause });
}

/** `toApiError` for a caller who may see no secret. What a fault of ours or of a settings file quotes is not known. */
export function withoutSecrets(thrown: TRPCError, secrecy: Secrecy): TRPCError {
  const { code, message, cause } = toApiError(thrown);
  if (code === 'INTERNAL_SERVER_ERROR')
    return new TRPCError({ code, message: 'The server failed. Its log says why.', cause });
  if (thrown.cause instanceof InvalidSettings)
    return new TRPCError({
      code,
      message: `${thrown.cause.file} is not valid. "countersign config" on the server's machine says why.`,
    });
  return new TRPCError({ code, message: secrecy.concealSettings(message) });
}

/** `excess` says which limit a request is past, if any. */
export function refuseExcess(excess: string | null): void {
  if (excess) throw new Refusal('invalid', `The request ${excess}.`);
}

export const fieldProblemsOf = ({ cause }: TRPCError): FieldProblem[] => (cause instanceof Refusal ? cause.fields : []);

export function logIfOurFault(log: Logger, error: TRPCError, path: string | undefined): void {
  if (error.code === 'INTERNAL_SERVER_ERROR') log.error({ err: error.cause ?? error, path }, 'a request failed');
}
