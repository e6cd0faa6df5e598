// What writers of a planned run leave for later tasks. A run is not ready while an action among that is open.
import type { Handoff } from '@countersign/shared';
import type { DealtWith, LeftForLater } from '../../answers/handoffs.ts';
import type { Recorder } from '../../decision/flow.ts';
import { currentPiece, pieceIds } from '../../model/pieces.ts';
import type { RunRecord } from '../../model/run.ts';
import { type AgentStep, isWriterStep } from '../../model/steps.ts';

/** Notes and actions are counted apart, so that notes never crowd an action out. */
const MAX_PER_RUN = 20;
/** One writer must leave room for others' notes. Its actions all count, as one that is turned away holds no run. */
const MAX_PER_ANSWER: Record<Handoff['kind'], number> = { note: 5, action: MAX_PER_RUN };

export const openActions = ({ plan }: RunRecord): Handoff[] =>
  plan.handoffs.filter(({ kind, outcome }) => kind === 'action' && outcome === null);

export const hasLaterTasks = (run: RunRecord): boolean =>
  run.mode === 'planned' && currentPiece(run) !== undefined && run.plan.pieces.length < pieceIds(run).length;

/** No task is left that could take them up. */
export const areActionsDue = (run: RunRecord): boolean => openActions(run).length > 0 && !currentPiece(run);

/** A writer has reported since the last task, and so was told that the open actions were due. */
export const wereActionsAssigned = ({ steps }: RunRecord): boolean =>
  steps.filter(isWriterStep).findLast(({ summary }) => summary !== null)?.order.task === null;

/** The notes of an undone attempt leave gaps. */
const nextId = (handoffs: Handoff[]): string => `H-${Number(handoffs.at(-1)?.id.slice('H-'.length) ?? 0) + 1}`;

/** Gives the actions that there is no room or no task for, which must not be lost. */
export function recordHandoffs(c: Recorder, { order }: AgentStep, left: LeftForLater[]): string[] {
  const task = c.run.mode === 'planned' ? currentPiece(c.run)?.id : undefined;
  const before = c.run.plan.handoffs.length;
  const unplaced: string[] = [];
  for (const { kind, text } of left) {
    const { handoffs } = c.run.plan;
    const count = (from: number): number => handoffs.slice(from).filter((each) => each.kind === kind).length;
    if (handoffs.some((each) => each.kind === kind && each.text === text && each.outcome === null)) continue;
    if (task !== undefined && count(before) < MAX_PER_ANSWER[kind] && count(0) < MAX_PER_RUN)
      c.emit({ type: 'handoff_left', handoff: { id: nextId(handoffs), kind, text, task, by: order.agent } });
    else if (kind === 'action') unplaced.push(text);
  }
  return unplaced;
}

export function recordDealtWith(c: Recorder, { order }: AgentStep, dealtWith: DealtWith[]): void {
  for (const { id, note } of dealtWith)
    if (openActions(c.run).some((action) => action.id === id))
      c.emit({ type: 'action_closed', id, outcome: { is: 'dealt_with', by: order.agent, task: order.task, note } });
}

export function waiveOpenActions(c: Recorder, by: string, reason: string | undefined): void {
  for (const { id } of openActions(c.run))
    c.emit({ type: 'action_closed', id, outcome: { is: 'waived', by, task: null, note: reason ?? '' } });
}
