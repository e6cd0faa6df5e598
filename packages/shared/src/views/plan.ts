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

/** Something that happened at a task's gates. `by` is the agent or operator behind it, and `text` its words or the files. */
export const TaskNote = z.object({
  kind: z.enum([
    'tests_disputed',
    'dispute_answered',
    'tests_unlocked',
    'tests_passed_early',
    'already_done',
    'code_kept',
    'tests_put_back',
  ]),
  by: z.string().nullable(),
  text: z.string(),
});
export type TaskNote = z.infer<typeof TaskNote>;

/** What a planner changed in the spec while it revised the plan. A criterion's `was` or `text` is null if it was added or dropped. */
export const SpecAmendment = z.object({
  agent: z.string(),
  /** The spec's text before, if that changed. */
  specWas: z.string().nullable(),
  acceptance: z.array(z.object({ id: z.string(), was: z.string().nullable(), text: z.string().nullable() })),
});
export type SpecAmendment = z.infer<typeof SpecAmendment>;

/** What a writer of the task `task` left for later tasks. An action is open until it has an outcome. */
export const Handoff = z.object({
  id: z.string(),
  kind: z.enum(['note', 'action']),
  text: z.string(),
  task: z.string(),
  by: z.string(),
  outcome: z
    .object({ is: z.enum(['dealt_with', 'waived']), by: z.string(), task: z.string().nullable(), note: z.string() })
    .nullable(),
});
export type Handoff = z.infer<typeof Handoff>;

export const Plan = z.object({
  hash: z.string(),
  overview: z.string(),
  approved: z.boolean(),
  tasks: z.array(PlanTask.extend({ phase: TaskPhase, notes: z.array(TaskNote) })),
  amendments: z.array(SpecAmendment),
  handoffs: z.array(Handoff),
});
export type Plan = z.infer<typeof Plan>;

export const ChecklistItem = z.object({ step: z.int(), stepTitle: z.string(), text: z.string(), done: z.boolean() });
export type ChecklistItem = z.infer<typeof ChecklistItem>;
