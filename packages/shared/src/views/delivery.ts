import { z } from 'zod';

export const PullRequest = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  head: z.string(),
  ci: z.enum(['none', 'pending', 'passed', 'failed']).describe("The forge's own checks at that head."),
  mergeState: z
    .enum(['conflicting', 'blocked', 'queued'])
    .optional()
    .describe("It conflicts with its base, has yet to meet the repository's rules, or is in the forge's merge queue."),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** The last push of a run's branch under `deliver: push`. */
export const PushedBranch = z.object({
  remote: z.string().describe("The remote's name."),
  head: z.string(),
  link: z.string().nullable().describe('The http(s) address that the remote printed for a merge request.'),
});
export type PushedBranch = z.infer<typeof PushedBranch>;

/** An issue on the forge, as the fields of a request to submit. */
export const IssueTask = z.object({
  issue: z.int(),
  title: z.string(),
  task: z.string(),
  acceptance: z.array(z.string()),
});
export type IssueTask = z.infer<typeof IssueTask>;
