import { Batch, BatchLimitRequest, Digest, DigestRequest } from '@countersign/shared';
import { z } from 'zod';
import { writeOnce } from '../once.ts';
import { Nothing, route, router } from '../procedure.ts';

export const batches = router({
  list: route('GET', '/batches', {
    role: 'viewer',
    summary: 'List the batches that were added to last',
    input: Nothing,
    output: z.object({ batches: z.array(Batch) }),
  }).query(({ ctx }) => ({ batches: ctx.plane.batches() })),

  limit: route('POST', '/batches/limit', {
    role: 'operator',
    summary: "Set, raise or lift a batch's limit in dollars",
    input: BatchLimitRequest,
    output: Batch,
  }).mutation((call) => {
    const { plane, caller } = call.ctx;
    return writeOnce(call, () => plane.limitBatch(call.input.batch, call.input.usd, caller.name));
  }),
});

export const digest = router({
  get: route('GET', '/digest', {
    role: 'viewer',
    mcp: true,
    summary: 'Read what needs you, what is ready, what has landed and what it cost',
    input: DigestRequest.default({}),
    output: Digest,
  }).query(({ ctx, input }) => {
    const digest = ctx.plane.digest(input);
    // A supervising agent writes tasks, so it is told nothing that a person has yet to accept.
    return ctx.caller.role === 'mcp' ? { ...digest, lessons: [] } : digest;
  }),
});
