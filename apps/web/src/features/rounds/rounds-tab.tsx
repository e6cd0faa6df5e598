import type { Revision, Run } from '@countersign/shared';
import { MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { MakeLesson } from '../../domain/lessons/make-lesson.tsx';
import { ClearanceText, Ruling, WaiverText } from '../../domain/status/rulings.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { FindingsGrid } from './findings-grid.tsx';
import { answeredReviews, Reviews } from './reviews.tsx';

function revisionText({ by, message, comments, question, acceptance, spec }: Revision): string {
  return [
    question ? `The agent asked: ${question}\n${by} answered: ${message}` : `${by} asked for a revision: ${message}`,
    ...comments.map(({ file, line, text }) => `\`${file}${line ? `:${line}` : ''}\` ${text}`),
    ...acceptance.map(({ id, was, text }) => `${id} was amended from “${was}” to “${text}”`),
    ...(spec === null ? [] : ['The spec was amended.']),
  ].join('\n');
}

function RevisionText({ runId, revision }: { runId: string; revision: Revision }): ReactNode {
  return (
    <div className="flex items-start justify-between gap-2 *:min-w-0">
      <TextWithCode>{revisionText(revision)}</TextWithCode>
      <MakeLesson run={runId} words={revision.message} />
    </div>
  );
}

function decisionsOf(run: Run): { at: string; key: string; text: ReactNode }[] {
  return [
    ...run.adjudications.map((ruling) => ({ at: ruling.at, text: <Ruling ruling={ruling} /> })),
    ...run.waivers.map((waiver) => ({ at: waiver.at, text: <WaiverText waiver={waiver} /> })),
    ...run.clearances.map((clearance) => ({ at: clearance.at, text: <ClearanceText clearance={clearance} /> })),
    ...run.revisions.map((each) => ({ at: each.at, text: <RevisionText runId={run.id} revision={each} /> })),
  ]
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
    .map((decision, place) => ({ ...decision, key: String(place) }));
}

export function RoundsTab({ run }: { run: Run }): ReactNode {
  const decisions = decisionsOf(run);
  if (answeredReviews(run).length + decisions.length === 0)
    return (
      <div className="card">
        <Empty icon={MessagesSquare} title="No review yet">
          {run.settings.review.policy === 'off'
            ? 'Review is turned off for this run.'
            : `Review starts once ${run.planning ? 'there is a plan' : 'a commit has passed its checks'}.`}
        </Empty>
      </div>
    );
  return (
    <div className="space-y-4">
      {run.findings.length > 0 && <FindingsGrid run={run} />}
      <div className={decisions.length > 0 ? 'grid items-start gap-4 lg:grid-cols-[3fr_2fr]' : undefined}>
        <Reviews run={run} />
        {decisions.length > 0 && (
          <Panel title="Rulings and revisions">
            <ol className="divide-y">
              {decisions.map(({ key, text }) => (
                <li key={key} className="px-4 py-3">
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
