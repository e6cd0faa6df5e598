import { shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { openStep } from '../decision/open-step.ts';
import { foreignHead } from '../flows/forge.ts';
import { Refusal } from '../model/refusal.ts';
import type { PullRequestReport, StepResult } from '../model/results.ts';
import { awaitsForgeMerge, isLanding, statusOf } from '../model/status.ts';
import { type ForgeAction, isOpen, type Step } from '../model/steps.ts';
import { assign } from '../policy/assignments.ts';
import { withdrawnWork } from '../policy/dependencies.ts';
import { warnOnce } from '../policy/notes.ts';
import { endRun, type Handler, isWriting, restart } from './handler.ts';

export const merge: Handler<'merge'> = {
  reliesOn: ['head', 'settings'],
  obstacle(run, { state }) {
    if (run.merge.takenBack) return run.operator.controlDetail;
    if (state !== 'ready') return 'Only a ready run can be merged.';
    return run.baseRef === null ? 'The run did not start from a branch, so there is none to merge into.' : null;
  },
  apply(c, { head }) {
    if (head !== c.run.head)
      throw new Refusal(
        'conflict',
        `The head is ${c.run.head}, not ${shortHash(head)}. Look at it before you merge it.`,
      );
    c.emit({ type: 'merge_requested', head });
    restart(c);
  },
};

/** A merge or a push cannot be taken back, so its result counts even if an operator cancelled the step meanwhile. */
export function recordDeliveryResult(c: Recorder, result: StepResult): void {
  if (result.kind === 'merge' && result.status === 'merged')
    endRun(c, 'merged', `Merged into ${c.run.baseRef} as ${shortHash(result.baseTip)}.`);
  if (result.kind === 'sync' && result.conflicts.length > 0) assign(c, { role: 'resolve_conflict', cause: 'conflict' });
  if (result.kind === 'forge' && result.pullRequest) recordPullRequest(c, result.pullRequest);
}

function recordPullRequest(c: Recorder, report: PullRequestReport): void {
  if (JSON.stringify(report) === JSON.stringify(c.run.forge.pullRequest)) return;
  c.emit({ type: 'pull_request_read', report });
  if (report.state === 'merged')
    endRun(
      c,
      'merged',
      `Pull request #${report.number} was merged${report.head === c.run.forge.published ? '' : `, at a commit (${shortHash(report.head)}) that this run did not pass`}.`,
    );
  else if (report.state === 'closed' && c.run.operator.control !== 'rejected')
    endRun(c, 'rejected', `Pull request #${report.number} was closed.`);
}

/** When someone else has pushed, the run drops whatever it was asking, checking or reviewing about its old head. */
export function recordPoll(c: Recorder, report: PullRequestReport): void {
  const known = foreignHead(c.run);
  recordPullRequest(c, report);
  const pushed = foreignHead(c.run) !== null && foreignHead(c.run) !== known;
  if (pushed && c.run.operator.archived) c.emit({ type: 'archive_changed', archived: false });
  if (pushed && !isWriting(c.run)) restart(c);
}

const isForgeStep = ({ order }: Step, action: ForgeAction): boolean =>
  order.kind === 'forge' && order.action === action;

/** The flows see to withdrawn work themselves, except while a merge is live, and in an archived run, where none moves. */
export function holdBackWithdrawnWork(c: Recorder): void {
  const isMerging = isLanding(c.run) && c.run.steps.some((step) => isOpen(step) && !step.cancelled);
  const looksReady = c.run.operator.archived && statusOf(c.run).state === 'ready';
  if (!(isMerging || looksReady) || withdrawnWork(c) === null) return;
  const detail = 'Work that it holds was rejected, taken back, stopped, paused or changed after it was archived.';
  if (looksReady) c.emit({ type: 'control_changed', control: 'stopped', detail });
  restart(c);
}

/** While the forge merges a run, the runs before it are landing too, and are as little open to actions. */
export function guardHeldWork(c: Recorder): void {
  const { id: by, steps, after, merge } = c.run;
  const last = steps.findLast((step) => isForgeStep(step, 'merge'));
  if (!last || merge.landingBy === by) return;
  const isMerging = isOpen(last) || awaitsForgeMerge(c.run);
  const earlier = new Set(after);
  for (const id of earlier) {
    const run = c.world.run(id);
    for (const before of run.after) earlier.add(before);
    if (isMerging && run.merge.landingBy === null && run.operator.control !== 'merged')
      c.tell(id, (other) => other.emit({ type: 'landing_begun', by, candidate: null }));
    if (!isMerging && run.merge.landingBy === by)
      c.tell(id, (other) => other.emit({ type: 'landing_ended', isOutcomeKnown: true }));
  }
}

/** A rejected run must not leave a pull request open under its green status. */
export function closePullRequest(c: Recorder): void {
  const { steps, branch } = c.run;
  const { pullRequest } = c.run.forge;
  if (c.run.operator.control !== 'rejected' || steps.some(isOpen)) return;
  // A publication that failed may have opened one all the same.
  if (pullRequest ? pullRequest.state !== 'open' : !steps.some((step) => isForgeStep(step, 'publish'))) return;
  const attempt = steps.find((step) => isForgeStep(step, 'close'));
  const warning = pullRequest
    ? `Pull request #${pullRequest.number} could not be closed at once. That is tried again at each poll until it is.`
    : `GitHub could not be asked whether ${branch} has a pull request. If it has, close it by hand.`;
  if (!attempt) openStep(c, 'close.1', { kind: 'forge', action: 'close' });
  else if (attempt.result?.kind !== 'forge' || attempt.result.failure !== null) warnOnce(c, warning);
}
