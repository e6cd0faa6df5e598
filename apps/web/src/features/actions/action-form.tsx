import type { ActionPreview, ActionReceipt, ActionRequest, RunSummary } from '@countersign/shared';
import { ACTION_LABELS, actionLabel, plural } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useStore } from 'zustand';
import { dialogDraftKey, type PendingAction, pendingAction } from '../../domain/actions/begin.ts';
import { showReceipt } from '../../domain/actions/receipt.ts';
import { type Intent, sendAction, usePreviews } from '../../live/actions.ts';
import { runCache } from '../../live/runs.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { discardDraft } from '../../ui/drafts.ts';
import { Form, FormNotice, fieldProblemsOf } from '../../ui/form.tsx';
import { Loaded } from '../../ui/states.tsx';
import { BulkEffects, SingleEffect } from './effects.tsx';

export interface DialogProps {
  pending: PendingAction;
}

interface ActionFormProps extends DialogProps {
  /** What to send for each run, or null while there is nothing whose effect could be shown. */
  request: ((run: RunSummary) => ActionRequest) | null;
  /** The request still lacks its reason or message. */
  incomplete?: boolean;
  /** The confirming button's text, which starts with the action's name. */
  confirm?: string;
  /** The effect stands above the fields, since it is what there is to read. */
  effectFirst?: boolean;
  onDone?(receipts: ActionReceipt[]): void;
  /** As a function, it is given the preview for a single run. */
  children: ReactNode | ((preview: ActionPreview | undefined) => ReactNode);
}

/** The run as it is now, which may have moved on from what the operator saw. */
export function useCurrentRun(seen: RunSummary): RunSummary {
  return useStore(runCache, ({ runs }) => runs.get(seen.id) ?? seen);
}

/** Tries every run, then fails with what it met. An objection to a field would be the same for all, and ends it. */
async function sendEach(
  intents: Intent[],
  onReceipt: (run: RunSummary, receipt: ActionReceipt) => void,
): Promise<void> {
  const failures: string[] = [];
  for (const intent of intents) {
    await sendAction(intent).then(
      (receipt) => onReceipt(intent.seen, receipt),
      (error: Error) => {
        if (intents.length === 1 || fieldProblemsOf(error).length > 0) throw error;
        failures.push(`${intent.seen.title}: ${error.message}`);
      },
    );
  }
  if (failures.length > 0)
    throw new Error([`Done for ${intents.length - failures.length} of ${intents.length}.`, ...failures].join('\n'));
}

/** What every action's dialog shares: the effect as the server works it out, sending, and the receipt. */
export function ActionForm(props: ActionFormProps): ReactNode {
  const { pending, request, incomplete, confirm, effectFirst, onDone, children } = props;
  const { action } = pending;
  const isBulk = pending.runs.length > 1;
  const [done, setDone] = useState<string[]>([]);
  // Oldest first, so that a run is acted on after those that it comes after.
  const runs = pending.runs
    .filter(({ id }) => !done.includes(id))
    .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const intents = request ? runs.map((seen) => ({ seen, request: request(seen) })) : [];
  const close = (): void => {
    if (pendingAction.getState() === pending) pendingAction.setState(null);
  };
  const finish = (): void => {
    close();
    discardDraft(dialogDraftKey(pending));
  };
  const send = useMutation({
    async mutationFn(sent: Intent[]) {
      const receipts = new Map<string, ActionReceipt>();
      await sendEach(sent, ({ id }, receipt) => receipts.set(id, receipt)).finally(() => {
        showReceipt(action, [...receipts.values()]);
        setDone([...done, ...receipts.keys()]);
      });
      finish();
      onDone?.([...receipts.values()]);
    },
  });
  // Once the request is on its way, the change that it makes itself must not show up as a refusal.
  const query = usePreviews(send.isPending ? [] : intents);
  const previews = (request && query.data) || [];
  const accepted = intents.filter(({ seen }) => !previews.some(({ id, refusal }) => id === seen.id && refusal));
  // Nothing may keep an operator from halting a run, not even a preview that is slow.
  const isInformed = previews.length > 0 || action === 'stop' || action === 'pause';
  const maySend = isInformed && !incomplete && accepted.length > 0 && !send.isPending;
  const objection = request && fieldProblemsOf(query.error).length > 0 ? query.error : null;
  const isSaidAlready = previews.some(({ refusal }) => refusal === send.error?.message);
  const label = isBulk ? ACTION_LABELS[action] : actionLabel(action, pending.runs[0]);
  const count = plural(request ? accepted.length : runs.length, 'run');
  const effect = (
    <div aria-live="polite" aria-busy={query.isFetching} className="space-y-4 empty:hidden">
      {isBulk && <BulkEffects runs={runs} previews={previews} />}
      {request && !objection && (
        <Loaded query={query}>{([preview]) => !isBulk && preview && <SingleEffect preview={preview} />}</Loaded>
      )}
    </div>
  );
  return (
    <Dialog title={label} description={isBulk ? plural(runs.length, 'run') : pending.runs[0].title} onClose={close}>
      <Form
        failure={objection ?? (isSaidAlready ? null : send.error)}
        keepsFocus={objection !== null}
        onSubmit={() => maySend && send.mutate(accepted)}
      >
        <DialogBody>
          {effectFirst && effect}
          {typeof children === 'function' ? children(isBulk ? undefined : previews[0]) : children}
          {!effectFirst && effect}
          <FormNotice />
        </DialogBody>
        <DialogFooter>
          <Button onClick={finish}>Cancel</Button>
          <Button
            type="submit"
            variant={action === 'stop' || action === 'reject' ? 'danger' : 'primary'}
            disabled={!maySend}
            busy={send.isPending}
          >
            {confirm ?? `${label} ${isBulk ? count : 'run'}`}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
