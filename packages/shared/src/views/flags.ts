import { z } from 'zod';

/** In the order in which a run lists them, the most serious first. */
export const FlagCode = z.enum([
  'old_tests_fail',
  'inconclusive',
  'unverified',
  'unreviewed',
  'truncated',
  'adjudicated',
  'cleared',
  'waived',
  'set_aside',
  'outside_scope',
  'incomplete',
  'untested',
  'unproved',
  'unnoticed',
  'unprobed',
  'unread_generated',
  'reviewer_doubt',
  'writer_doubt',
  'flaky',
  'hook_skipped',
  'ci_changed',
  'rules_changed',
  'dependencies_changed',
  'large',
  'holds_flagged_work',
]);
export type FlagCode = z.infer<typeof FlagCode>;

/** A reason for a person to look at a run before it is merged. */
export const Flag = z.object({ code: FlagCode, text: z.string().describe('Plain text, in whole sentences.') });
export type Flag = z.infer<typeof Flag>;

/** The flags that keep a run from landing unattended, unless `mergeUnattended` lists them. */
export const HoldingFlagCode = FlagCode.extract([
  'unverified',
  'unreviewed',
  'adjudicated',
  'truncated',
  'old_tests_fail',
  'inconclusive',
  'set_aside',
]);
export type HoldingFlagCode = z.infer<typeof HoldingFlagCode>;
