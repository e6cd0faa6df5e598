import type { Context } from './context.ts';

interface Mutation {
  path: string;
  ctx: Context;
  /** `name` is that of the agent, worker or token in the route's path. */
  input: { requestId?: string; name?: string };
}

/** Does the work of a request about the machine once for each `requestId`. No caller is given another's answer. */
export const once = <Answer>({ path, ctx, input }: Mutation, work: () => Answer | Promise<Answer>): Promise<Answer> =>
  ctx.receipts.once([path, ctx.caller.name, input.name ?? ''], input, work);

/** `once`, for work that is one write to the database. It waits a while if another program holds that. */
export const writeOnce = <Answer>(call: Mutation, work: () => Answer): Promise<Answer> =>
  once(call, () => call.ctx.writes.request(work));
