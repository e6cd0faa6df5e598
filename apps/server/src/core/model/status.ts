import type { BudgetKey, NoSandbox, Reason, RunState } from '@countersign/shared';
import { owedCleanUp } from './clean-up.ts';
import { issueStandingOf } from './issue-standing.ts';
import type { GroupOrder } from './merge-queue.ts';
import { subjectOf } from './pieces.ts';
import { type HoldReason, holdReasons } from './position.ts';
import type { RunRecord } from './run.ts';
import { isGroupStep, isOpen, isUpkeep, type Step } from './steps.ts';

export interface RunStatus {
  state: RunState;
  reason: Reason | null;
  detail: string | null;
  evidence: string | null;
  budgetHit: BudgetKey | null;
  noSandbox: NoSandbox | null;
  resumeAt: string | null;
}

/** When several seats are on hold, the run shows the reason that will pass soonest. */
const PRECEDENCE: HoldReason['state'][] = ['running', 'queued', 'needs_operator', 'waiting', 'ready'];

const plain = (state: RunState, detail: string | null = null): RunStatus => ({
  state,
  detail,
  reason: null,
  evidence: null,
  budgetHit: null,
  noSandbox: null,
  resumeAt: null,
});

const isHousekeeping = (step: Step): boolean =>
  isUpkeep(step) || (step.order.kind === 'forge' && step.order.action === 'close');

/** Open steps that work on the task, as opposed to tidying up after it. */
export const liveSteps = (run: RunRecord): Step[] => run.steps.filter((step) => isOpen(step) && !isHousekeeping(step));

/** The run is still trying to learn what became of a merge that the forge may have begun. */
export function awaitsForgeMerge(run: RunRecord): boolean {
  const lastSettled = run.steps.findLastIndex(
    ({ order, result }) =>
      order.kind !== 'forge' || (order.action !== 'inspect' && result?.kind === 'forge' && result.pullRequest !== null),
  );
  return (
    run.steps.slice(lastSettled + 1).some(({ result }) => result?.kind === 'forge' && result.unsettled) &&
    ['running', 'queued', 'waiting'].includes(statusOf(run).state)
  );
}

/** The head is being put on its base, here or on the forge. */
export const isLanding = (run: RunRecord): boolean =>
  awaitsForgeMerge(run) ||
  liveSteps(run).some(
    ({ order }) =>
      order.kind === 'land' || order.kind === 'merge' || (order.kind === 'forge' && order.action === 'merge'),
  );

/** The live step with which the run checks or lands a group of the merge queue. */
export const liveGroupStep = (run: RunRecord): Step<GroupOrder> | undefined =>
  run.steps.filter(isGroupStep).find(isOpen);

/** False for a run that the merge queue of its repository has nothing to do with. */
export const concernsMergeQueue = (run: RunRecord): boolean =>
  run.merge.queuedAt !== null ||
  run.merge.turnSince !== null ||
  run.merge.landingBy !== null ||
  run.steps.some((step) => isOpen(step) && (isGroupStep(step) || step.order.kind === 'merge'));

/** The step that is removing or restoring its worktree. No other may start meanwhile. */
export const liveUpkeep = (run: RunRecord): Step | undefined =>
  run.steps.find((step) => isOpen(step) && isUpkeep(step));

export function statusOf(run: RunRecord): RunStatus {
  if (run.operator.control === 'paused') return plain('paused', run.operator.controlDetail);
  if (liveSteps(run).length > 0) return plain('running');
  if (run.operator.control !== 'active') return plain(run.operator.control, run.operator.controlDetail);
  if (run.flow.fault !== null) {
    const detail = 'Countersign met an error of its own in this run. Its work is kept; resume to try again.';
    return { ...plain('needs_operator', detail), reason: 'internal_error', evidence: run.flow.fault };
  }
  const [why] = holdReasons(run.flow.position).sort(
    (a, b) => PRECEDENCE.indexOf(a.state) - PRECEDENCE.indexOf(b.state),
  );
  return why ? fromHoldReason(why) : plain('queued');
}

function fromHoldReason(why: HoldReason): RunStatus {
  const status = plain(why.state, why.detail);
  if (why.state === 'waiting') return { ...status, reason: why.reason, resumeAt: why.until ?? null };
  if (why.state !== 'needs_operator') return status;
  const { reason, evidence = null, budgetHit = null, noSandbox = null, until = null } = why;
  return { ...status, reason, evidence, budgetHit, noSandbox, resumeAt: until };
}

/** When the run should next be advanced, if time alone will move it. */
export function wakeTime(run: RunRecord): number | null {
  if (run.operator.control !== 'active' || run.flow.fault !== null) return null;
  const times = holdReasons(run.flow.position).flatMap((why) =>
    'until' in why && why.until ? [Date.parse(why.until)] : [],
  );
  return times.length > 0 ? Math.min(...times) : null;
}

/** Questions that a change elsewhere can settle, such as an agent's reset. */
const SETTLED_ELSEWHERE: (Reason | null)[] = ['providers_unavailable', 'dependency_failed', 'machine_fault'];

/** The ceiling was reached, and no adjudicator could run. */
export function awaitsAdjudicator(run: RunRecord): boolean {
  const last = run.review.adjudications.at(-1);
  return last?.outcome === 'unavailable_model' && !last.voided && last.head === subjectOf(run);
}

/** Whether anything but an action on this very run can move it. */
export function isActive(run: RunRecord): boolean {
  if (run.steps.some(isOpen) || run.forge.pullRequest?.state === 'open' || owedCleanUp(run) !== null) return true;
  const { state, reason, noSandbox } = statusOf(run);
  // So that a label which an outage held up is still set after a restart.
  if (run.forge.issueStanding !== null && run.forge.issueStanding !== issueStandingOf(run, state)) return true;
  return (
    !run.operator.archived &&
    (state === 'queued' ||
      state === 'running' ||
      state === 'waiting' ||
      SETTLED_ELSEWHERE.includes(reason) ||
      noSandbox !== null ||
      (reason === 'review_ceiling' && awaitsAdjudicator(run)))
  );
}
