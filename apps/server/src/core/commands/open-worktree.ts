import { RESTING_STATES } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import { openStep } from '../decision/open-step.ts';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isOpen } from '../model/steps.ts';

export const hasHadWorktree = ({ work }: RunRecord): boolean => work.prepared || work.heads.length > 0;

/** Why a worktree that is gone cannot be made again now. */
export function whyNotRebuild(run: RunRecord): string | null {
  if (!hasHadWorktree(run)) return 'The run has no worktree yet.';
  if (run.operator.control === 'merged' && run.settings.merge.deleteBranch)
    return `The run is merged, and \`merge.deleteBranch\` has removed its worktree. Its work is ${run.merge.takenBack ? `in the commit ${run.head}` : `on ${run.baseRef}`}.`;
  const { state } = statusOf(run);
  if (state !== 'paused' && !RESTING_STATES.includes(state))
    return 'Its worktree is made again when a step needs it. To have it now, take the run over.';
  return run.steps.some(isOpen) || run.merge.landingBy !== null ? 'A step is at work. Try again in a moment.' : null;
}

/** Someone wants to look at the worktree. Nothing else about the run changes, and an archived one stays archived. */
export function openWorktree(c: Recorder, mustRebuild: boolean): void {
  c.emit({ type: 'worktree_opened' });
  if (mustRebuild && whyNotRebuild(c.run) === null) openStep(c, `rebuild.${c.run.steps.length}`, { kind: 'rebuild' });
}
