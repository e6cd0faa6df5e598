import { z } from 'zod';
import { SubmitRequest } from '../requests.ts';

export const ListFormat = z.enum([
  'markdown',
  'folder',
  'spec_kit',
  'kiro',
  'backlog',
  'ralph',
  'task_master',
  'beads',
]);
export type ListFormat = z.infer<typeof ListFormat>;

/** An entry of a list that is neither done nor submitted. */
export const LeftOutTask = z.object({ id: z.string(), title: z.string(), reason: z.string() });
export type LeftOutTask = z.infer<typeof LeftOutTask>;

export const ListedTask = z.object({
  id: z.string().describe('Its id in the list.'),
  key: z.string().describe('Stays the same when the list grows or is reordered.'),
  after: z.array(z.string()).describe('The ids of the tasks that it waits for. Give their runs as `after`.'),
  request: SubmitRequest,
});
export type ListedTask = z.infer<typeof ListedTask>;

export const TaskListView = z.object({
  format: ListFormat.nullable(),
  tasks: z.array(ListedTask).describe('The open ones, each behind those that it waits for.'),
  done: z.int().describe('How many are done or cancelled.'),
  leftOut: z.array(LeftOutTask),
  warnings: z.array(z.string()),
});
export type TaskListView = z.infer<typeof TaskListView>;

export const ReadListRequest = z.strictObject({
  repo: SubmitRequest.shape.repo,
  path: z.string().min(1).max(4096).optional().describe('A file or folder inside the repository.'),
  text: z.string().optional().describe('The list itself, in place of `path`.'),
  each: z.boolean().optional().describe('Make a task of each item even of a spec-kit or Kiro plan.'),
  requestId: SubmitRequest.shape.requestId,
});
export type ReadListRequest = z.infer<typeof ReadListRequest>;
