import { z } from 'zod';

/** What the probes found out about one commit. */
export const Proof = z.object({
  head: z.string().describe('Like a verdict, a proof covers no other commit.'),
  stepId: z.string().nullable().describe('The step whose transcript has every try. Null if nothing had to run.'),
  oldTests: z
    .enum(['passed', 'failed', 'skipped', 'inconclusive'])
    .describe("The new code under the base's tests. `skipped`: proof is off, or there is no `test` command."),
  newTests: z
    .enum(['proved', 'unproved', 'none', 'skipped', 'inconclusive'])
    .describe("The base's code under the new tests, which is `proved` if they fail. `none`: no test was touched."),
  failsOwnTests: z
    .literal(true)
    .optional()
    .describe('The `test` command fails on the commit itself, which can happen where it is not among the checks.'),
  unnoticed: z
    .array(z.object({ file: z.string(), line: z.int() }))
    .describe('Hunks of code that can be undone without a test failing, by their first changed line at the head.'),
  hunks: z
    .object({ total: z.int(), untried: z.int() })
    .describe('Hunks of code in the change, and how many have no answer. The rest, but for `unnoticed`, were noticed.'),
  unanswered: z
    .array(z.enum(['oldTests', 'newTests', 'hunks']))
    .optional()
    .describe(
      'The probes whose lack of an answer leaves a doubt about the commit. A base without tests leaves none, nor do tests that hang without the change. `hunks`: fewer than three got one, and fewer than half.',
    ),
  changedTests: z
    .array(z.string())
    .describe("The base's tests, fixtures, runner settings and test scripts that the change edits or deletes."),
  output: z
    .object({ oldTests: z.string(), newTests: z.string() })
    .describe('What each of these probes printed, cut down to the failure. Empty if it did not run.'),
  notes: z.array(z.string()).describe('Sentences that say why a probe is inconclusive, or hunks were not tried.'),
});
export type Proof = z.infer<typeof Proof>;
