import { z } from 'zod';
import { RUN_GROUPS } from '../run-order.ts';
import { RunState } from '../vocabulary.ts';
import { RunSummary } from './run.ts';

const Group = z.enum(RUN_GROUPS);

export const RunFilter = z.strictObject({
  search: z.string().max(1000).optional().describe('Words that must all occur in what names a run or its state.'),
  repo: z.string().max(4096).optional(),
  batch: z.string().max(100).optional(),
  state: RunState.optional(),
  archived: z.boolean().optional().describe('List the archived runs in place of the others.'),
});
export type RunFilter = z.infer<typeof RunFilter>;

export const RunGroupsRequest = RunFilter.extend({
  group: Group.optional().describe('Only this one.'),
  limit: z.int().min(0).max(200).default(50).describe('For each group. With 0, the runs are only counted.'),
  cursor: z.string().max(200).optional().describe("The group's last `nextCursor`."),
});
export type RunGroupsRequest = z.infer<typeof RunGroupsRequest>;

export const RunGroupPage = z.object({
  group: Group,
  total: z.int(),
  runs: z.array(RunSummary),
  nextCursor: z.string().nullable(),
});
export type RunGroupPage = z.infer<typeof RunGroupPage>;

export const RunFilterChoices = z.object({ repositories: z.array(z.string()), batches: z.array(z.string()) });
export type RunFilterChoices = z.infer<typeof RunFilterChoices>;

export const RunNeighbours = z.object({ previous: z.string().nullable(), next: z.string().nullable() });
export type RunNeighbours = z.infer<typeof RunNeighbours>;
