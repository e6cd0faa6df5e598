import { z } from 'zod';

export const FileDiff = z.object({
  path: z.string(),
  oldPath: z.string().nullable(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  additions: z.int(),
  deletions: z.int(),
  binary: z.boolean(),
  patch: z.string().nullable().describe("The file's part of the git diff, with its header. Null when too large."),
});
export type FileDiff = z.infer<typeof FileDiff>;

/** In place of a commit at the end of a diff: the run's files as they are now. */
export const WORKTREE = 'worktree';

export const Diff = z.object({ from: z.string(), to: z.string(), files: z.array(FileDiff) });
export type Diff = z.infer<typeof Diff>;
