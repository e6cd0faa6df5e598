import type { Finding } from '@countersign/shared';
import type { DiffLineAnnotation } from '@pierre/diffs';
import type { DraftComment } from '../../domain/comments/drafts.ts';
import { isUnsettled } from '../../domain/status/finding.tsx';
import type { ChangedFile } from './use-diff.ts';

/** Where a comment is being written. Without a line it is about the whole file. */
export type Place = Pick<DraftComment, 'file' | 'line' | 'side'>;

export type Note =
  | { kind: 'finding'; finding: Finding }
  | { kind: 'comment'; comment: DraftComment }
  | { kind: 'editor'; place: Place }
  | { kind: 'unshown'; binary: boolean };

export interface Annotations {
  from: string;
  to: string;
  findings: Finding[];
  comments: DraftComment[];
  editing: Place | null;
}

/** The viewer's line number for what stands above a file's first hunk. */
const WHOLE_FILE = 0;

function isShown({ parsed }: ChangedFile, line: number, side: Place['side']): boolean {
  return (parsed?.hunks ?? []).some((hunk) => {
    const [start, count] =
      side === 'additions' ? [hunk.additionStart, hunk.additionCount] : [hunk.deletionStart, hunk.deletionCount];
    return line >= start && line < start + count;
  });
}

/** A settled finding belongs only to the commit that it was raised at. */
export function findingsAt(findings: Finding[], head: string): Finding[] {
  return findings.filter(
    (finding) => finding.file && (finding.head === head || isUnsettled(finding) || finding.status === 'accepted'),
  );
}

/** What is pinned to one file. A note whose line is not in the diff goes to the top of the file. */
export function notesOn(
  file: ChangedFile,
  { from, to, findings, comments, editing }: Annotations,
): DiffLineAnnotation<Note>[] {
  const wholeSide = file.status === 'deleted' ? 'deletions' : 'additions';
  function pin<Kind extends Note>(
    metadata: Kind,
    line?: number | null,
    side: Place['side'] = 'additions',
  ): Pinned<Kind> {
    return line && isShown(file, line, side)
      ? { side, lineNumber: line, metadata }
      : { side: wholeSide, lineNumber: WHOLE_FILE, metadata };
  }
  const isInRange = ({ head, side }: DraftComment): boolean => head === (side === 'additions' ? to : from);
  return [
    ...(file.parsed ? [] : [pin({ kind: 'unshown', binary: file.binary })]),
    ...findings
      .filter((finding) => finding.file === file.path)
      .map((finding) => pin({ kind: 'finding', finding }, finding.line)),
    ...comments
      .filter((comment) => comment.file === file.path)
      .map((comment) => pin({ kind: 'comment', comment }, isInRange(comment) ? comment.line : null, comment.side)),
    ...(editing?.file === file.path ? [pin({ kind: 'editor', place: editing }, editing.line, editing.side)] : []),
  ];
}

type Pinned<Kind> = { side: Place['side']; lineNumber: number; metadata: Kind };
