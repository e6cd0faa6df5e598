// What an action itself changes in its run, one event at a time.
import type { LimitKey, Statement } from '@countersign/shared';
import { fieldLabel, formatLimit, formatList, limitOf, plural, shortHash } from '@countersign/shared/wording';
import type { EventOf, RunEvent, Voidable } from '../model/events.ts';
import type { GroupOrder } from '../model/merge-queue.ts';
import { isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { liveGroupStep, liveSteps, statusOf } from '../model/status.ts';
import { isAgentStep, isWriterStep, type Step } from '../model/steps.ts';
import { clearedByOperator } from '../policy/gate.ts';
import { unclearedFindings } from '../policy/history.ts';
import { lineUp } from '../policy/merge-order.ts';
import { changedSettings } from '../policy/run-settings.ts';
import { aroundQueueOf } from '../scheduling/merge-line.ts';
import type { Snapshot } from '../scheduling/snapshot.ts';
import { isQueued } from '../scheduling/standing.ts';
import { summaryOf } from '../views/summary.ts';
import { type Change, listSome, note, warning } from './change.ts';

const CONTROLS = {
  stopped: 'Stops the run. All that is written is kept, and you can resume it.',
  rejected: 'Ends the run for good. Its branch is kept.',
  paused: 'Pauses the run: a step at work finishes, and no new one starts until you resume it.',
  active: null,
  merged: null,
};

const WAIVERS = {
  base_failing:
    'Goes on, from the base as it is now unless work has begun. If the checks fail on the base still, the writer has to make them pass too.',
  dependency_failed: 'Goes on without the work of a run that this one comes after.',
};

const VOIDED: Record<Voidable, string> = {
  setup: 'setup',
  checks: 'the checks',
  verification: 'the checks',
  proof: 'the probes',
  reviews: 'the reviews',
  rulings: 'any adjudication',
};

type Describers = { [Type in RunEvent['type']]?: (event: EventOf<Type>, change: Change) => Statement[] };

const DESCRIBERS: Describers = {
  operator_action({ action }, { before }) {
    if (action === 'follow-up') return [followUp(before)];
    return action === 'rerun' ? [rerun(before)] : [];
  },
  control_changed: ({ control }, { action }) =>
    action === 'take-over' ? [] : [CONTROLS[control] ?? []].flat().map(note),
  taken_over: (_, { before, worldBefore }) => [
    note(
      `Pauses the run and gives you its ${worldBefore.settings.fleet ? 'branch' : 'worktree'}. Nothing changes, frees or lands it until you hand it back.`,
    ),
    ...(before.merge.requested === null ? [] : [note('Withdraws the request to merge it.')]),
  ],
  handed_back({ finished }, { before, after, worldBefore }) {
    if (after.operator.handedBackBy === null)
      return [note('Gives up the worktree. The run has ended, so nothing is committed.')];
    const takes = worldBefore.settings.fleet
      ? 'Takes in what you committed to its branch.'
      : 'Commits what you left in the worktree.';
    const dropped = finished && (before.work.assignment !== null || !before.work.written);
    return [
      note(`${takes} A new head is checked and reviewed like any other.`),
      ...(dropped ? [note('No writer goes on with the work that was owed.')] : []),
    ];
  },
  objection_waived: ({ reason }) => [warning(WAIVERS[reason])],
  no_change_accepted: () => [warning('Accepts that the revision needs no change.')],
  action_closed: ({ id, outcome }) =>
    outcome.is === 'waived' ? [warning(`Goes on without ${id}, which a task left for later, and flags the run.`)] : [],
  submodule_work_waived: () => [warning('Leaves out any work inside a submodule that is not pushed by now.')],
  results_voided: ({ results }) => [
    note(`Sets aside the results of ${formatList([...new Set(results.map((each) => VOIDED[each]))])}.`),
  ],
  limits_extended({ added }, { after }) {
    const limits = (Object.keys(added) as LimitKey[]).map((key) =>
      formatLimit(key, limitOf(summaryOf(after), key) ?? 0),
    );
    return [note(`Allows ${formatList(limits)} in all.`)];
  },
  run_reconfigured(_, { before, after }) {
    const labels = changedSettings(before.settings, after.settings).map((key) => `"${fieldLabel(key)}"`);
    return [note(labels.length > 0 ? `Changes ${formatList(labels)}.` : 'Changes no setting.')];
  },
  revision_requested: ({ comments }, { before }) => [
    note(
      `Sends your ${before.work.blocked === null ? 'message' : 'answer'}${comments.length > 0 ? ` and ${plural(comments.length, 'comment')}` : ''} to the ${isPlanning(before) ? 'planner' : 'writer'}, at the cost of no review round.`,
    ),
  ],
  requirements_amended: ({ acceptance, spec }, { before, after }) => [
    note(`Amends ${formatList([...acceptance.map(({ id }) => id), ...(spec === null ? [] : ['the spec'])])}.`),
    ...(clearedByOperator(before) && !clearedByOperator(after) ? [warning('Its clearance no longer counts.')] : []),
  ],
  tests_unlocked: () => [note("Lets the writer change the task's tests.")],
  work_withdrawn: () => [note('Drops the rework that was owed.')],
  steer_queued(_, { before }) {
    const agent = liveSteps(before).find(isWriterStep)?.order.agent;
    return [
      note(
        agent
          ? `Gives the message to ${agent} if it takes one while it works, and to every later writer.`
          : 'Keeps the message for the next writer. If none comes, it becomes a revision before the run is ready.',
      ),
    ];
  },
  archive_changed: ({ archived }) => [
    note(
      archived
        ? 'Hides the run from the list, and frees its worktree once all in it is committed. Its branch, its record and your own ignored files are kept.'
        : 'Brings the run back from the archive.',
    ),
  ],
  history_cleared: (_, { before }) => [
    warning(
      `Lets this be delivered in the branch's history: ${listSome(unclearedFindings(before).map(({ text }) => text))}`,
    ),
  ],
  plan_accepted: (_, { after }) => [note(`Accepts plan ${shortHash(after.plan.versions.at(-1)?.hash ?? '')}.`)],
  priority_changed: (_, change) => [move(change)],
};

function rerun(run: RunRecord): Statement {
  const without = statusOf(run).reason === 'dependency_rejected' ? ', without the rejected work' : '';
  return note(`Starts a new run of this task, on a new branch${without}. This run stays as it is.`);
}

function followUp({ operator, merge }: RunRecord): Statement {
  const afterMerge = `${merge.takenBack ? 'without' : 'with'} this run's work`;
  const work = operator.control === 'merged' ? afterMerge : 'without the rejected work';
  return note(
    `Starts a new run on a new branch, ${work}. Its agents are told what this run was for and what it changed.`,
  );
}

/** Counts from 1, and is 0 for a run that is in no queue. For a slot, equals count as ahead: any of them may be. */
function placeOf(snapshot: Snapshot, run: RunRecord): number {
  if (!isQueued(run)) return 0;
  if (run.merge.queuedAt !== null)
    return lineUp(aroundQueueOf(snapshot, run)).findIndex((place) => place.run.id === run.id) + 1;
  return snapshot.active.list('queued').filter((other) => other.operator.priority >= run.operator.priority).length;
}

function move({ before, after, worldBefore, worldAfter }: Change): Statement {
  const [from, to] = [placeOf(worldBefore, before), placeOf(worldAfter, after)];
  const queue = before.merge.queuedAt === null ? 'the queue for a slot' : 'the merge queue';
  if (from === 0)
    return note(
      `The run is in no queue, so nothing moves now. It has priority ${after.operator.priority} when it joins one.`,
    );
  if (to === from) return note(`Nothing moves: the run keeps place ${to} in ${queue}.`);
  if (to <= 1) return note(`Moves the run to the front of ${queue}.`);
  return note(`Moves the run from place ${from} to place ${to} in ${queue}.`);
}

function cancellations({ before, events }: Change): Statement[] {
  const ids = events.flatMap((event) => (event.type === 'step_cancelled' ? event.id : []));
  const agents = before.steps.filter(isAgentStep).flatMap(({ id, order }) => (ids.includes(id) ? order.agent : []));
  if (ids.length === 0 || liveGroupStep(before)) return [];
  return [note(agents.length > 0 ? `Ends the work of ${listSome(agents)}.` : 'Ends the step that is at work.')];
}

/** The action may be on a member of the group, or on a run whose work a member holds. */
function endedGroup({ before, worldBefore, worldAfter }: Change): Statement[] {
  const checking = (snapshot: Snapshot): Step<GroupOrder> | undefined =>
    aroundQueueOf(snapshot, before)
      .map(liveGroupStep)
      .find((step) => step && !step.cancelled);
  const step = checking(worldBefore);
  if (!step || step === checking(worldAfter)) return [];
  const rest = step.order.members.length > 1 ? ' The runs of that group that stay in the queue are checked again.' : '';
  return [warning(`Ends the merge that is being checked, and nothing of it lands.${rest}`)];
}

function doubtfulLanding({ action, before: { merge, baseRef } }: Change): Statement[] {
  const text = `A landing was cut short, so its work may be on ${baseRef} already. Resuming the run finds out.`;
  return merge.mayHaveLanded && ['reject', 'revise', 'stop', 'archive'].includes(action) ? [warning(text)] : [];
}

function restoredAgents({ sharedEvents }: Change): Statement[] {
  const agents = sharedEvents.flatMap(({ event }) =>
    event.type === 'agent_status' && event.status === 'ready' ? event.agent : [],
  );
  return agents.length > 0 ? [note(`Puts ${listSome(agents)} back to work, for every run.`)] : [];
}

function closedPullRequest({ before, after }: Change): Statement[] {
  const pull = before.forge.pullRequest;
  const closes = after.operator.control === 'rejected' && before.operator.control !== 'rejected';
  return closes && pull?.state === 'open' ? [note(`Closes pull request #${pull.number}.`)] : [];
}

export function describeRecord(change: Change): Statement[] {
  const ofEvents = change.events.flatMap((event) => DESCRIBERS[event.type]?.(event as never, change) ?? []);
  const others = [cancellations, endedGroup, doubtfulLanding, restoredAgents, closedPullRequest];
  return [...ofEvents, ...others.flatMap((describe) => describe(change))];
}
