import type { Action, RunSummary } from '@countersign/shared';
import {
  Archive,
  ArrowUpToLine,
  Ban,
  CircleStop,
  ClipboardCheck,
  CornerDownRight,
  GitMerge,
  Hand,
  ListX,
  type LucideIcon,
  Navigation,
  Pause,
  PencilLine,
  Play,
  Plus,
  RotateCcw,
  SlidersHorizontal,
  Stamp,
  Undo2,
} from 'lucide-react';
import { createStore } from 'zustand';
import { sendAction } from '../../live/actions.ts';
import { newRequestId } from '../../live/client.ts';
import { toastError } from '../../ui/toasts.tsx';
import { showReceipt } from './receipt.ts';

export const ACTION_ICONS: Record<Action, LucideIcon> = {
  stop: CircleStop,
  extend: Plus,
  clear: Stamp,
  waive: ListX,
  revise: PencilLine,
  reject: Ban,
  pause: Pause,
  resume: Play,
  steer: Navigation,
  reconfigure: SlidersHorizontal,
  rerun: RotateCcw,
  'approve-plan': ClipboardCheck,
  merge: GitMerge,
  archive: Archive,
  prioritize: ArrowUpToLine,
  answer: PencilLine,
  'take-over': Hand,
  'hand-back': Undo2,
  'follow-up': CornerDownRight,
};

/** `answer` is the part of `revise` that agents may use, and a person is offered the whole. */
export const offeredActions = ({ actions }: RunSummary): Action[] => actions.filter((action) => action !== 'answer');

export type DialogAction = Exclude<Action, 'prioritize' | 'answer'>;

/** An action that waits for its confirmation. */
export interface PendingAction {
  action: DialogAction;
  /** The runs as they were when the button was pressed. The request names these versions, even if the runs move on. */
  runs: [RunSummary, ...RunSummary[]];
  /** Tells one opening of a dialog from the next. */
  requestId: string;
  /** The finding whose own button was pressed. */
  finding?: string;
}

/** What is typed belongs to one action on these very runs, and turns up nowhere else. */
export function dialogDraftKey({ action, runs, finding }: Pick<PendingAction, 'action' | 'runs' | 'finding'>): string {
  return [action, ...runs.map(({ id }) => id).sort(), ...(finding ? [finding] : [])].join(' ');
}

export const pendingAction = createStore<PendingAction | null>(() => null);

/** Opens the action's dialog. `prioritize` is harmless, so it is sent without one. */
export function beginAction(action: Action, [first, ...others]: RunSummary[], finding?: string): void {
  if (!first || action === 'answer') return;
  if (action === 'prioritize')
    sendAction({ seen: first, request: { action } }).then((receipt) => showReceipt(action, [receipt]), toastError);
  else pendingAction.setState({ action, runs: [first, ...others], requestId: newRequestId(), finding });
}
