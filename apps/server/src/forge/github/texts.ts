// Everything that Countersign writes on GitHub.

import type { Basis, Run } from '@countersign/shared';
import { basisLabel, clip, flagLabels, oneLine, plural, WORTH_A_LOOK, waivedIds } from '@countersign/shared/wording';
import type { IssueStanding } from '../../core/model/issue-standing.ts';
import { withoutReferences } from '../../core/patterns/references.ts';
import { recordMarkdown } from '../../core/views/record.ts';

const MAX_BODY = 65_536;
/** Leaves room for what people add around it. */
const MAX_RECORD = 50_000;
const MIN_RECORD = 4000;
const MAX_TITLE = 200;
const MAX_STATUS = 140;
const START = '<!-- countersign:start -->';
const END = '<!-- countersign:end -->';

export interface CommitStatus {
  state: 'success' | 'pending' | 'failure';
  description: string;
}

export const IN_MERGE_QUEUE: CommitStatus = { state: 'success', description: "The pull request's head has passed" };

export const ISSUE_LABELS: Record<IssueStanding, string | null> = {
  working: 'countersign:working',
  needs_someone: 'countersign:needs-you',
  done: 'countersign:done',
  abandoned: null,
};

/** A title becomes a commit's message when the pull request is merged. */
export const titleOf = (run: Run): string => clip(withoutReferences(oneLine(run.title)), MAX_TITLE);

/**
 * `current` with the run's record brought up to date. What people wrote before and after the record is kept. An edit
 * starts some workflows, which changes the run's state, so the state is left out.
 */
export function descriptionOf(run: Run, current = ''): string {
  const [start, end] = [current.indexOf(START), current.lastIndexOf(END)];
  const [before, after] =
    start >= 0 && end > start
      ? [current.slice(0, start), current.slice(end + END.length)]
      : [current && `${current}\n\n`, ''];
  const opening = `${before}${START}\n${run.issue === null ? '' : `Closes #${run.issue}\n\n`}`;
  const closing = `\n${END}${after}`;
  const room = Math.min(MAX_RECORD, MAX_BODY - opening.length - closing.length);
  return room < MIN_RECORD ? current : `${opening}${recordMarkdown(run, room, { withState: false })}${closing}`;
}

export const closingMarker = (run: Run): string => `<!-- countersign:closed ${run.id} -->`;

export function closingComment(run: Run): string {
  const opening = `${closingMarker(run)}\nThis run was rejected, so its pull request is closed. The branch is kept.\n\n`;
  return opening + recordMarkdown(run, MAX_BODY - opening.length);
}

export const editedMarker = (labelledAt: string): string => `<!-- countersign:edited ${labelledAt} -->`;

export const editedComment = (labelledAt: string): string =>
  `${editedMarker(labelledAt)}\nCountersign has not taken this issue in, because someone without write access may have edited it after it was labelled. To hand it over as it now stands, read it, remove the label and put it on again.`;

/** The `countersign` status of a commit of the pull request. `basis` is null unless that commit has passed the gate. */
export function commitStatusOf(run: Run, basis: Basis | null): CommitStatus {
  if (run.state === 'rejected') return { state: 'failure', description: 'The run was rejected' };
  if (run.state === 'stopped') return { state: 'pending', description: 'The run was stopped' };
  if (basis === null) return { state: 'pending', description: 'This commit has yet to pass checks and review' };
  const { length } = waivedIds(run);
  const waived = length > 0 ? `, with ${plural(length, 'finding')} waived` : '';
  const labels = flagLabels(run).filter((label) => label !== basisLabel(basis, run));
  const flags = labels.length > 0 ? `. ${WORTH_A_LOOK}: ${labels.join(', ')}` : '';
  return { state: 'success', description: clip(`${basisLabel(basis, run)}${waived}${flags}`, MAX_STATUS) };
}
