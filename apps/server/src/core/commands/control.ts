import { type QuestionReason, RESTING_STATES, waysOn } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import { openStep } from '../decision/open-step.ts';
import { isPlanning } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { awaitsAdjudicator, type RunStatus, statusOf } from '../model/status.ts';
import { restoreUnavailableAgents } from '../policy/agents/health.ts';
import { lookAtBaseAgain } from '../policy/base.ts';
import { waiveOpenActions } from '../policy/plans/handoffs.ts';
import {
  activate,
  cancelSteps,
  type Handler,
  isStopping,
  obstacleIfEnded,
  obstacleIfEndedOrReady,
  restart,
} from './handler.ts';

const byWhomAndWhy = (what: string, by: string, reason: string | undefined): string =>
  `${what} by ${by}${reason ? `: ${reason}` : '.'}`;

export const stop: Handler<'stop'> = {
  reliesOn: [],
  obstacle: (run, status) =>
    obstacleIfEndedOrReady(run, status) ??
    (run.operator.control === 'stopped' ? 'The run has already been stopped.' : null),
  apply(c, { reason }, by) {
    c.emit({ type: 'control_changed', control: 'stopped', detail: byWhomAndWhy('Stopped', by, reason) });
    cancelSteps(c, 'stopped');
  },
};

export const reject: Handler<'reject'> = {
  reliesOn: ['question', 'standing'],
  obstacle: obstacleIfEnded,
  apply(c, { reason }, by) {
    c.emit({ type: 'control_changed', control: 'rejected', detail: byWhomAndWhy('Rejected', by, reason) });
    cancelSteps(c, 'stopped');
  },
};

export const pause: Handler<'pause'> = {
  reliesOn: [],
  obstacle: (run, { state }) =>
    run.operator.control === 'active' && !RESTING_STATES.includes(state)
      ? null
      : 'Only a run that is queued, working or waiting can be paused.',
  apply: (c, { reason }, by) =>
    c.emit({ type: 'control_changed', control: 'paused', detail: byWhomAndWhy('Paused', by, reason) }),
};

function whyNotResume(run: RunRecord, status: RunStatus): string | null {
  if (isStopping(run)) return 'The run is still stopping.';
  if (status.state === 'paused' || status.state === 'stopped') return null;
  if (status.state !== 'needs_operator') return `The run is ${status.state}, so there is nothing to resume.`;
  const ways = waysOn(status.reason as QuestionReason);
  const retries = status.reason === 'review_ceiling' ? awaitsAdjudicator(run) : ways.includes('resume');
  if (retries) return null;
  const others = ways.filter((action) => action !== 'resume' && (action !== 'approve-plan' || isPlanning(run)));
  return `Resuming would only ask the same question again. Answer it with ${others.join(' or ')}.`;
}

/** The worktree is looked at again first: work that has been pushed meanwhile is taken in, and new work is asked about. */
function goOnWithoutSubmoduleWork(c: Recorder): void {
  const { submodules } = c.run.work;
  if (submodules) c.emit({ type: 'submodule_work_waived', fingerprint: submodules.fingerprint });
  c.emit({ type: 'commit_ordered' });
}

export const resume: Handler<'resume'> = {
  reliesOn: ['question', 'standing', 'settings'],
  obstacle: (run, status) => obstacleIfEnded(run) ?? whyNotResume(run, status),
  apply(c, body, by) {
    const { state, reason } = statusOf(c.run);
    // A bare resume, as of a whole batch, only means "go on".
    if (reason === 'actions_open' && !body.reason?.trim())
      throw new Refusal('conflict', 'Resuming waives the actions that are still open, so it needs a reason.');
    lookAtBaseAgain(c);
    restoreUnavailableAgents(c, by);
    activate(c);
    if (reason === 'base_failing' || reason === 'dependency_failed') c.emit({ type: 'objection_waived', reason });
    if (reason === 'revision_unchanged') c.emit({ type: 'no_change_accepted' });
    if (reason === 'actions_open') waiveOpenActions(c, by, body.reason);
    if (reason === 'verify_error') c.emit({ type: 'results_voided', results: ['verification'] });
    if (reason === 'submodule_work') goOnWithoutSubmoduleWork(c);
    if (state === 'needs_operator') restart(c);
  },
};

export const steer: Handler<'steer'> = {
  reliesOn: [],
  obstacle: obstacleIfEndedOrReady,
  describe: (_, { message }) => message,
  apply: (c, { message }, by) => c.emit({ type: 'steer_queued', by, message }),
};

export const prioritize: Handler<'prioritize'> = {
  reliesOn: [],
  obstacle: (_, { state }) =>
    ['queued', 'waiting', 'paused'].includes(state)
      ? null
      : 'Only a run that is queued, waiting or paused can be moved.',
  apply: (c, { priority }, _, { topPriority = 0 }) =>
    c.emit({ type: 'priority_changed', priority: priority ?? topPriority + 1 }),
};

export const archive: Handler<'archive'> = {
  reliesOn: ['head', 'question', 'standing'],
  obstacle(run, { state }) {
    if (run.operator.archived) return 'The run is already archived.';
    return RESTING_STATES.includes(state) ? null : 'Only a run at rest can be archived. Stop it first.';
  },
  apply(c) {
    c.emit({ type: 'archive_changed', archived: true });
    const { steps, operator, merge } = c.run;
    // Nobody will conclude a rejected run's merge, so it is not committed half done.
    const keepsHead = operator.control === 'merged' || (operator.control === 'rejected' && merge.conflicts.length > 0);
    if (steps.length > 0) openStep(c, `archive.${steps.length}`, { kind: 'release', ...(keepsHead && { keepsHead }) });
  },
};

/** The runtime submits the new run; this only puts the request on the old one's record. */
export const rerun: Handler<'rerun'> = { reliesOn: ['question'], obstacle: () => null, apply: () => undefined };

/** As with `rerun`, the runtime submits the new run. */
export const followUp: Handler<'follow-up'> = {
  reliesOn: [],
  obstacle: (run) =>
    obstacleIfEnded(run) ? null : 'Only a merged or rejected run can be followed up. Use revise to change this one.',
  describe: (_, { message }) => message,
  apply: () => undefined,
};
