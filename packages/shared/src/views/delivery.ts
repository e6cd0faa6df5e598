import { z } from 'zod';

export const PullRequest = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  head: z.string(),
  ci: z.enum(['none', 'pending', 'passed', 'failed']).describe("The forge's own checks at that head."),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** An issue on the forge, as the fields of a request to submit. */
export const IssueTask = z.object({
  issue: z.int(),
  title: z.string(),
  task: z.string(),
  acceptance: z.array(z.string()),
});
export type IssueTask = z.infer<typeof IssueTask>;
