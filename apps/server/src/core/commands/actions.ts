import { Action, type ActionRequest, type Run, startsNewRun } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { Refusal } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { isLanding, liveUpkeep, type RunStatus, statusOf } from '../model/status.ts';
import { waysOnOf } from '../policy/ways-on.ts';
import { answer } from './answer.ts';
import { approvePlan } from './approve-plan.ts';
import { clear } from './clear.ts';
import { archive, followUp, pause, prioritize, reject, rerun, resume, steer, stop } from './control.ts';
import { merge } from './delivery.ts';
import { extend } from './extend.ts';
import type { Handler, Lookups } from './handler.ts';
import { reconfigure } from './reconfigure.ts';
import { revise } from './revise.ts';
import { changeSince, withLaterAction } from './seen.ts';
import { handBack, takeOver } from './take-over.ts';
import { waive } from './waive.ts';

const HANDLERS: { [A in Action]: Handler<A> } = {
  merge,
  stop,
  extend,
  clear,
  waive,
  revise,
  reject,
  pause,
  resume,
  steer,
  reconfigure,
  rerun,
  archive,
  prioritize,
  answer,
  'approve-plan': approvePlan,
  'take-over': takeOver,
  'hand-back': handBack,
  'follow-up': followUp,
};

/** These neither start a step nor free the worktree. */
const WHILE_TAKEN_OVER: Action[] = ['hand-back', 'steer', 'reject'];

function obstacleTo(action: Action, run: RunRecord, status: RunStatus): string | null {
  if (startsNewRun(action)) return HANDLERS[action].obstacle(run, status);
  // The branch may move at any moment, so whatever was promised now could turn out false.
  if ((isLanding(run) || run.merge.landingBy !== null) && run.flow.fault === null)
    return `Its work is landing on ${run.baseRef} right now, and that cannot be called back. Try again in a moment.`;
  const { takenOverBy } = run.operator;
  if (takenOverBy !== null && !WHILE_TAKEN_OVER.includes(action))
    return `${takenOverBy} has taken the run over. It must be handed back first.`;
  const upkeep = liveUpkeep(run);
  if (!upkeep) return HANDLERS[action].obstacle(run, status);
  if (upkeep.order.kind === 'rebuild') return "The run's worktree is being restored. Try again in a moment.";
  return run.operator.archived
    ? 'The run is being archived.'
    : "The run's worktree is being pruned. Try again in a moment.";
}

export const possibleWaysOn = (run: RunRecord, status: RunStatus): Run['waysOn'] =>
  waysOnOf(run, status).filter(({ action }) => obstacleTo(action, run, status) === null);

export function possibleActions(run: RunRecord, status: RunStatus): Action[] {
  const first = waysOnOf(run, status).map(({ action }) => action);
  return [...new Set([...first, ...Action.options])].filter((action) => obstacleTo(action, run, status) === null);
}

export function applyAction(c: Recorder, request: ActionRequest, by: string, lookups: Lookups): void {
  const { action } = request;
  const { seen } = lookups;
  const handler = HANDLERS[action] as Handler<Action>;
  const change = seen && changeSince(seen, c.run, handler.reliesOn);
  const obstacle = change ?? obstacleTo(action, c.run, statusOf(c.run));
  if (obstacle !== null) throw new Refusal('conflict', withLaterAction(obstacle, seen));
  const detail = handler.describe?.(c.run, request, lookups);
  c.emit({
    type: 'operator_action',
    action,
    by,
    head: c.run.head,
    reason: request.reason ?? null,
    detail: detail ? clip(detail, 2000) : null,
  });
  // Acting on an archived run brings it back; its next step rebuilds the worktree.
  if (c.run.operator.archived && !startsNewRun(action) && action !== 'reject')
    c.emit({ type: 'archive_changed', archived: false });
  handler.apply(c, request, by, lookups);
}
