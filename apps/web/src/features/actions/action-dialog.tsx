import type { ReactNode } from 'react';
import type { DialogAction } from '../../domain/actions/begin.ts';
import type { DialogProps } from './action-form.tsx';
import { ApprovePlanDialog } from './approve-plan.tsx';
import { FollowUpDialog, HandBackDialog, TakeOverDialog } from './by-hand.tsx';
import { ClearDialog } from './clear.tsx';
import { ConfirmDialog } from './confirm.tsx';
import { ExtendDialog } from './extend.tsx';
import { MergeDialog } from './merge.tsx';
import { ReviseDialog, SteerDialog } from './messages.tsx';
import { ReconfigureDialog } from './reconfigure.tsx';
import { OpenRerun } from './rerun.tsx';
import { WaiveDialog } from './waive.tsx';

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
  reconfigure: ReconfigureDialog,
  'approve-plan': ApprovePlanDialog,
  'take-over': TakeOverDialog,
  'hand-back': HandBackDialog,
  'follow-up': FollowUpDialog,
};

export function ActionDialog({ pending }: DialogProps): ReactNode {
  const Dialog = DIALOGS[pending.action];
  return <Dialog pending={pending} />;
}
