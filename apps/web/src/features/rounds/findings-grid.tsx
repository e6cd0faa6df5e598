import type { Finding, FindingNote, Review, Run } from '@countersign/shared';
import { actorName, LENS_LABELS, plural } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { FindingText, NOTE_LABELS } from '../../domain/status/finding.tsx';
import { FINDING_STYLES } from '../../domain/status/styles.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Disclosure, Panel, Scroller } from '../../ui/layout.tsx';
import { Markdown } from '../../ui/text.tsx';

const NOTE_STYLES: Record<FindingNote['kind'], StatusStyle> = {
  raised: FINDING_STYLES.open,
  reopened: FINDING_STYLES.open,
  withdrawn: FINDING_STYLES.resolved,
  upheld: FINDING_STYLES.open,
  fixed: FINDING_STYLES.proposed,
  disputed: FINDING_STYLES.proposed,
  resolved: FINDING_STYLES.resolved,
  accepted: FINDING_STYLES.accepted,
  waived: FINDING_STYLES.accepted,
};

type Round = Pick<Review, 'lens' | 'task' | 'round'>;

function notesIn({ lens, task, round }: Round, finding: Finding): FindingNote[] {
  return finding.lens === lens && finding.task === task ? finding.history.filter((note) => note.round === round) : [];
}

/** They come from the notes, as a round that a reproduction has failed has no review. */
function roundsWithNotes({ findings }: Run): [string, Round][] {
  const notes = findings
    .flatMap(({ lens, task, history }) => history.map(({ round, at }) => ({ lens, task, round, at })))
    .sort((a, b) => a.at.localeCompare(b.at));
  return [...new Map(notes.map((note) => [`${note.lens} ${note.task} ${note.round}`, note]))];
}

/** A row for each finding, and a column for each round in which something happened to one. */
export function FindingsGrid({ run }: { run: Run }): ReactNode {
  const rounds = roundsWithNotes(run);
  return (
    <Panel title="Findings by round">
      <Scroller label="Findings by round">
        <table className="data-table">
          <thead>
            <tr>
              <th scope="col" className="w-full min-w-56">
                Finding
              </th>
              {rounds.map(([key, { lens, task, round }]) => (
                <th key={key} scope="col" className="min-w-28 border-l max-sm:hidden">
                  {task ?? LENS_LABELS[lens]}, round {round}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {run.findings.map((finding) => (
              <tr key={finding.id}>
                <th scope="row" className="space-y-1 font-normal">
                  <FindingText finding={finding} runId={run.id} withStatus />
                  <History finding={finding} />
                  <Replies finding={finding} />
                </th>
                {rounds.map(([key, round]) => (
                  <td key={key} className="border-l max-sm:hidden">
                    {notesIn(round, finding).map(({ kind, by, at }) => (
                      <span
                        key={`${kind} ${at}`}
                        title={`By ${by}`}
                        className="flex h-5 items-center gap-1.5 whitespace-nowrap text-xs"
                      >
                        <StatusIcon {...NOTE_STYLES[kind]} />
                        {NOTE_LABELS[kind]}
                      </span>
                    ))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </Panel>
  );
}

/** The finding's rounds as a list, for phones, which have no room for a column per round. */
function History({ finding }: { finding: Finding }): ReactNode {
  return (
    <ol className="flex flex-wrap gap-x-3 gap-y-0.5 text-xs sm:hidden">
      {finding.history.map(({ kind, round, at }) => (
        <li key={`${kind} ${at}`} className="flex items-center gap-1.5">
          <StatusIcon {...NOTE_STYLES[kind]} />
          {NOTE_LABELS[kind]} <span className="text-soft">round {round}</span>
        </li>
      ))}
    </ol>
  );
}

function Replies({ finding }: { finding: Finding }): ReactNode {
  const replies = finding.history.filter(({ note }) => note);
  if (replies.length === 0) return null;
  return (
    <Disclosure summary={plural(replies.length, 'reply', 'replies')} className="gap-1! text-soft text-xs">
      <div className="mt-1 ml-1.5 space-y-1 border-l-2 pl-3">
        {replies.map(({ by, note, at }) => (
          <Markdown key={at} lead={actorName(by)}>
            {note ?? ''}
          </Markdown>
        ))}
      </div>
    </Disclosure>
  );
}
