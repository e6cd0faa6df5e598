import { hasAllFlags } from '@countersign/shared/wording';
import { closePullRequest, guardHeldWork, holdBackWithdrawnWork } from '../commands/delivery.ts';
import { abandonLanding, withdrawFromQueue } from '../commands/merge-groups.ts';
import { callOffStart } from '../commands/taken-back.ts';
import { FLOW_TABLES, ROOT_FLOW } from '../flows/index.ts';
import { awaitsAnswer } from '../model/position.ts';
import { liveSteps, liveUpkeep, statusOf } from '../model/status.ts';
import { noteFlaggedWork } from '../policy/dependencies.ts';
import { flagsOf } from '../policy/flags/index.ts';
import type { Draft } from './draft.ts';
import type { Recorder } from './flow.ts';
import { Interpreter } from './interpreter.ts';

/** Records the run's next decisions, up to the point where it must wait for a step, the world or an operator. */
export function advance(draft: Draft): void {
  if (draft.run.operator.control !== 'merged') noteFlaggedWork(draft);
  callOffStart(draft);
  holdBackWithdrawnWork(draft);
  withdrawFromQueue(draft);
  if (mayMove(draft)) move(draft);
  abandonLanding(draft);
  guardHeldWork(draft);
  closePullRequest(draft);
}

function mayMove({ run }: Draft): boolean {
  if (
    (run.operator.control !== 'active' && run.operator.control !== 'paused') ||
    run.operator.archived ||
    run.flow.fault !== null
  )
    return false;
  if (liveUpkeep(run) || run.operator.takenOverBy !== null) return false;
  // After a reset, the old steps must be dead before new ones get the worktree.
  return run.flow.position !== null || liveSteps(run).length === 0;
}

function move(draft: Draft): void {
  const interpreter = new Interpreter(FLOW_TABLES, draft);
  const { position, rootCount } = draft.run.flow;
  if (position && !interpreter.understands(position)) {
    // An open question needs no flow: the operator's answer starts them all again.
    if (awaitsAnswer(position)) return;
    draft.emit({ type: 'position_dropped' });
    if (mayMove(draft)) move(draft);
    return;
  }
  const next = position
    ? interpreter.resume(position)
    : interpreter.start({ flow: ROOT_FLOW, path: '', input: null, count: rootCount });
  if (next.kind !== 'flow') throw new Error('The root flow ended, which it never may.');
  if (JSON.stringify(next) !== JSON.stringify(position)) draft.emit({ type: 'flow_moved', position: next });
}

/** Records a change of the run's state, for clients. */
export function announce(draft: Recorder): void {
  const { state, reason, detail } = statusOf(draft.run);
  const { announced } = draft.run.flow;
  if (state === announced.state && reason === announced.reason) return;
  const flags = hasAllFlags({ state, reason }) && { flags: flagsOf(draft.run) };
  draft.emit({ type: 'state_change', from: announced.state, to: state, reason, detail, ...flags });
}
