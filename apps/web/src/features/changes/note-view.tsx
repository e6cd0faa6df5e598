import { shortHash } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { CommentText } from '../../domain/comments/comment-text.tsx';
import { FindingText } from '../../domain/status/finding.tsx';
import { FindingExcerpt } from '../../domain/status/finding-source.tsx';
import { WARNING } from '../../domain/status/styles.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { CommentEditor } from './comment-editor.tsx';
import type { DiffNote } from './notes.ts';

interface NoteViewProps {
  runId: string;
  to: string;
}

export function NoteView({ note, ...context }: NoteViewProps & { note: DiffNote }): ReactNode {
  return (
    <div className="m-2 max-w-2xl space-y-1 whitespace-normal rounded-md border border-edge bg-card p-2.5 font-sans text-ink text-sm">
      {note.kind === 'finding' && <FindingText finding={note.finding} runId={context.runId} inDiff withStatus />}
      {note.kind === 'finding' && !note.isAtItsLine && <FindingExcerpt runId={context.runId} finding={note.finding} />}
      {note.kind === 'finding' && note.finding.head !== context.to && (
        <p className="text-soft text-xs">Raised at {shortHash(note.finding.head)}, so its line may have moved.</p>
      )}
      {note.kind === 'unnoticed' && (
        <p className="flex gap-2">
          <StatusIcon {...WARNING} className="mt-[3px]" />
          No test notices the change that begins at line {note.line}: the tests pass with it undone.
        </p>
      )}
      {note.kind === 'comment' && (
        <CommentText
          runId={context.runId}
          comment={note.comment}
          heading={`Your comment${note.comment.line ? ` on line ${note.comment.line}` : ''}, not sent yet`}
        />
      )}
      {note.kind === 'editor' && <CommentEditor key={note.id} id={note.id} isAway={note.isAway} />}
      {note.kind === 'file' && <p className="wrap-anywhere text-soft">{note.sentences.join('. ')}.</p>}
    </div>
  );
}
