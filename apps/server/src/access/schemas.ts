import { AccessRole, Action, MachineAction, Time } from '@countersign/shared';
import { z } from 'zod';

export const Identity = z.object({ name: z.string(), role: AccessRole });
export type Identity = z.infer<typeof Identity>;

/** It has no colon, so that nobody can sign as `adjudicator:<agent>`. */
export const TokenName = z
  .string()
  .max(64)
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{N} ._@-]*[\p{L}\p{N}])?$/u,
    'expected letters and digits, with . _ @ - or spaces between',
  );

export const TokenView = Identity.extend({
  repos: z.array(z.string()).describe('For the role `mcp`, the checkouts that it may submit to.'),
  createdBy: z.string(),
  createdAt: Time,
});
export type TokenView = z.infer<typeof TokenView>;

export const AuditEntry = z.object({
  id: z.string(),
  seq: z.int().describe("The event's; for a token change, that of the event before it."),
  at: Time,
  by: z.string(),
  action: z.enum([
    ...Action.options,
    ...MachineAction.options,
    'clearance',
    'reset_agent',
    'limit_batch',
    'accept_lesson',
    'dismiss_lesson',
    'retire_lesson',
    'pause_intake',
    'resume_intake',
    'create_token',
    'revoke_token',
  ]),
  subject: z.string().nullable().describe("The run's title, or the name of the agent, worker or token."),
  runId: z.string().nullable(),
  head: z.string().nullable(),
  reason: z.string().nullable(),
  detail: z.string().nullable(),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const AuditPage = z.object({
  entries: z.array(AuditEntry).describe('Newest first.'),
  nextBeforeSeq: z.int().nullable().describe('The `beforeSeq` of the next page; null on the last.'),
});
export type AuditPage = z.infer<typeof AuditPage>;
