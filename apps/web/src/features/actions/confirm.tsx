import type { ReactNode } from 'react';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { ReasonField } from './reason-field.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

type PlainAction = 'stop' | 'reject' | 'pause' | 'resume' | 'archive';

export function ConfirmDialog({ pending, action }: DialogProps & { action: PlainAction }): ReactNode {
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  const waivesActions = action === 'resume' && pending.runs.every((run) => run.reason === 'actions_open');
  return (
    <ActionForm
      pending={pending}
      request={() => ({ action, reason: reason.trim() || undefined })}
      incomplete={waivesActions && !reason.trim()}
    >
      <ReasonField value={reason} onText={setReason} required={waivesActions} />
    </ActionForm>
  );
}
