import type { ActionRequest, Run, RunSummary } from '@countersign/shared';
import { ACTION_LABELS, eventSentence, lowerFirst, plural, runHeadline } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import type { FormEvent, ReactNode } from 'react';
import { useStore } from 'zustand';
import { type DialogAction, type PendingAction, pendingAction } from '../../domain/actions/begin.ts';
import { api } from '../../live/client.ts';
import { useRunEvents } from '../../live/run-events.ts';
import { runCache, sendAction } from '../../live/runs.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/states.tsx';
import { toast } from '../../ui/toasts.tsx';

export interface DialogProps {
  pending: PendingAction;
}

interface ActionFormProps extends DialogProps {
  /** What to send for each run, or null while the form is incomplete. */
  request: ((run: RunSummary) => ActionRequest) | null;
  /** The confirming button's text, which starts with the action's name. */
  confirm?: string;
  /** Why it can no longer be confirmed. */
  blockedBecause?: ReactNode;
  onDone?(runs: Run[]): void;
  children: ReactNode;
}

const SUCCESS_MESSAGES: Record<DialogAction, string> = {
  stop: 'Stop accepted',
  extend: 'Extended',
  clear: 'Cleared',
  waive: 'Waived',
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
export function useCurrentRun(seen: RunSummary): RunSummary {
  return useStore(runCache, ({ runs }) => runs.get(seen.id) ?? seen);
}

/** A run that asked about a stopped one has gone back to waiting for it, if that one has just been resumed. */
async function sendUnlessMoot(run: RunSummary, request: ActionRequest): Promise<Run> {
  if (request.action === 'resume' && run.reason === 'dependency_failed') {
    const current = await api.runs.get.query({ id: run.id });
    if (current.reason !== run.reason) return current;
  }
  return sendAction(run.id, request);
}

/** Tries every run, then fails with the refusals that it met. */
async function actOnAll(
  { runs, requestId }: PendingAction,
  request: (run: RunSummary) => ActionRequest,
): Promise<Run[]> {
  const refusals: string[] = [];
  const refused = (run: RunSummary, error: Error): [] => {
    refusals.push(runs.length > 1 ? `${run.title}: ${error.message}` : error.message);
    return [];
  };
  const answers: Run[][] = [];
  // Oldest first, so that a run is acted on after those that it comes after.
  for (const run of runs.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))) {
    const body = { ...request(run), requestId: `${requestId}-${run.id}` };
    answers.push(
      await sendUnlessMoot(run, body).then(
        (answer) => [answer],
        (error) => refused(run, error),
      ),
    );
  }
  if (refusals.length === 0) return answers.flat();
  if (runs.length > 1) refusals.unshift(`Done for ${runs.length - refusals.length} of ${runs.length}. Refused:`);
  throw new Error(refusals.join('\n'));
}

/** What every action's dialog shares: sending, showing a refusal, and noticing that the run no longer allows it. */
export function ActionForm({
  pending,
  request,
  confirm,
  blockedBecause,
  onDone,
  children,
}: ActionFormProps): ReactNode {
  const { action, runs } = pending;
  const isBulk = runs.length > 1;
  const subject = isBulk ? plural(runs.length, 'run') : runs[0].title;
  const current = useCurrentRun(runs[0]);
  const close = (): void => {
    if (pendingAction.getState() === pending) pendingAction.setState(null);
  };
  const send = useMutation({
    mutationFn: (build: (run: RunSummary) => ActionRequest) => actOnAll(pending, build),
    onSuccess: (answers) => {
      close();
      toast(`${SUCCESS_MESSAGES[action]}: ${subject}`);
      onDone?.(answers);
    },
  });
  const isNoLongerAllowed = !isBulk && !current.actions.includes(action);
  const blocker =
    !send.isPending &&
    !send.isSuccess &&
    (blockedBecause || (isNoLongerAllowed && <NoLongerAllowed seen={runs[0]} current={current} />));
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

function NoLongerAllowed({ seen, current }: { seen: RunSummary; current: RunSummary }): ReactNode {
  const laterAction = useRunEvents(current).events.findLast(
    (event) => event.type === 'operator_action' && event.at > seen.updatedAt,
  );
  return `This can no longer be done. ${laterAction ? `Meanwhile ${eventSentence(laterAction)}.` : 'The run has moved on.'} Now: ${lowerFirst(runHeadline(current))}.`;
}
