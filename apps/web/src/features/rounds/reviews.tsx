import type { AgentCall, CriterionReport, Lens, Review, Run } from '@countersign/shared';
import { agentName, LENS_LABELS, verdictLabel } from '@countersign/shared/wording';
import { CircleDashed, Info } from 'lucide-react';
import type { ReactNode } from 'react';
import { BAD, GOOD, reviewStyle, SKIPPED } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { Badge, StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Hash, Markdown } from '../../ui/text.tsx';

const CRITERION_STYLES: Record<CriterionReport['status'], StatusStyle & { label: string }> = {
  met: { ...GOOD, label: 'Met' },
  partial: { tone: 'warn', icon: CircleDashed, label: 'Partly met' },
  not_met: { ...BAD, label: 'Not met' },
  advisory: { tone: 'neutral', icon: Info, label: 'Advisory' },
};

type ReviewCall = AgentCall & { lens: Lens };

/** The reviewers' calls that ended in an answer, whether or not it counted. */
export const answeredReviews = ({ steps }: Run): ReviewCall[] =>
  steps.filter((call): call is ReviewCall => call.role === 'review' && call.exit === 'completed');

export function Reviews({ run }: { run: Run }): ReactNode {
  const calls = answeredReviews(run);
  return (
    <Panel title="Reviews">
      <ol className="divide-y">
        {calls.length === 0 && <li className="p-4 text-soft">No reviewer has given a verdict.</li>}
        {calls.map((call) => (
          <ReviewItem key={call.id} run={run} call={call} />
        ))}
      </ol>
    </Panel>
  );
}

function ReviewItem({ run, call }: { run: Run; call: ReviewCall }): ReactNode {
  const review = run.reviews.find(({ stepId }) => stepId === call.id);
  const words = review ? review.summary : call.unusable;
  return (
    <li className="space-y-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <h3 className="font-medium">
          {LENS_LABELS[call.lens]}
          {call.task && ` of ${call.task}`}, round {call.round}
        </h3>
        <Badge {...(review ? reviewStyle(review) : SKIPPED)}>{review ? verdictLabel(review) : 'Did not count'}</Badge>
        {review?.selfReview && <Badge tone="warn">Self-review</Badge>}
        {review?.wroteEarlier && <Badge tone="neutral">Reviewer wrote an earlier part</Badge>}
        {review?.truncated && <Badge tone="warn">Saw part of the diff</Badge>}
        <span className="text-soft text-xs sm:ml-auto">
          <TabLink runId={run.id} tab="transcript" step={call.id}>
            {agentName({ agent: call.agent, standsInFor: call.fallbackFrom })}
          </TabLink>{' '}
          <Subject run={run} call={call} />
          {review?.confidence && `, ${review.confidence} confidence`}
        </span>
      </div>
      {words && <Markdown>{words}</Markdown>}
      {review?.criteria.map((report) => (
        <Criterion key={report.id} run={run} review={review} report={report} />
      ))}
    </li>
  );
}

function Subject({ run, call }: { run: Run; call: ReviewCall }): ReactNode {
  if (call.lens === 'plan' && run.mode === 'checklist') return "on the step's list";
  return (
    <>
      {call.lens === 'plan' ? 'on plan' : 'at'} <Hash>{call.head}</Hash>
    </>
  );
}

/** As it read when the review began, before any later amendment. */
function criterionText({ revisions, acceptance }: Run, id: string, reviewedAt: string): string {
  const amendments = revisions.filter(({ at }) => at > reviewedAt).flatMap((revision) => revision.acceptance);
  return amendments.find((each) => each.id === id)?.was ?? acceptance.find((each) => each.id === id)?.text ?? '';
}

function Criterion({ run, review, report }: { run: Run; review: Review; report: CriterionReport }): ReactNode {
  const { id, status, note } = report;
  const { label, ...style } = CRITERION_STYLES[status];
  const isWaived = review.waivedCriteria.includes(id);
  const outcome = `${label}${isWaived ? ', waived' : ''}`;
  const startedAt = run.steps.find((call) => call.id === review.stepId)?.startedAt ?? review.at;
  return (
    <div className="flex gap-2 text-soft">
      <StatusIcon
        {...style}
        tone={review.voided || isWaived ? 'neutral' : style.tone}
        label={label}
        className="mt-[3px]"
      />
      <span className="min-w-8 shrink-0">{id}</span>
      <div className="min-w-0">
        <Markdown>{criterionText(run, id, startedAt)}</Markdown>
        {status !== 'met' && (
          <div className="text-ink">{note ? <Markdown lead={outcome}>{note}</Markdown> : outcome}</div>
        )}
      </div>
    </div>
  );
}
