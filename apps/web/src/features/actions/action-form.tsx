import type { ActionRequest, Run, RunSummary } from '@countersign/shared';
import { ACTION_LABELS, eventSentence, lowerFirst, plural, runHeadline } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import type { FormEvent, ReactNode } from 'react';
import { useStore } from 'zustand';
import { type DialogAction, type Intent, intent as openIntent } from '../../domain/actions/begin.ts';
import { useRunEvents } from '../../live/run-events.ts';
import { act, board } from '../../live/runs.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/states.tsx';
import { toast } from '../../ui/toasts.tsx';

export interface DialogProps {
  intent: Intent;
}

interface ActionFormProps extends DialogProps {
  /** What to send for each run, or null while the form is incomplete. */
  request: ((run: RunSummary) => ActionRequest) | null;
  /** The confirming button's text, which starts with the action's word. */
  confirm?: string;
  /** Why it can no longer be confirmed. */
  obstacle?: ReactNode;
  onDone?(runs: Run[]): void;
  children: ReactNode;
}

const RECEIPTS: Record<DialogAction, string> = {
  stop: 'Stop accepted',
  extend: 'Extended',
  clear: 'Cleared',
  revise: 'Revision sent',
  reject: 'Rejected',
  pause: 'Paused',
  resume: 'Resumed',
  steer: 'Message sent',
  reconfigure: 'Reconfigured',
  rerun: 'Started again',
  'approve-plan': 'Plan approved',
  merge: 'Sent to the merge queue',
  archive: 'Archived',
};

/** The run as it is now, which may have moved on from what the operator saw. */
export function useCurrent(seen: RunSummary): RunSummary {
  return useStore(board, ({ runs }) => runs.get(seen.id) ?? seen);
}

/** Tries every run, then fails with the refusals that it met. */
async function actOnAll({ runs, requestId }: Intent, request: (run: RunSummary) => ActionRequest): Promise<Run[]> {
  const refusals: string[] = [];
  const refused = (run: RunSummary, error: Error): [] => {
    refusals.push(runs.length > 1 ? `${run.title}: ${error.message}` : error.message);
    return [];
  };
  const answers = await Promise.all(
    runs.map((run) =>
      act(run.id, { ...request(run), requestId: `${requestId}-${run.id}` }).catch((error) => refused(run, error)),
    ),
  );
  if (refusals.length === 0) return answers.flat();
  if (runs.length > 1) refusals.unshift(`Done for ${runs.length - refusals.length} of ${runs.length}. Refused:`);
  throw new Error(refusals.join('\n'));
}

/** What every action's dialog shares: sending, showing a refusal, and noticing that someone else got there first. */
export function ActionForm({ intent, request, confirm, obstacle, onDone, children }: ActionFormProps): ReactNode {
  const { action, runs } = intent;
  const isBulk = runs.length > 1;
  const subject = isBulk ? plural(runs.length, 'run') : runs[0].title;
  const current = useCurrent(runs[0]);
  const close = (): void => {
    if (openIntent.getState() === intent) openIntent.setState(null);
  };
  const send = useMutation({
    mutationFn: (build: (run: RunSummary) => ActionRequest) => actOnAll(intent, build),
    onSuccess: (answers) => {
      close();
      toast(`${RECEIPTS[action]}: ${subject}`);
      onDone?.(answers);
    },
  });
  const isOvertaken = !isBulk && !current.actions.includes(action);
  const blocker =
    !send.isPending && !send.isSuccess && (obstacle || (isOvertaken && <Overtaken seen={runs[0]} current={current} />));
  function submit(event: FormEvent): void {
    event.preventDefault();
    if (request && !blocker && !send.isPending) send.mutate(request);
  }
  return (
    <Dialog title={ACTION_LABELS[action]} description={subject} onClose={close}>
      <form onSubmit={submit}>
        <DialogBody>
          {children}
          {blocker && (
            <Notice tone="warn" alert>
              {blocker}
            </Notice>
          )}
          {send.error && (
            <Notice tone="bad" alert>
              {send.error.message}
            </Notice>
          )}
        </DialogBody>
        <DialogFooter>
          <Button onClick={close}>Cancel</Button>
          <Button
            type="submit"
            variant={action === 'stop' || action === 'reject' ? 'danger' : 'primary'}
            disabled={!request || Boolean(blocker)}
            busy={send.isPending}
          >
            {confirm ?? `${ACTION_LABELS[action]} ${isBulk ? subject : 'run'}`}
          </Button>
        </DialogFooter>
      </form>
    </Dialog>
  );
}

function Overtaken({ seen, current }: { seen: RunSummary; current: RunSummary }): ReactNode {
  const deed = useRunEvents(current).events.findLast(
    (event) => event.type === 'operator_action' && event.at > seen.updatedAt,
  );
  return `This can no longer be done. ${deed ? `Meanwhile ${eventSentence(deed)}.` : 'The run has moved on.'} Now: ${lowerFirst(runHeadline(current))}.`;
}
