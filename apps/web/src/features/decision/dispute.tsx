import type { Adjudication, Finding, Run } from '@countersign/shared';
import { LENS_LABELS, lowerFirst } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { FindingText, NOTE_LABELS, unsettledFindings } from '../../domain/status/finding.tsx';
import { Ruling } from '../../domain/status/rulings.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Subsection } from '../../ui/layout.tsx';
import { Markdown } from '../../ui/text.tsx';

const PAIR = 'grid gap-x-6 gap-y-2 md:grid-cols-2';

/** After the last review round: the open findings, the writer's replies, and the adjudicator's reasons. */
export function Dispute({ run }: { run: Run }): ReactNode {
  const findings = unsettledFindings(run);
  const rejection = run.reviews.findLast(({ verdict }) => verdict === 'changes_required');
  // A reproduction can hold a head that no reviewer has rejected.
  const reproduced = findings.find(({ reproductionState }) => reproductionState === 'failing');
  const objection = reproduced && rejection?.head !== run.head ? { lens: reproduced.lens, head: run.head } : rejection;
  const atHead = run.adjudications.filter(({ head, voided }) => !voided && head === (objection?.head ?? run.head));
  const rulings = atHead.filter(({ lens }) => lens === objection?.lens);
  return (
    <div className="grid gap-x-6 gap-y-4 lg:grid-cols-3">
      <div className="min-w-0 space-y-2 lg:col-span-2">
        <div className={`${PAIR} font-medium text-soft text-xs`}>
          <h3>Open findings</h3>
          <p aria-hidden className="max-md:hidden">
            The writer's replies
          </p>
        </div>
        {findings.length === 0 && (
          <Markdown>{rejection?.summary ?? 'The reviewer asked for changes and named no finding.'}</Markdown>
        )}
        <ul className="divide-y">
          {findings.map((finding, index) => (
            <li key={finding.id} className={`${PAIR} py-3 first:pt-0 last:pb-0`}>
              <FindingText finding={finding} runId={run.id} />
              <Reply finding={finding} concerns={index === 0 ? run.concerns : []} />
            </li>
          ))}
        </ul>
      </div>
      <Subsection title="The adjudicator's reasons" className="max-lg:border-t max-lg:pt-4 lg:border-l lg:pl-6">
        {rulings.length === 0 && <p className="text-soft">{whyNoRuling(run, atHead[0])}</p>}
        {rulings.map((ruling) => (
          <Ruling key={`${ruling.agent} ${ruling.at}`} ruling={ruling} />
        ))}
      </Subsection>
    </div>
  );
}

function whyNoRuling({ planning }: Run, ofAnotherLens: Adjudication | undefined): string {
  if (!ofAnotherLens) return `No adjudicator was asked about this ${planning ? 'plan' : 'commit'}.`;
  const review = lowerFirst(LENS_LABELS[ofAnotherLens.lens]);
  return `No adjudicator has seen these findings. A commit is adjudicated once, and that was for the ${review}.`;
}

function Reply({ finding, concerns }: { finding: Finding; concerns: string[] }): ReactNode {
  const reply = finding.history.findLast(({ kind }) => kind === 'fixed' || kind === 'disputed');
  return (
    <div className="min-w-0 space-y-1 max-md:border-l-2 max-md:pl-3">
      {reply ? (
        <>
          <div className="flex items-center gap-2 text-soft text-xs">
            <span className="font-semibold text-ink">{reply.by}</span>
            <Badge>{NOTE_LABELS[reply.kind]}</Badge>
            after round {reply.round}
          </div>
          {reply.note && <Markdown>{reply.note}</Markdown>}
        </>
      ) : (
        <p className="text-soft">The writer has not replied to this.</p>
      )}
      {concerns.map((concern) => (
        <Markdown key={concern} lead="The writer's own concern">
          {concern}
        </Markdown>
      ))}
    </div>
  );
}
