// What the review of the head left out, was overruled in, or was unsure of.
import { COVER_LABELS, clip, isAdjudicator, nameSome, oneLine } from '@countersign/shared/wording';
import { isUnsureApproval } from '../../answers/review.ts';
import { failedWhenSetAside } from '../../model/reproductions.ts';
import { type FindingRecord, isUnsettled, type RunRecord } from '../../model/run.ts';
import { type AgentStep, isAgentStep } from '../../model/steps.ts';
import { clearancesAtHead, clearedBy, clearedByOperator, lensSettled } from '../gate.ts';
import { isBlocking, lensesOf } from '../rounds.ts';
import { isOverruled, waivedFindings, waiverOf } from '../waivers.ts';
import { holding, present, type Remark } from './remark.ts';

const quote = (words: string): string => `"${clip(oneLine(words), 200)}"`;
const idsOf = (findings: FindingRecord[]): string[] => findings.map(({ id }) => id);

const reviewCallsAtHead = (run: RunRecord): AgentStep[] =>
  run.steps
    .filter(isAgentStep)
    .filter(({ order }) => order.role === 'review' && order.task === null && order.subject === run.head);

/** A waived suggestion, or a waived finding on the plan, counts too once a rejection of the head rests on it. */
const wouldBlock = (run: RunRecord, finding: FindingRecord): boolean =>
  (finding.lens !== 'plan' && (isBlocking(run, finding) || failedWhenSetAside(finding))) ||
  run.review.verdicts.some(
    (review) => review.head === run.head && review.restsOn.includes(finding.id) && isOverruled(run, review),
  );

/** Reviewers were told to pass over these, so their approval leaves them out. */
const waivedBlockers = (run: RunRecord, by: 'adjudicator' | 'operator'): FindingRecord[] =>
  waivedFindings(run).filter(
    (finding) =>
      wouldBlock(run, finding) && isAdjudicator(waiverOf(run, finding.id)?.by ?? '') === (by === 'adjudicator'),
  );

/** A clearance covers one head, but the reproductions that it sets aside are not run on later ones either. */
const reproducedAndCleared = ({ review }: RunRecord): FindingRecord[] =>
  review.findings.filter((finding) => {
    const note = finding.history.at(-1);
    return failedWhenSetAside(finding) && note?.kind === 'accepted' && isAdjudicator(note.by);
  });

function adjudicated(run: RunRecord): Remark | null {
  const dismissed = nameSome(idsOf([...waivedBlockers(run, 'adjudicator'), ...reproducedAndCleared(run)]));
  if (clearedBy(run) === 'adjudicator')
    return holding(
      'adjudicated',
      'A reviewer objected, and an adjudicator overruled it.',
      'only an adjudicator cleared it',
    );
  if (dismissed === '') return null;
  return holding('adjudicated', `An adjudicator dismissed ${dismissed}.`, `only an adjudicator dismissed ${dismissed}`);
}

/** Two agents have overruled the one thing that was measured against the change, and no person has seen it. */
function setAside({ review }: RunRecord): Remark | null {
  const withdrawn = review.findings.filter(
    (finding) => failedWhenSetAside(finding) && finding.history.at(-1)?.kind === 'withdrawn',
  );
  if (!withdrawn[0]) return null;
  const text = `The writer and a reviewer agreed to set aside the failing reproduction of ${nameSome(idsOf(withdrawn))}: ${quote(withdrawn[0].text)}`;
  return holding('set_aside', text, 'only agents set a failing reproduction aside');
}

/** An operator's clearance of the review makes up for each of these. */
const gapsInReview = (run: RunRecord): Remark[] =>
  present([
    lensesOf(run).length === 0 && holding('unreviewed', 'Review is switched off for it.', 'nobody reviewed it'),
    reviewCallsAtHead(run).some(({ omitted }) => omitted === 'source') &&
      holding(
        'truncated',
        'The diff that was reviewed left some code out.',
        'its review was not shown all of its code',
      ),
    reviewCallsAtHead(run).some(({ omitted }) => omitted === 'generated_code') && {
      code: 'unread_generated',
      text: 'It changes generated, vendored or compiled code that the reviewed diff could not hold.',
    },
    adjudicated(run),
    setAside(run),
  ]);

function cleared(run: RunRecord): Remark | null {
  const clearances = clearancesAtHead(run).filter(({ covers }) => covers !== 'lens');
  const isReviewedAnyway = (): boolean => {
    const lenses = lensesOf(run);
    const uncleared = { ...run, review: { ...run.review, clearances: [] } };
    return lenses.length > 0 && lenses.every((lens) => lensSettled(uncleared, { lens, task: null }));
  };
  // The sign-off that `review.approval` asks for overrules nobody.
  const clearance = clearances.findLast(({ covers }) => covers !== 'review' || !isReviewedAnyway());
  if (!clearance) return null;
  const { by, covers } = clearance;
  return { code: 'cleared', text: `It was cleared by ${by} past ${COVER_LABELS[covers]}.` };
}

/** Suggestions are left out, since nearly every review has some. */
function reviewersDoubt(run: RunRecord): string | null {
  const serious = run.review.findings.filter(
    (finding) =>
      finding.lens !== 'plan' && isUnsettled(finding) && finding.severity !== 'suggestion' && !isBlocking(run, finding),
  );
  if (serious[0]) return `Review left ${nameSome(idsOf(serious))} open: ${quote(serious[0].text)}`;
  const isUnsure = ({ id, defect }: AgentStep): boolean =>
    isUnsureApproval(defect) ||
    run.review.verdicts.some(
      ({ stepId, verdict, confidence, voided }) =>
        stepId === id && verdict === 'approve' && confidence === 'low' && !voided,
    );
  const unsure = reviewCallsAtHead(run).find(isUnsure);
  return unsure ? `${unsure.order.agent} approved it only with low confidence.` : null;
}

function writersDoubt({ work: { concerns } }: RunRecord): string | null {
  const latest = concerns.at(-1);
  if (latest === undefined) return null;
  return `The writer has ${concerns.length > 1 ? `${concerns.length} concerns. The latest` : 'a concern'}: ${quote(latest)}`;
}

export function remarksOnReview(run: RunRecord): Remark[] {
  const waived = idsOf(waivedBlockers(run, 'operator'));
  const [reviewers, writers] = [reviewersDoubt(run), writersDoubt(run)];
  return present([
    ...(clearedByOperator(run) ? [] : gapsInReview(run)),
    cleared(run),
    waived.length > 0 && { code: 'waived', text: `An operator waived ${nameSome(waived)}.` },
    reviewers !== null && { code: 'reviewer_doubt', text: reviewers },
    writers !== null && { code: 'writer_doubt', text: writers },
  ]);
}
