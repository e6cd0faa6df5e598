// Where an action leaves its run: going on, ready, or still held.
import type { Action, Role, Statement } from '@countersign/shared';
import { clip, LENS_LABELS, lowerFirst, needsSentence, oneLine } from '@countersign/shared/wording';
import { currentPiece, plannedTask } from '../model/pieces.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import type { OperationOrder, StepOrder } from '../model/steps.ts';
import { needsOf } from '../policy/needs.ts';
import { findingsInDispute, openBlockers } from '../policy/rounds.ts';
import { type Change, listSome, note, warning } from './change.ts';

/** These say themselves where they leave the run. */
const SELF_EXPLAINING: Action[] = [
  'stop',
  'reject',
  'pause',
  'archive',
  'rerun',
  'prioritize',
  'take-over',
  'follow-up',
];

const CALLS: Record<Role, string> = {
  implement: 'writes the code',
  fix: 'fixes the checks',
  rework: 'reworks it',
  resolve_conflict: 'resolves the conflict',
  write_tests: 'writes the tests',
  review: 'reviews it',
  adjudicate: 'adjudicates',
  spec: 'writes the spec',
  plan: 'writes the plan',
  plan_fix: 'revises the plan',
  arbitrate: 'arbitrates',
};

/** A delivery is described with the landing. */
const OPERATIONS: Partial<Record<OperationOrder['kind'], string>> = {
  prepare: 'its worktree is set up',
  base_check: 'the base is checked',
  verify: 'its checks run',
  prove: 'its probes run',
  test: "the task's tests run",
  reproduce: "its findings' reproductions run",
  undo: 'the failed attempt is undone',
  sync: 'newer work is merged into its branch',
  commit: 'its work is committed',
};

function stepPhrase(order: StepOrder): string | undefined {
  if (order.kind === 'commit' && order.restore) return 'earlier files are put back';
  if (order.kind !== 'agent') return OPERATIONS[order.kind];
  const lens = order.role === 'review' ? order.lens : null;
  return `${order.agent} ${lens ? `does the ${lowerFirst(LENS_LABELS[lens])}` : CALLS[order.role]}`;
}

function nextPiece({ before, next }: Change): Statement[] {
  const piece = currentPiece(next);
  if (!piece || piece.id === currentPiece(before)?.id) return [];
  const title = plannedTask(next, piece.id)?.title;
  return [note(`Starts ${title ? `task ${piece.id}, "${clip(title, 80)}"` : `step ${piece.id}`}.`)];
}

function goesOn({ before, after, next }: Change): Statement[] {
  const phrases = next.steps.slice(before.steps.length).flatMap(({ order }) => stepPhrase(order) ?? []);
  const { state, detail } = statusOf(after);
  const steps = phrases.length > 0 ? [note(`Next, ${listSome(phrases)}.`)] : [];
  if (state === 'queued') return [note(`The run is queued. ${detail ?? ''}`.trim()), ...steps];
  if (next.steps.length > before.steps.length) return steps;
  return [note(liveSteps(after).length > 0 ? 'The run keeps working.' : `The run goes on. ${detail ?? ''}`.trim())];
}

/** What holds the run, and how much would free it. */
function whyHeld({ action, next: run }: Change): string {
  const status = statusOf(run);
  const round = run.review.rounds.at(-1);
  const left = round ? openBlockers(run, findingsInDispute(run, round)).map(({ id }) => id) : [];
  // Another round is only one way on from here, and not the one that the operator is taking.
  if (action === 'waive' && status.reason === 'review_ceiling' && left.length > 0)
    return `${listSome(left)} still ${left.length > 1 ? 'block' : 'blocks'} it.`;
  const needs = needsOf(run, status);
  const detail = clip(oneLine(status.detail?.split('\n')[0] ?? ''), 400);
  if (status.reason === 'daily_budget') return `${detail} Extending a run does not raise the daily budget.`;
  if (status.reason === 'batch_budget') return `${detail} Extending a run does not raise its batch's limit.`;
  return needs ? `${detail.replace(' Extend it to go on.', '')} ${needsSentence(needs)}` : detail;
}

/** Its first step is always the commit, so what follows is read off the writing that is owed. */
function afterHandBack({ after }: Change): Statement[] {
  const { operator, work } = after;
  if (operator.handedBackBy === null) return [];
  if (work.blocked !== null)
    return [
      warning("The run then asks the writer's question again, unless you answer it or say that you have finished."),
    ];
  return work.assignment || !work.written ? [note('A writer then goes on from there with the work that is owed.')] : [];
}

export function describeOutcome(change: Change): Statement[] {
  const { action, before, after, next } = change;
  if (SELF_EXPLAINING.includes(action)) return [];
  if (action === 'hand-back') return afterHandBack(change);
  const { state, reason } = statusOf(next);
  const { control } = after.operator;
  if (control === 'stopped' || control === 'paused') {
    const later = state === 'needs_operator' || state === 'waiting' ? ` It is held even then. ${whyHeld(change)}` : '';
    return [warning(`The run stays ${control} until you resume it.${later}`)];
  }
  const isAsBefore = state === statusOf(before).state && reason === statusOf(before).reason;
  switch (state) {
    case 'ready':
      return [note(isAsBefore ? 'The run stays ready.' : 'The run becomes ready.')];
    case 'rejected':
      return [warning(`The run then ends. ${whyHeld(change)}`)];
    case 'needs_operator':
      return [
        ...nextPiece(change),
        warning(`${isAsBefore ? 'The run is still held' : 'The run then asks you again'}. ${whyHeld(change)}`),
      ];
    case 'waiting':
      return [...nextPiece(change), warning(`The run does not go on yet. ${whyHeld(change)}`)];
    default:
      return [...nextPiece(change), ...goesOn(change)];
  }
}
