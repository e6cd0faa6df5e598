import { z } from 'zod';

export const PlanTask = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  files: z.array(z.string()),
  dependsOn: z.array(z.string()),
  acceptance: z.array(z.string()),
  complexity: z.enum(['low', 'medium', 'high']),
  tdd: z.boolean(),
});
export type PlanTask = z.infer<typeof PlanTask>;

export const TaskPhase = z.enum(['pending', 'write_tests', 'implement', 'verify', 'review', 'done']);
export type TaskPhase = z.infer<typeof TaskPhase>;

export const Plan = z.object({
  hash: z.string(),
  overview: z.string(),
  approved: z.boolean(),
  tasks: z.array(PlanTask.extend({ phase: TaskPhase })),
});
export type Plan = z.infer<typeof Plan>;

export const ChecklistItem = z.object({ step: z.int(), stepTitle: z.string(), text: z.string(), done: z.boolean() });
export type ChecklistItem = z.infer<typeof ChecklistItem>;
