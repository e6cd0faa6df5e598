import { actionLabel, plural } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { useUnfinishedCount } from '../../domain/comments/boxes.ts';
import { CommentText } from '../../domain/comments/comment-text.tsx';
import { removeComments, toLineComment, useDraftComments } from '../../domain/comments/drafts.ts';
import { useRun } from '../../live/runs.ts';
import { Field, Textarea } from '../../ui/fields.tsx';
import { Subsection } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { AgentQuestion } from './agent-question.tsx';
import { AmendmentFields, amendmentsOf, NO_AMENDMENTS } from './amendments.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

export function ReviseDialog({ pending }: DialogProps): ReactNode {
  const [seen] = pending.runs;
  const { head } = seen;
  const drafts = useDraftComments(seen.id);
  const [text, setText] = useDialogDraft(pending, 'message', '');
  const unfinished = useUnfinishedCount(seen.id);
  const hasComments = drafts.length > 0;
  const { data: run } = useRun(seen.id);
  const [edits, setEdits] = useDialogDraft(pending, 'edits', NO_AMENDMENTS);
  const amendments = amendmentsOf(run, edits);
  const amends = amendments.acceptance !== undefined || amendments.spec !== undefined;
  const implied = [hasComments && 'Address each of the line comments.', amends && 'Meet the amended requirements.'];
  const message = text.trim() || implied.filter(Boolean).join(' ');
  const comments = hasComments ? drafts.map((draft) => toLineComment(draft, head)) : undefined;
  const isAnswer = seen.reason === 'agent_blocked';
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action: 'revise', message, comments, ...amendments })}
      incomplete={!message}
      confirm={`${actionLabel('revise', seen)}${hasComments ? ` with ${plural(drafts.length, 'comment')}` : ''}`}
      onDone={() => removeComments(seen.id, drafts)}
    >
      {isAnswer && <AgentQuestion seen={seen} />}
      <Field
        name="message"
        label={isAnswer ? 'Your answer' : 'What to change'}
        optional={hasComments || amends}
        hint="What comes of it is checked and reviewed again."
      >
        {(control) => <Textarea {...control} rows={4} autoFocus value={text} onText={setText} />}
      </Field>
      {run && <AmendmentFields run={run} edits={edits} onEdits={setEdits} />}
      {unfinished > 0 && (
        <Notice tone="warn">This leaves out {plural(unfinished, 'unfinished comment')} in Changes.</Notice>
      )}
      {hasComments && (
        <Subsection title="Comments on the changes">
          <ul className="divide-y rounded-md border">
            {drafts.map((draft) => (
              <li key={draft.id} className="py-2 pr-1.5 pl-3">
                <CommentText
                  runId={seen.id}
                  comment={draft}
                  heading={`${draft.file}${draft.line ? `:${draft.line}` : ''}`}
                />
              </li>
            ))}
          </ul>
        </Subsection>
      )}
    </ActionForm>
  );
}

export function SteerDialog({ pending }: DialogProps): ReactNode {
  const [text, setText] = useDialogDraft(pending, 'message', '');
  const message = text.trim();
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action: 'steer', message })}
      incomplete={!message}
      confirm="Steer agent"
    >
      <Field name="message" label="Message">
        {(control) => <Textarea {...control} rows={4} autoFocus value={text} onText={setText} />}
      </Field>
    </ActionForm>
  );
}
