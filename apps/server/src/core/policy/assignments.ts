import type { Recorder } from '../decision/flow.ts';
import { currentPiece, isPlanning } from '../model/pieces.ts';
import type { Assignment, RunRecord } from '../model/run.ts';

export function assign(c: Recorder, work: Pick<Assignment, 'role' | 'cause'> & Partial<Assignment>): void {
  const task = currentPiece(c.run)?.id ?? null;
  c.emit({
    type: 'work_assigned',
    assignment: { lens: null, task, escalated: false, from: c.run.head, retrying: null, ...work },
  });
}

/** A rework is owed, and no agent has been called for it yet. */
export const isNewRework = ({ work: { assignment, assignmentBegun } }: RunRecord): boolean =>
  !assignmentBegun && (assignment?.cause === 'review' || assignment?.cause === 'revision');

/** Whoever answers objections: a writer, or the planner while there is only a plan. */
export const reworkRole = ({ run }: Recorder): 'rework' | 'plan_fix' => (isPlanning(run) ? 'plan_fix' : 'rework');
