import { readNumber, shortHash } from '@countersign/shared/wording';
import { type KeyboardEvent, type ReactNode, useCallback } from 'react';
import { type CommentPlace, closeBox, openBox, typeInBox, useCommentBox } from '../../domain/comments/boxes.ts';
import { addComment } from '../../domain/comments/drafts.ts';
import { newRequestId } from '../../live/client.ts';
import { Button } from '../../ui/button.tsx';
import { Input, Textarea } from '../../ui/fields.tsx';
import { Form, ProblemText } from '../../ui/form.tsx';
import { revealHidden } from './use-diff.ts';

/** The box that takes the focus when it is rendered. One that only scrolls back into view does not. */
let toFocus: { id: string; caret: number } | null = null;

/** Opens a box with the focus in it, and gives its id. */
export function beginComment(runId: string, place: Omit<CommentPlace, 'id'>): string {
  const id = newRequestId();
  toFocus = { id, caret: 0 };
  openBox(runId, { ...place, id });
  return id;
}

/** Takes the focus if it is due, and gives what to do when the field goes. */
function holdFocus(id: string, field: HTMLTextAreaElement): () => void {
  let frame: number | null = null;
  // The viewer gives a note its place some frames after React has made it, and until then it cannot be focused.
  function tryToFocus(): void {
    field.focus();
    frame = document.activeElement === field ? null : requestAnimationFrame(tryToFocus);
  }
  if (toFocus?.id === id) {
    field.setSelectionRange(toFocus.caret, toFocus.caret);
    toFocus = null;
    tryToFocus();
  }
  // The viewer makes a box anew when a finding before it comes or goes. The next key must not become a shortcut.
  return () => {
    if (frame !== null) cancelAnimationFrame(frame);
    if (toFocus || (frame === null && document.activeElement !== field)) return;
    toFocus = { id, caret: field.selectionEnd };
    queueMicrotask(() => {
      toFocus = null;
    });
  };
}

/** `isAway` says that the box is not shown at its line, so it must say what it is about. */
export function CommentEditor({ id, isAway }: { id: string; isAway: boolean }): ReactNode {
  const box = useCommentBox(id);
  const field = useCallback((element: HTMLTextAreaElement) => holdFocus(id, element), [id]);
  if (!box) return null;
  const { runId, place, line } = box;
  const text = box.text.trim();
  const typedLine = line.trim() === '' ? null : readNumber(line, { whole: true });
  const problem = (typedLine?.value ?? 1) < 1 ? 'must be at least 1.' : typedLine?.problem;
  const isComplete = text !== '' && !problem;
  function submit(): void {
    if (!isComplete) return;
    addComment(runId, { ...place, line: place.line ?? typedLine?.value, text });
    closeBox(id);
  }
  function leaveOnEscape({ key, currentTarget }: KeyboardEvent): void {
    if (key !== 'Escape') return;
    if (text === '') closeBox(id);
    else currentTarget.parentElement?.closest<HTMLElement>('[tabindex]')?.focus({ preventScroll: true });
  }
  const label = place.line ? `Comment on line ${place.line}` : 'Comment on this file';
  return (
    <Form failure={null} onSubmit={submit} onKeyDown={leaveOnEscape} className="space-y-2">
      {isAway && (
        <p className="text-soft text-xs">
          Begun on {revealHidden(place.file)}
          {place.line && `:${place.line}`} as of {shortHash(place.head)}
        </p>
      )}
      <Textarea
        ref={field}
        aria-label={label}
        placeholder={label}
        rows={2}
        value={box.text}
        onText={(typed) => typeInBox(id, { text: typed })}
      />
      <div className="flex flex-wrap items-center justify-end gap-1.5">
        {/* The diff's line numbers take no focus, so this is how the keyboard names a line. */}
        {!place.line && (
          <div className="mr-auto w-32">
            <Input
              inputMode="numeric"
              aria-label="Line"
              aria-invalid={Boolean(problem)}
              aria-describedby={problem && `${id}-problem`}
              placeholder="Line (optional)"
              value={line}
              onText={(typed) => typeInBox(id, { line: typed })}
            />
          </div>
        )}
        <Button small onClick={() => closeBox(id)}>
          Cancel
        </Button>
        <Button small type="submit" variant="primary" disabled={!isComplete}>
          Add comment
        </Button>
      </div>
      <ProblemText id={`${id}-problem`}>{problem && `Line: ${problem}`}</ProblemText>
    </Form>
  );
}
