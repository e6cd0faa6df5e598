import type { Finding, Proof } from '@countersign/shared';
import type { DiffLineAnnotation } from '@pierre/diffs';
import type { CommentPlace } from '../../domain/comments/boxes.ts';
import type { DraftComment } from '../../domain/comments/drafts.ts';
import { isUnsettled } from '../../domain/status/finding.tsx';
import type { ChangedFile } from './use-diff.ts';

/** What was picked to comment on: a line, or a whole file. */
export type CommentLocation = Pick<DraftComment, 'file' | 'line' | 'side'>;

export type DiffNote =
  | { kind: 'finding'; finding: Finding; isAtItsLine: boolean }
  | { kind: 'unnoticed'; line: number }
  | { kind: 'comment'; comment: DraftComment }
  | { kind: 'editor'; id: string; isAway: boolean }
  | { kind: 'file'; sentences: string[] };

export interface Annotations {
  from: string;
  to: string;
  findings: Finding[];
  unnoticed: Proof['unnoticed'];
  comments: DraftComment[];
  boxes: CommentPlace[];
}

/** The viewer's line number for what stands above a file's first hunk. */
const WHOLE_FILE = 0;

export function isShown({ parsed }: ChangedFile, line: number, side: CommentLocation['side']): boolean {
  return (parsed?.hunks ?? []).some((hunk) => {
    const [start, count] =
      side === 'additions' ? [hunk.additionStart, hunk.additionCount] : [hunk.deletionStart, hunk.deletionCount];
    return line >= start && line < start + count;
  });
}

/** The findings to show in a diff that ends at `head`: those raised there, and those still open or accepted. */
export function findingsAt(findings: Finding[], head: string): Finding[] {
  return findings.filter(
    (finding) => finding.file && (finding.head === head || isUnsettled(finding) || finding.status === 'accepted'),
  );
}

/** Adds the files that findings name and the diff does not hold, so that every finding has its place. */
export function withFilesOf(findings: Finding[], files: ChangedFile[]): ChangedFile[] {
  const changed = new Set(files.map(({ path }) => path));
  const others = new Set(findings.flatMap(({ file }) => (file === null || changed.has(file) ? [] : file)));
  const nothing = { oldPath: null, oldMode: null, newMode: null, patch: null, parsed: null, changeNotes: [] };
  const unchanged = (path: string): ChangedFile => ({
    path,
    status: 'unchanged',
    additions: 0,
    deletions: 0,
    binary: false,
    ...nothing,
  });
  return others.size === 0 ? files : [...files, ...[...others].map(unchanged)];
}

function whyNoLines({ status, parsed, binary }: ChangedFile): string[] {
  if (status === 'unchanged') return ['This file is not among the changes'];
  if (parsed) return [];
  return [binary ? 'This is a binary file' : 'This change is too large to show. Read it on the branch'];
}

/** The notes to show in one file. A note whose line is not in the diff goes to the top of the file. */
export function notesOn(
  file: ChangedFile,
  { from, to, findings, unnoticed, comments, boxes }: Annotations,
): DiffLineAnnotation<DiffNote>[] {
  const wholeSide = file.status === 'deleted' ? 'deletions' : 'additions';
  function placeNote<Kind extends DiffNote>(
    metadata: Kind,
    line?: number | null,
    side: CommentLocation['side'] = 'additions',
  ): PlacedNote<Kind> {
    return line && isShown(file, line, side)
      ? { side, lineNumber: line, metadata }
      : { side: wholeSide, lineNumber: WHOLE_FILE, metadata };
  }
  const sentences = [...whyNoLines(file), ...file.changeNotes];
  const isAtItsLine = ({ head, line }: Finding): boolean =>
    head === to && isShown(file, line ?? WHOLE_FILE, 'additions');
  const isInRange = ({ head, side }: CommentPlace): boolean => head === (side === 'additions' ? to : from);
  return [
    ...(sentences.length > 0 ? [placeNote({ kind: 'file', sentences })] : []),
    ...findings
      .filter((finding) => finding.file === file.path)
      .map((finding) => placeNote({ kind: 'finding', finding, isAtItsLine: isAtItsLine(finding) }, finding.line)),
    ...unnoticed
      .filter((hunk) => hunk.file === file.path)
      .map(({ line }) => placeNote({ kind: 'unnoticed', line }, line)),
    ...comments
      .filter((comment) => comment.file === file.path)
      .map((comment) =>
        placeNote({ kind: 'comment', comment }, isInRange(comment) ? comment.line : null, comment.side),
      ),
    ...boxes
      .filter((box) => box.file === file.path)
      .map((box) =>
        placeNote({ kind: 'editor', id: box.id, isAway: !isInRange(box) }, isInRange(box) ? box.line : null, box.side),
      ),
  ];
}

type PlacedNote<Kind> = { side: CommentLocation['side']; lineNumber: number; metadata: Kind };
