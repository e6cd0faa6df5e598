import { lazy, type ReactNode, Suspense } from 'react';
import { useStore } from 'zustand';
import { type DialogAction, pendingAction } from '../../domain/actions/begin.ts';
import type { DialogProps } from './action-form.tsx';
import { ApprovePlanDialog } from './approve-plan.tsx';
import { FollowUpDialog, HandBackDialog, TakeOverDialog } from './carry-on.tsx';
import { ClearDialog } from './clear.tsx';
import { ConfirmDialog, MergeDialog } from './confirm.tsx';
import { ExtendDialog } from './extend.tsx';
import { ReviseDialog, SteerDialog } from './messages.tsx';
import { OpenRerun } from './rerun.tsx';
import { WaiveDialog } from './waive.tsx';

const ReconfigureDialog = lazy(() => import('./reconfigure.tsx'));

const DIALOGS: Record<DialogAction, (props: DialogProps) => ReactNode> = {
  stop: (props) => <ConfirmDialog {...props} action="stop" />,
  reject: (props) => <ConfirmDialog {...props} action="reject" />,
  pause: (props) => <ConfirmDialog {...props} action="pause" />,
  resume: (props) => <ConfirmDialog {...props} action="resume" />,
  rerun: OpenRerun,
  archive: (props) => <ConfirmDialog {...props} action="archive" />,
  merge: MergeDialog,
  extend: ExtendDialog,
  clear: ClearDialog,
  waive: WaiveDialog,
  revise: ReviseDialog,
  steer: SteerDialog,
  reconfigure: (props) => (
    <Suspense>
      <ReconfigureDialog {...props} />
    </Suspense>
  ),
  'approve-plan': ApprovePlanDialog,
  'take-over': TakeOverDialog,
  'hand-back': HandBackDialog,
  'follow-up': FollowUpDialog,
};

/** Dialogs live here, not in the row that opened them, which may move or vanish while one is open. */
export function ActionDialogs(): ReactNode {
  const pending = useStore(pendingAction);
  if (!pending) return null;
  const ActionDialog = DIALOGS[pending.action];
  return <ActionDialog key={pending.requestId} pending={pending} />;
}
