import type { Action, RunSummary } from '@countersign/shared';
import {
  Archive,
  ArrowUpToLine,
  Ban,
  CircleStop,
  ClipboardCheck,
  GitMerge,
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
} from 'lucide-react';
import { createStore } from 'zustand';
import { newRequestId } from '../../live/client.ts';
import { sendAction } from '../../live/runs.ts';
import { toast, toastError } from '../../ui/toasts.tsx';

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
};

export type DialogAction = Exclude<Action, 'prioritize'>;

/** An action that waits for its confirmation. */
export interface PendingAction {
  action: DialogAction;
  /** The runs as they were when the button was pressed. The request names these heads, even if they move meanwhile. */
  runs: [RunSummary, ...RunSummary[]];
  /** Sent with every try, so that confirming again after a lost reply does not act twice. */
  requestId: string;
  /** The finding whose own button was pressed. */
  finding?: string;
}

export const pendingAction = createStore<PendingAction | null>(() => null);

/** Opens the action's dialog. `prioritize` is harmless, so it is sent without one. */
export function beginAction(action: Action, [first, ...others]: RunSummary[], finding?: string): void {
  if (!first) return;
  if (action === 'prioritize')
    sendAction(first.id, { action }).then(() => toast(`Moved to the front: ${first.title}`), toastError);
  else pendingAction.setState({ action, runs: [first, ...others], requestId: newRequestId(), finding });
}
