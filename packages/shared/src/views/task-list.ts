import { z } from 'zod';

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
