// A run's base follows its branch until something is written.
import type { Recorder } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';

export const isUntouched = (run: RunRecord): boolean => run.work.heads.length === 0 && !run.steps.some(isAgentStep);

/** Whoever answers a question about the checks on the base may have mended the base. */
export function lookAtBaseAgain(c: Recorder): void {
  const { reason } = statusOf(c.run);
  if ((reason === 'base_failing' || reason === 'verify_error') && isUntouched(c.run)) c.emit({ type: 'base_outdated' });
}

const startsFromForge = ({ settings }: RunRecord): boolean => settings.deliver === 'pull_request';

/** Whether the dependency was merged into the very branch that the run starts from: here, or on the forge. */
export const hasLandedOnBaseOf = (run: RunRecord, dependency: RunRecord): boolean =>
  dependency.operator.control === 'merged' &&
  !dependency.merge.isOnlyUpstream &&
  dependency.baseRef === run.baseRef &&
  startsFromForge(dependency) === startsFromForge(run);
