import type { RunRecord } from './run.ts';

/**
 * Whether a clearance of the checks is, at this moment, one of the pull request's checks. Before the run has published
 * its head, that holds only if they fail and its own do not.
 */
export function clearanceConcernsCi({ head, checks: { verification }, forge }: RunRecord): boolean {
  const ci = forge.pullRequest?.head === head ? forge.pullRequest.ci : null;
  if (forge.published === head) return ci === 'failed' || ci === 'pending';
  return ci === 'failed' && verification?.head === head && ['passed', 'skipped'].includes(verification.status);
}
