import type { AccessRole } from '@countersign/shared';
import { RequestId } from '@countersign/shared';
import { initTRPC, type TRPCProcedureBuilder, type TRPCUnsetMarker } from '@trpc/server';
import { z } from 'zod';
import { maySeeSecrets, requireRole } from '../access/roles.ts';
import { excessOfValue } from '../settings/json-limits.ts';
import { invalidRequest } from '../settings/problems.ts';
import type { Context } from './context.ts';
import { fieldProblemsOf, refuseExcess, toApiError, withoutSecrets } from './errors.ts';

type Method = 'GET' | 'POST';

const FAILURES: Record<Method, number[]> = {
  GET: [400, 401, 403, 404, 429, 500],
  POST: [400, 401, 403, 404, 409, 413, 429, 500, 503],
};

export interface Meta {
  role: AccessRole;
  /** An MCP tool needs it, so the role `mcp` may call it too. */
  mcp?: boolean;
  /** Absent for a subscription, which REST cannot serve. */
  openapi?: { method: Method; path: `/${string}`; summary: string; tags: string[]; errorResponses: number[] };
}

// `isDev` would send stack traces. Subscriptions are for the websocket alone, where slow clients are watched.
const trpc = initTRPC
  .context<Context>()
  .meta<Meta>()
  .create({
    isDev: false,
    sse: { enabled: false },
    errorFormatter: ({ shape, error }) => ({ ...shape, data: { ...shape.data, fields: fieldProblemsOf(error) } }),
  });

export const { router } = trpc;

export const Nothing = z.strictObject({}).default({});
export const Repeatable = z.strictObject({ requestId: RequestId });
export const pageOf = (
  limit: number,
): z.ZodObject<{ limit: z.ZodDefault<z.ZodInt>; beforeSeq: z.ZodOptional<z.ZodInt> }> =>
  z.object({ limit: z.int().min(1).max(500).default(limit), beforeSeq: z.int().min(0).optional() });

const dataOf = (result: { ok: boolean; data?: unknown }): unknown => result.data;

const NamesRun = z.object({ id: z.string() });

type Builder<Input extends z.ZodType, Given, Sent> = TRPCProcedureBuilder<
  Context,
  Meta,
  object,
  z.input<Input>,
  z.output<Input>,
  Given,
  Sent,
  false
>;

/** Every procedure starts here, so none can lack a role or show a viewer a secret, and every refusal names its cause. */
export function guarded<Input extends z.ZodType>(
  meta: Meta,
  input: Input,
): Builder<Input, TRPCUnsetMarker, TRPCUnsetMarker> {
  const builder = trpc.procedure
    .meta(meta)
    .use(async ({ ctx, type, next, getRawInput }) => {
      if (type === 'subscription') return next();
      // Input that cannot be read is refused further on, after the caller's role.
      const input = await getRawInput().catch(() => undefined);
      const call = { isRead: type === 'query', input, perform: () => next(), replyOf: dataOf };
      return ctx.calls.run(call).catch((error) => Promise.reject(toApiError(error)));
    })
    .use(async ({ ctx: { caller, secrecy }, next, getRawInput }) => {
      const result = await next();
      if (result.ok && maySeeSecrets(caller)) return result;
      if (result.ok)
        return {
          ...result,
          data: await secrecy.conceal(result.data, NamesRun.safeParse(await getRawInput()).data?.id),
        };
      const { code, cause } = result.error;
      if (code === 'BAD_REQUEST' && cause instanceof z.ZodError)
        throw toApiError(invalidRequest(cause, input, await getRawInput()));
      throw maySeeSecrets(caller) ? toApiError(result.error) : withoutSecrets(result.error, secrecy);
    })
    .use(async ({ ctx, next, getRawInput }) => {
      requireRole(ctx.caller, meta.role, meta.mcp);
      refuseExcess(excessOfValue(await getRawInput()));
      return next();
    })
    .input(input);
  // tRPC's inference of a parser does not resolve over a type parameter.
  return builder as unknown as Builder<Input, TRPCUnsetMarker, TRPCUnsetMarker>;
}

interface Route<Input, Output> extends Pick<Meta, 'role' | 'mcp'> {
  summary: string;
  input: Input;
  output: Output;
}

/** A procedure that is also served as REST, and described in the OpenAPI document. */
export function route<Input extends z.ZodType, Output extends z.ZodType>(
  method: Method,
  path: `/${string}`,
  { role, mcp, summary, input, output }: Route<Input, Output>,
): Builder<Input, z.input<Output>, z.output<Output>> {
  const openapi = { method, path, summary, tags: path.split('/').slice(1, 2), errorResponses: FAILURES[method] };
  const builder = guarded({ role, mcp, openapi }, input).output(output);
  return builder as unknown as Builder<Input, z.input<Output>, z.output<Output>>;
}
