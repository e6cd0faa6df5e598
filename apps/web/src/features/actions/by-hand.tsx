import type { ActionReceipt } from '@countersign/shared';
import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { useRun } from '../../live/runs.ts';
import { Switch } from '../../ui/choices.tsx';
import { Field, Textarea } from '../../ui/fields.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { ReasonField } from './reason-field.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

function useShowRun(): (receipts: ActionReceipt[]) => void {
  const navigate = useNavigate();
  return ([run]) => run && void navigate(toRun(run.id));
}

export function TakeOverDialog({ pending }: DialogProps): ReactNode {
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action: 'take-over', reason: reason.trim() || undefined })}
      confirm="Take over"
      onDone={useShowRun()}
    >
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}

export function HandBackDialog({ pending }: DialogProps): ReactNode {
  const [seen] = pending.runs;
  const [text, setText] = useDialogDraft(pending, 'message', '');
  const [finished, setFinished] = useDialogDraft(pending, 'finished', false);
  const owesWriting = useRun(seen.id).data?.owesWriting;
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action: 'hand-back', finished, ...(text.trim() && { message: text.trim() }) })}
      confirm="Hand back"
    >
      {seen.state === 'paused' && (
        <>
          {owesWriting && (
            <Switch label="I have finished the writing" checked={finished} onCheckedChange={setFinished} />
          )}
          <Field
            name="message"
            label="Message to the writer"
            optional
            hint="What to do next, or the answer to its question."
          >
            {(control) => <Textarea {...control} rows={3} value={text} onText={setText} />}
          </Field>
        </>
      )}
    </ActionForm>
  );
}

export function FollowUpDialog({ pending }: DialogProps): ReactNode {
  const [text, setText] = useDialogDraft(pending, 'message', '');
  const message = text.trim();
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action: 'follow-up', message })}
      incomplete={!message}
      confirm="Follow up"
      onDone={useShowRun()}
    >
      <Field name="message" label="What to do next">
        {(control) => <Textarea {...control} rows={4} autoFocus value={text} onText={setText} />}
      </Field>
    </ActionForm>
  );
}
