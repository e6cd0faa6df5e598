import { z } from 'zod';
import { Proof } from './proof.ts';
import { Run } from './run.ts';
import { AgentCall } from './steps.ts';

/** What is worth keeping of a run: no live state, no paths of the server's machine, and no output of processes. */
export const ExportedRun = Run.pick({
  id: true,
  title: true,
  mode: true,
  state: true,
  reason: true,
  detail: true,
  basis: true,
  branch: true,
  base: true,
  baseRef: true,
  head: true,
  submittedBy: true,
  createdAt: true,
  updatedAt: true,
  task: true,
  acceptance: true,
  scope: true,
  issue: true,
  flags: true,
  warnings: true,
  unconfined: true,
  heads: true,
  concerns: true,
  lessons: true,
  verification: true,
  reviews: true,
  findings: true,
  revisions: true,
  adjudications: true,
  clearances: true,
  waivers: true,
  pullRequest: true,
  pushed: true,
  usage: true,
  workingMs: true,
}).extend({
  settings: z.object({ review: Run.shape.settings.shape.review }),
  proof: Proof.omit({ output: true }).nullable(),
  checks: z.array(Run.shape.checks.element.omit({ output: true })),
  steps: z.array(AgentCall.omit({ failure: true, lastTool: true })),
});
export type ExportedRun = z.infer<typeof ExportedRun>;
