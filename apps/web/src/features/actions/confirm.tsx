import type { ReactNode } from 'react';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { ReasonField } from './reason-field.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

type PlainAction = 'stop' | 'reject' | 'pause' | 'resume' | 'archive';

export function ConfirmDialog({ pending, action }: DialogProps & { action: PlainAction }): ReactNode {
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  return (
    <ActionForm pending={pending} request={() => ({ action, reason: reason.trim() || undefined })}>
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}
