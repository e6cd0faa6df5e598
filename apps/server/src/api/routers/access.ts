import { AccessRole, EventFilter } from '@countersign/shared';
import { z } from 'zod';
import { AuditPage, Identity, TokenName, TokenView } from '../../access/schemas.ts';
import { Refusal, refusalOfField } from '../../core/model/refusal.ts';
import { filterOf } from '../event-filter.ts';
import { writeOnce } from '../once.ts';
import { Nothing, pageOf, Repeatable, route, router } from '../procedure.ts';

export const session = router({
  me: route('GET', '/me', {
    role: 'viewer',
    mcp: true,
    summary: "Read the caller's name and role",
    input: Nothing,
    output: Identity,
  }).query(({ ctx }) => ctx.caller),
});

export const tokens = router({
  list: route('GET', '/tokens', {
    role: 'admin',
    summary: 'List the named tokens',
    input: Nothing,
    output: z.object({ tokens: z.array(TokenView) }),
  }).query(({ ctx }) => ({ tokens: ctx.keyring.list() })),

  create: route('POST', '/tokens', {
    role: 'admin',
    summary: 'Make a token, which is shown once',
    input: Repeatable.extend({
      name: TokenName,
      role: AccessRole,
      repos: z
        .array(z.string().min(1))
        .min(1)
        .max(100)
        .optional()
        .describe('For the role `mcp`, the checkouts that it may submit to. Unless given, the first that it names.'),
    }),
    output: Identity.extend({ token: z.string() }),
  }).mutation((call) => {
    const { plane, keyring, receipts, writes, caller } = call.ctx;
    const { name, role, repos = [] } = call.input;
    if (repos.length > 0 && role !== 'mcp')
      throw new Refusal(
        'invalid',
        `Only a token with the role mcp keeps to repositories. The role ${role} holds for all.`,
      );
    const create = async () => {
      const checkouts = await Promise.all(repos.map((path) => plane.checkoutAt(path))).catch((error) => {
        throw error instanceof Refusal ? refusalOfField('repos', error.message) : error;
      });
      return { name, role, token: await writes.request(() => keyring.create({ name, role }, caller.name, checkouts)) };
    };
    return receipts.once([call.path, caller.name], call.input, create, { secret: true });
  }),

  revoke: route('POST', '/tokens/{name}/revoke', {
    role: 'admin',
    summary: 'Revoke a token, ending its sessions and sockets',
    input: Repeatable.extend({ name: z.string().min(1) }),
    output: TokenView,
  }).mutation((call) => {
    const { keyring, caller } = call.ctx;
    return writeOnce(call, () => keyring.revoke(call.input.name, caller.name));
  }),
});

export const audit = router({
  list: route('GET', '/audit', {
    role: 'viewer',
    summary: 'List who did what, newest first',
    input: pageOf(100).extend(EventFilter.shape).prefault({}),
    output: AuditPage,
  }).query(({ ctx, input }) => ctx.audit.page(filterOf(ctx.plane, input), input.limit, input.beforeSeq)),

  people: route('GET', '/audit/people', {
    role: 'viewer',
    summary: 'List everyone who is on the record',
    input: Nothing,
    output: z.object({ people: z.array(z.string()) }),
  }).query(({ ctx }) => ({ people: ctx.audit.people() })),
});
