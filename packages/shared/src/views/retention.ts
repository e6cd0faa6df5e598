import { z } from 'zod';

export const PrunedRun = z.object({
  id: z.string(),
  title: z.string(),
  worktree: z.boolean().describe('Its worktree was freed.'),
  transcripts: z.int().describe('How many steps lost their brief and transcript.'),
  kept: z.string().nullable().describe('Why its worktree stays, although it was due.'),
  movedTo: z.string().optional().describe("The folder that now holds a person's ignored files from its worktree."),
});
export type PrunedRun = z.infer<typeof PrunedRun>;

export const PruneReport = z.object({
  dryRun: z.boolean().describe('Nothing was done; the rest says what is due.'),
  runs: z.array(PrunedRun),
  baseChecks: z.int().describe('How many remembered results of checks on a base were forgotten.'),
  checkouts: z.int().describe('How many unused clean checkouts and saved installs were removed.'),
  caches: z.int().describe('How many repositories had their unused package caches removed.'),
});
export type PruneReport = z.infer<typeof PruneReport>;
