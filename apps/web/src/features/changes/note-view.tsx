import { shortHash } from '@countersign/shared/wording';
import type { FormEvent, ReactNode } from 'react';
import { createStore, useStore } from 'zustand';
import { CommentText } from '../../domain/comments/comment-text.tsx';
import { addComment } from '../../domain/comments/drafts.ts';
import { FindingText } from '../../domain/status/finding.tsx';
import { FindingExcerpt } from '../../domain/status/finding-source.tsx';
import { newRequestId } from '../../live/client.ts';
import { Button } from '../../ui/button.tsx';
import { Input, Textarea } from '../../ui/fields.tsx';
import type { CommentLocation, DiffNote } from './notes.ts';

const EMPTY_INPUT = { text: '', line: '' };
/** What is typed in the open editor. It is kept here because the editor unmounts when its file scrolls out of view. */
const editorInput = createStore(() => EMPTY_INPUT);

interface NoteViewProps {
  runId: string;
  from: string;
  to: string;
  onCloseEditor(): void;
}

export function NoteView({ note, ...context }: NoteViewProps & { note: DiffNote }): ReactNode {
  return (
    <div className="m-2 max-w-2xl space-y-1 whitespace-normal rounded-md border border-edge bg-card p-2.5 font-sans text-ink text-sm">
      {note.kind === 'finding' && <FindingText finding={note.finding} runId={context.runId} inDiff withStatus />}
      {note.kind === 'finding' && !note.isAtItsLine && <FindingExcerpt runId={context.runId} finding={note.finding} />}
      {note.kind === 'finding' && note.finding.head !== context.to && (
        <p className="text-soft text-xs">Raised at {shortHash(note.finding.head)}, so its line may have moved.</p>
      )}
      {note.kind === 'comment' && (
        <CommentText
          runId={context.runId}
          comment={note.comment}
          heading={`Your comment${note.comment.line ? ` on line ${note.comment.line}` : ''}, not sent yet`}
        />
      )}
      {note.kind === 'editor' && <Editor location={note.location} {...context} />}
      {note.kind === 'file' && <p className="wrap-anywhere text-soft">{note.sentences.join('. ')}.</p>}
    </div>
  );
}

function Editor({
  location,
  runId,
  from,
  to,
  onCloseEditor,
}: NoteViewProps & { location: CommentLocation }): ReactNode {
  const { text, line } = useStore(editorInput);
  function close(): void {
    editorInput.setState(EMPTY_INPUT);
    onCloseEditor();
  }
  function submit(event: FormEvent): void {
    event.preventDefault();
    if (text.trim() === '') return;
    addComment(runId, {
      ...location,
      line: location.line ?? (line ? Number(line) : undefined),
      id: newRequestId(),
      text: text.trim(),
      head: location.side === 'additions' ? to : from,
    });
    close();
  }
  const label = location.line ? `Comment on line ${location.line}` : 'Comment on this file';
  return (
    <form onSubmit={submit} onKeyDown={({ key }) => key === 'Escape' && close()} className="space-y-2">
      <Textarea
        aria-label={label}
        placeholder={label}
        rows={2}
        autoFocus
        value={text}
        onText={(changed) => editorInput.setState({ text: changed })}
      />
      <div className="flex flex-wrap items-center justify-end gap-1.5">
        {/* The diff's line numbers take no focus, so this is how the keyboard names a line. */}
        {!location.line && (
          <div className="mr-auto w-32">
            <Input
              type="number"
              min={1}
              aria-label="Line"
              placeholder="Line (optional)"
              value={line}
              onText={(changed) => editorInput.setState({ line: changed })}
            />
          </div>
        )}
        <Button small onClick={close}>
          Cancel
        </Button>
        <Button small type="submit" variant="primary" disabled={text.trim() === ''}>
          Add comment
        </Button>
      </div>
    </form>
  );
}
