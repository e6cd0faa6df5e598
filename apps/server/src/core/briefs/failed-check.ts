import { checkName } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { checksAtHead, failureVerb, firstFailure } from '../policy/checks.ts';
import { verificationAtHead } from '../policy/gate.ts';
import type { Evidence, EvidenceWanted } from './evidence.ts';
import { type BriefText, fenced, paragraphs } from './markdown.ts';

/** The log of the check that fails at the head, for a writer who is asked to mend it. */
export function checkLogWanted(run: RunRecord): EvidenceWanted['checkLog'] {
  const [stepId, failure] = [verificationAtHead(run)?.stepId, firstFailure(checksAtHead(run))];
  const cause = run.work.assignment?.cause;
  if (!stepId || !failure || (cause !== 'checks' && cause !== 'revision')) return undefined;
  return { stepId, command: failure.command };
}

export function failedCheck(run: RunRecord): BriefText {
  const failure = firstFailure(checksAtHead(run));
  return (
    failure &&
    paragraphs(
      `The check \`${checkName(failure.command)}\` ${failureVerb(failure)}. Its output, or of a long one the first failures and the end:`,
      fenced(failure.output),
      'Checks run in a clean checkout of the commit, so paths in their output may not be yours, and files that you left where git ignores them are not there.',
    )
  );
}

export const checkLogNotice = ({ checkLog }: Evidence): BriefText =>
  checkLog &&
  "The check's whole output is in `.countersign/check.log`, which is never committed. It may be long, so search it.";
