// What a group's steps mean for each run in it. The leader's decision records all of it in one transaction.
import type { QueueDeparture } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { CombineOrder, LandOrder } from '../model/merge-queue.ts';
import {
  type CombineResult,
  type LandResult,
  type PlacedHead,
  type StepResult,
  skippedHooksIn,
} from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { liveGroupStep, statusOf } from '../model/status.ts';
import { isGroupStep, type Step } from '../model/steps.ts';
import { passesGate } from '../policy/gate.ts';
import { belongsInQueue, dueLanding, groupHolds } from '../policy/merge-groups.ts';
import { runsAroundQueue } from '../policy/merge-order.ts';
import { warnOnce } from '../policy/notes.ts';
import { stepsInSeries } from '../policy/tries.ts';
import { endRun, isWriting } from './handler.ts';

/** How often a group is combined again because the base branch moved first. */
const MAX_RACES = 5;

function leave(c: Recorder, reason: QueueDeparture['reason'], detail: string): void {
  c.emit({ type: 'merge_queue_left', departure: { reason, detail, follow: null } });
}

export function recordGroupResult(c: Recorder, step: Step, result: StepResult): void {
  const { order } = step;
  if (order.kind === 'land' && result.kind === 'land') recordLanding(c, order, result);
  if (order.kind === 'combine' && result.kind === 'combine' && !step.cancelled && groupHolds(c, order.members))
    recordCombination(c, step.id, order, result);
}

function recordCombination(c: Recorder, stepId: string, order: CombineOrder, result: CombineResult): void {
  const { members, checks } = result;
  for (const { id, head } of order.members.slice(1))
    if (members.includes(id) && checks.length > 0) {
      const checked = { runId: c.run.id, stepId, head, size: members.length, checks };
      c.tell(id, (member) => member.emit({ type: 'group_checked', checked }));
    }
  for (const id of members) for (const hook of skippedHooksIn(result)) c.tell(id, (member) => warnOnce(member, hook));
  if (result.status === 'passed') return;

  // The fault is among these, so those that were suspected with them are cleared.
  const { suspectOf } = c.run.merge;
  const cleared = runsAroundQueue(c).filter(
    ({ id, merge }) => suspectOf !== null && merge.suspectOf === suspectOf && !members.includes(id),
  );
  for (const { id } of cleared) c.tell(id, (other) => other.emit({ type: 'suspicion_changed', suspectOf: null }));
  if (members.length === 1) blame(c, result);
  else for (const id of members) c.tell(id, (member) => member.emit({ type: 'suspicion_changed', suspectOf: stepId }));
}

function blame(c: Recorder, result: Exclude<CombineResult, { status: 'passed' }>): void {
  const { follow = null, failedTree: tree = undefined } = result.status === 'refused' ? {} : result;
  const check = result.checks.at(-1);
  c.emit({
    type: 'merge_queue_left',
    departure: { reason: result.status, detail: result.message, follow },
    ...(tree && check && { failedTree: { tree, check } }),
  });
}

/** From here until the outcome is known, no action is taken on a run whose work is in the candidate. */
export function beginLanding(c: Recorder, { placed }: LandOrder): void {
  const by = c.run.id;
  if (c.run.merge.landingBy === by) return;
  for (const { id, ...candidate } of placed) c.tell(id, (run) => run.emit({ type: 'landing_begun', by, candidate }));
}

function endLanding(c: Recorder, { placed }: LandOrder, isOutcomeKnown: boolean): void {
  for (const id of new Set(placed.map((each) => each.id)))
    c.tell(id, (run) => run.emit({ type: 'landing_ended', isOutcomeKnown }));
}

function recordLanding(c: Recorder, order: LandOrder, result: LandResult): void {
  endLanding(c, order, result.status !== 'unknown');
  if (result.status === 'landed') {
    for (const placed of order.placed) c.tell(placed.id, (run) => recordLanded(run, order, placed, result));
    return;
  }
  const races = stepsInSeries(c.run).filter((step) => step.result?.kind === 'land' && step.result.status === 'raced');
  if (result.status === 'raced' && races.length < MAX_RACES) return;
  const detail =
    result.status === 'raced'
      ? `${order.into} moved ${MAX_RACES} times while the merge was checked. Resume the run when it is quieter.`
      : result.message;
  const members = runsAroundQueue(c).filter((run) => order.members.some(({ id }) => id === run.id));
  const inTheWay = members.filter((run) => touchesAny(run, result.files ?? []));
  for (const { id } of inTheWay.length > 0 ? inTheWay : members) c.tell(id, (run) => leave(run, 'refused', detail));
}

/** A path also stands for the folder of that name. */
function touchesAny({ merge }: RunRecord, paths: string[]): boolean {
  const meets = (a: string, b: string): boolean => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
  return paths.some((path) => merge.files?.some((file) => meets(file, path)) ?? true);
}

/** A run that has landed inside a later one is merged only if that was its finished work, on its own base. */
function endsInsideAnother(run: RunRecord, into: string): boolean {
  const isFinished = passesGate(run) && !isWriting(run) && run.work.differsFromBase;
  return isFinished && run.baseRef === into && run.settings.deliver !== 'pull_request';
}

function recordLanded(c: Recorder, order: LandOrder, placed: PlacedHead, result: LandResult): void {
  const isMember = order.members.some(({ id }) => id === placed.id);
  if (c.run.head !== placed.head || !(isMember || endsInsideAnother(c.run, order.into))) return;
  const how = `${isMember ? '' : ', inside a later run'}${result.pushedTo ? `, and pushed to ${result.pushedTo}` : ''}`;
  c.emit({ type: 'landed', commit: placed.commit, isOnlyUpstream: result.leftBehind !== undefined });
  if (result.leftBehind) c.emit({ type: 'warning_noted', message: result.leftBehind.message });
  endRun(c, 'merged', `Merged into ${c.run.baseRef} as ${shortHash(placed.commit)}${how}.`);
}

/** Takes a run that may no longer land out of the queue, and ends the step of a group that has lost a member. */
export function withdrawFromQueue(c: Recorder): void {
  if (c.run.merge.queuedAt !== null && !belongsInQueue(c))
    leave(c, 'withdrawn', 'Its head, or work that it holds, may no longer land as it is.');
  const step = liveGroupStep(c.run);
  if (step && !step.cancelled && !groupHolds(c, step.order.members))
    c.emit({ type: 'step_cancelled', id: step.id, exit: 'stopped' });
  abandonLanding(c);
}

/** A landing that was cut short is repeated. If it cannot be, its runs are let go, and their candidates tell later. */
export function abandonLanding(c: Recorder): void {
  if (c.run.merge.landingBy !== c.run.id || liveGroupStep(c.run)) return;
  const order = c.run.steps.findLast(isGroupStep)?.order;
  const isRepeated = statusOf(c.run).state !== 'needs_operator' && dueLanding(c) !== null;
  if (order?.kind === 'land' && !isRepeated) endLanding(c, order, false);
}
