import { z } from 'zod';

export const FileDiff = z.object({
  path: z.string(),
  oldPath: z.string().nullable(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  oldMode: z.string().nullable().describe("git's mode, such as 100755 for an executable or 120000 for a link."),
  newMode: z.string().nullable(),
  additions: z.int(),
  deletions: z.int(),
  binary: z.boolean(),
  decrypted: z.literal(true).optional().describe('git-crypt encrypts it, and the patch has its lines in the clear.'),
  patch: z.string().nullable().describe("The file's part of the git diff, with its header. Null when too large."),
});
export type FileDiff = z.infer<typeof FileDiff>;

/** In place of a commit at the end of a diff: the run's files as they are now. */
export const WORKTREE = 'worktree';

export const Diff = z.object({ from: z.string(), to: z.string(), files: z.array(FileDiff) });
export type Diff = z.infer<typeof Diff>;

/** The place in the repository that a finding names. */
export const FindingSource = z.object({
  finding: z.string(),
  path: z.string().describe('From the top of the repository, however the reviewer wrote it.'),
  line: z.int().nullable(),
  excerpt: z
    .array(z.object({ line: z.int(), text: z.string() }))
    .describe('That line and its neighbours, at the commit where the finding was raised.'),
});
export type FindingSource = z.infer<typeof FindingSource>;
