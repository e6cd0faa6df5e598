import { z } from 'zod';
import { Time } from '../vocabulary.ts';

export const QueueDeparture = z.object({
  reason: z
    .enum(['conflict', 'checks_failed', 'refused', 'withdrawn'])
    .describe('`refused`: something outside the run is in the way. `withdrawn`: its head may no longer land.'),
  detail: z.string(),
  at: Time,
});
export type QueueDeparture = z.infer<typeof QueueDeparture>;

export const TakenBack = z.object({
  revertedBy: z.string().nullable().describe('Null if the branch was reset or rewritten.'),
  at: Time.describe('When it was noticed.'),
});
export type TakenBack = z.infer<typeof TakenBack>;

const QueuedRun = z.object({ id: z.string(), title: z.string(), head: z.string() });

export const QueuePlace = QueuedRun.extend({
  into: z.string().nullable().describe('The branch that it lands on.'),
  status: z
    .enum(['landing', 'checking', 'resolving', 'waiting'])
    .describe('Those `checking` or `landing` are one group. One that is `resolving` a conflict keeps its turn.'),
  note: z.string().nullable().describe('What holds it, other than the runs ahead.'),
});
export type QueuePlace = z.infer<typeof QueuePlace>;

export const MergeQueue = z.object({
  repo: z.string(),
  runs: z.array(QueuePlace).describe('In order.'),
  step: z
    .object({ runId: z.string(), stepId: z.string(), startedAt: Time })
    .nullable()
    .describe('The step that checks or lands the group. Its transcript has the output.'),
  left: z.array(QueuedRun.extend(QueueDeparture.shape)).describe('Runs that left the queue and are not back.'),
});
export type MergeQueue = z.infer<typeof MergeQueue>;
