import type { Action, RunSummary } from '@countersign/shared';
import {
  Archive,
  ArrowUpToLine,
  Ban,
  CircleStop,
  ClipboardCheck,
  GitMerge,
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
import { act } from '../../live/runs.ts';
import { toast, toastError } from '../../ui/toasts.tsx';

export const ACTION_ICONS: Record<Action, LucideIcon> = {
  stop: CircleStop,
  extend: Plus,
  clear: Stamp,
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
export interface Intent {
  action: DialogAction;
  /** As the operator saw them on pressing the button. An action names these heads, whatever happens meanwhile. */
  runs: [RunSummary, ...RunSummary[]];
  /** Makes a second press, after an answer was lost, change nothing more. */
  requestId: string;
}

export const intent = createStore<Intent | null>(() => null);

/** Opens the action's dialog. Moving to the front is harmless, and happens at once. */
export function beginAction(action: Action, [first, ...others]: RunSummary[]): void {
  if (!first) return;
  if (action === 'prioritize')
    act(first.id, { action }).then(() => toast(`Moved to the front: ${first.title}`), toastError);
  else intent.setState({ action, runs: [first, ...others], requestId: newRequestId() });
}
