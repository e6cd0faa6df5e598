import { z } from 'zod';
import { RunSettings } from '../settings/run.ts';
import { Mode } from '../vocabulary.ts';

/** What a rerun would ask for if nothing were changed: the part of a run's request that can be edited. */
export const RerunRequest = z.object({
  repo: z.string(),
  task: z.string(),
  title: z.string().nullable(),
  acceptance: z.array(z.string()).describe('As amended since.'),
  mode: Mode,
  base: z.string().nullable(),
  after: z.array(z.string()).describe('Without the runs whose work was rejected.'),
});
export type RerunRequest = z.infer<typeof RerunRequest>;

export const SubmitPreview = z.object({
  repo: z.string().describe("The repository's top folder."),
  settings: RunSettings.describe('With the budget that the run would start with, and the values of `env` hidden.'),
  perTask: z
    .object({ usd: z.number(), time: z.number().describe('In milliseconds.'), calls: z.number() })
    .describe('What each task of a plan after the first would add to that budget.'),
  steps: z.int().describe('How many a checklist has.'),
  acceptance: z.array(z.string()).describe("The criteria that a checklist's own text gives."),
  problem: z.string().nullable().describe('Why the task cannot be read as a checklist.'),
  warnings: z.array(z.string()).describe('What a submission would warn of, such as uncommitted changes.'),
});
export type SubmitPreview = z.infer<typeof SubmitPreview>;
