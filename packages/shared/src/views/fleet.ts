import { z } from 'zod';
import { Time } from '../vocabulary.ts';

export const WorkerStatus = z.enum(['online', 'draining', 'drained', 'offline']);
export type WorkerStatus = z.infer<typeof WorkerStatus>;

export const WorkerView = z.object({
  name: z.string().describe('That of its token.'),
  status: WorkerStatus,
  draining: z.boolean().describe('It is given no new work, also after it comes back.'),
  host: z.string(),
  agents: z.array(z.string()),
  slots: z.int(),
  steps: z.array(z.object({ runId: z.string(), stepId: z.string() })).describe('Those it is working on.'),
  lastSeenAt: Time,
});
export type WorkerView = z.infer<typeof WorkerView>;

export const FleetView = z.object({
  enabled: z.boolean(),
  workers: z.array(WorkerView),
  waiting: z.int().describe('Steps that no worker has room or the agent for.'),
  problem: z.string().nullable().describe('Why Temporal takes no steps at present.'),
});
export type FleetView = z.infer<typeof FleetView>;
