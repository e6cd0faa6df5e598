import { z } from 'zod';
import { Run, RunSummary } from './run.ts';

const Statement = z.object({
  text: z.string(),
  warns: z.boolean().describe('It passes over a safeguard, lands work, harms another run, or leaves the run held.'),
});
export type Statement = z.infer<typeof Statement>;

/** What an action does, as the engine works it out. The same words are shown before it is confirmed and after. */
export const Effect = z.array(Statement);
export type Effect = z.infer<typeof Effect>;

export const ActionReceipt = Run.extend({ effect: Effect });
export type ActionReceipt = z.infer<typeof ActionReceipt>;

export const ActionPreview = z.object({
  id: z.string(),
  refusal: z.string().nullable().describe('Why the action would be refused.'),
  effect: Effect,
  acceptedFindings: z.array(z.string()).describe('Ids of the findings that the action would accept.'),
  after: RunSummary.nullable().describe('The run as the action would leave it.'),
});
export type ActionPreview = z.infer<typeof ActionPreview>;
