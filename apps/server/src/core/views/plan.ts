import type { Plan, TaskNote, TaskPhase } from '@countersign/shared';
import { currentPlan } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';

function phaseOf(run: RunRecord, id: string): TaskPhase {
  const phase = run.plan.pieces.find((piece) => piece.id === id)?.phase;
  if (phase === undefined || phase === 'advise') return 'pending';
  if (phase !== 'finish') return phase;
  return run.flow.stage === 'verify' || run.flow.stage === 'fix' ? 'verify' : 'review';
}

export function planOf(run: RunRecord): Plan | null {
  const plan = currentPlan(run);
  if (!plan) return null;
  const notesOf = (id: string): TaskNote[] => run.plan.pieces.find((piece) => piece.id === id)?.notes ?? [];
  return {
    ...plan,
    approved: run.plan.accepted,
    handoffs: run.plan.handoffs,
    tasks: plan.tasks.map((task) => ({ ...task, phase: phaseOf(run, task.id), notes: notesOf(task.id) })),
    amendments: run.plan.amendments.map(({ versionsBefore: _, ...amendment }) => amendment),
  };
}
