import { IssueTask, SubmitRequest } from '@countersign/shared';
import { z } from 'zod';
import { route, router } from '../procedure.ts';

export const issues = router({
  get: route('GET', '/issues/{number}', {
    // It reads with the server's token, from a repository that the caller names.
    role: 'operator',
    summary: 'Read a GitHub issue as a task, ready to submit',
    input: z.object({ number: z.int().min(1), repo: SubmitRequest.shape.repo }),
    output: IssueTask,
  }).query(({ ctx, input }) => ctx.plane.issue(input.repo, input.number)),
});
