import type { CriterionReport, Review, Run } from '@countersign/shared';
import { agentName, LENS_LABELS, VERDICT_LABELS } from '@countersign/shared/wording';
import { CircleDashed, Info, MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { ClearanceText, Ruling } from '../../domain/status/rulings.tsx';
import { BAD, GOOD, VERDICT_STYLES } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { Badge, StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { Hash, TextWithCode } from '../../ui/text.tsx';
import { FindingsGrid } from './findings-grid.tsx';

const CRITERION_STYLES: Record<CriterionReport['status'], StatusStyle & { label: string }> = {
  met: { ...GOOD, label: 'Met' },
  partial: { tone: 'warn', icon: CircleDashed, label: 'Partly met' },
  not_met: { ...BAD, label: 'Not met' },
  advisory: { tone: 'neutral', icon: Info, label: 'Advisory' },
};

export function RoundsTab({ run }: { run: Run }): ReactNode {
  const decisions = [
    ...run.adjudications.map((ruling) => ({ at: ruling.at, by: ruling.agent, text: <Ruling ruling={ruling} /> })),
    ...run.clearances.map((clearance) => ({
      at: clearance.at,
      by: clearance.by,
      text: <ClearanceText clearance={clearance} />,
    })),
    ...run.revisions.map(({ at, by, message, comments, question }) => ({
      at,
      by,
      text: (
        <TextWithCode>
          {[
            question
              ? `The agent asked: ${question}\n${by} answered: ${message}`
              : `${by} asked for a revision: ${message}`,
            ...comments.map(({ file, line, text }) => `\`${file}${line ? `:${line}` : ''}\` ${text}`),
          ].join('\n')}
        </TextWithCode>
      ),
    })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (run.reviews.length + decisions.length === 0)
    return (
      <div className="card">
        <Empty icon={MessagesSquare} title="No review yet">
          {run.settings.review.policy === 'off'
            ? 'Review is turned off for this run.'
            : 'Review starts once a commit has passed its checks.'}
        </Empty>
      </div>
    );
  return (
    <div className="space-y-4">
      {run.findings.length > 0 && <FindingsGrid run={run} />}
      <div className={decisions.length > 0 ? 'grid items-start gap-4 lg:grid-cols-[3fr_2fr]' : undefined}>
        <Panel title="Reviews">
          <ol className="divide-y">
            {run.reviews.length === 0 && <li className="p-4 text-soft">No reviewer has given a verdict.</li>}
            {run.reviews.map((review) => (
              <ReviewItem key={review.stepId} run={run} review={review} />
            ))}
          </ol>
        </Panel>
        {decisions.length > 0 && (
          <Panel title="Adjudications, clearances and revisions">
            <ol className="divide-y">
              {decisions.map(({ at, by, text }) => (
                <li key={`${at} ${by}`} className="px-4 py-3">
                  {text}
                </li>
              ))}
            </ol>
          </Panel>
        )}
      </div>
    </div>
  );
}

function ReviewItem({ run, review }: { run: Run; review: Review }): ReactNode {
  return (
    <li className="space-y-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <h3 className="font-medium">
          {LENS_LABELS[review.lens]}
          {review.task && ` of ${review.task}`}, round {review.round}
        </h3>
        <Badge {...VERDICT_STYLES[review.verdict]}>{VERDICT_LABELS[review.verdict]}</Badge>
        {review.selfReview && <Badge tone="warn">Self-review</Badge>}
        {review.truncated && <Badge tone="warn">Saw part of the diff</Badge>}
        <span className="text-soft text-xs sm:ml-auto">
          <TabLink runId={run.id} tab="transcript" step={review.stepId}>
            {agentName(review)}
          </TabLink>{' '}
          at <Hash>{review.head}</Hash>
          {review.confidence && `, ${review.confidence} confidence`}
        </span>
      </div>
      {review.summary && <TextWithCode>{review.summary}</TextWithCode>}
      {review.criteria.map(({ id, status, note }) => (
        <div key={id} className="flex gap-2 text-soft">
          <StatusIcon {...CRITERION_STYLES[status]} className="mt-[3px]" />
          <span className="min-w-8 shrink-0">{id}</span>
          <div className="min-w-0">
            <TextWithCode>{run.acceptance.find((criterion) => criterion.id === id)?.text ?? ''}</TextWithCode>
            {status !== 'met' && (
              <p className="text-ink">{`${CRITERION_STYLES[status].label}${note ? `: ${note}` : ''}`}</p>
            )}
          </div>
        </div>
      ))}
    </li>
  );
}
