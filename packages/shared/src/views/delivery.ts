import { z } from 'zod';

export const PullRequest = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  head: z.string(),
  ci: z.enum(['none', 'pending', 'passed', 'failed']).describe("The forge's own checks at that head."),
});
export type PullRequest = z.infer<typeof PullRequest>;
