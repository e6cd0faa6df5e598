import { Finding, Run, RunSummary } from '@countersign/shared';
import { clip, proofSentences, runHeadline } from '@countersign/shared/wording';
import { z } from 'zod';
import { isUnsettled } from '../core/model/run.ts';

// A whole Run would fill the caller's context window. These hold what an agent needs in order to go on or to report.

const MOST_FINDINGS = 20;
const LONGEST_TEXT = 2000;

export const RunLine = RunSummary.pick({
  id: true,
  title: true,
  repo: true,
  batch: true,
  state: true,
  reason: true,
  branch: true,
  flags: true,
}).extend({
  headline: z.string(),
  costUsd: z.number().nullable(),
});

export const RunReport = RunLine.extend({
  ...Run.pick({ version: true, detail: true, stage: true, base: true, head: true, basis: true, verification: true })
    .shape,
  ...Run.pick({ evidence: true, warnings: true, pullRequest: true, pushed: true }).shape,
  proof: z.array(z.string()).describe('What the probes of the tests found at the head, in sentences.'),
  openFindings: z.array(
    Finding.pick({ id: true, severity: true, text: true, file: true, line: true, reproduction: true }),
  ),
  moreFindings: z.int().describe('Open findings that are not listed.'),
  next: z.string().describe('What to do now.'),
  url: z.string().describe("The run's page, for a person."),
});

export const lineOf = (run: RunSummary): z.infer<typeof RunLine> =>
  RunLine.parse({ ...run, headline: runHeadline(run), costUsd: run.usage.usd });

function nextFor({ state, reason, branch, flags, actions, takenBack }: Run): string {
  if (actions.includes('answer'))
    return 'Its writer asks the question in evidence. If you know what your user wants, call answer_run. If not, ask your user.';
  if (reason === 'batch_budget') return "Only a person can raise its batch's limit. Tell your user.";
  switch (state) {
    case 'needs_operator':
    case 'paused':
      return 'Only a person can move this run on. Tell your user what it waits for, and give them the url.';
    case 'ready':
      return `The work is on the branch ${branch}. Merging it is your user's decision.${flags.length > 0 ? ' Tell them of its flags first.' : ''}`;
    case 'merged':
      return takenBack
        ? 'The work was merged, and someone has since taken it off the base branch. Do not rely on it, and tell your user.'
        : 'The work is merged.';
    case 'stopped':
    case 'rejected':
      return `The run has ended. Whatever it wrote is kept on the branch ${branch}, and is not approved.`;
    default:
      return 'The run is under way. Call wait_for_run.';
  }
}

export function reportOf(run: Run, serverUrl: string): z.infer<typeof RunReport> {
  const open = run.findings.filter(isUnsettled);
  return RunReport.parse({
    ...run,
    ...lineOf(run),
    evidence: run.evidence && clip(run.evidence, LONGEST_TEXT),
    proof: proofSentences(run.proof),
    openFindings: open.slice(0, MOST_FINDINGS).map((each) => ({ ...each, text: clip(each.text, LONGEST_TEXT) })),
    moreFindings: Math.max(0, open.length - MOST_FINDINGS),
    next: nextFor(run),
    url: `${serverUrl}/runs/${run.id}`,
  });
}
