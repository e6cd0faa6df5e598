import { dialogDraftKey, type PendingAction } from '../../domain/actions/begin.ts';
import { useDraft } from '../../ui/drafts.ts';

/** One field of an action's dialog. It is kept when the dialog closes, until the action is sent or cancelled. */
export function useDialogDraft<T>(pending: PendingAction, field: string, initial: T): [T, (value: T) => void] {
  return useDraft(`${dialogDraftKey(pending)}/${field}`, initial);
}
