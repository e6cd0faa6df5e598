import type { ActionRequest, QuotedLesson } from '@countersign/shared';
import { applyAction } from '../commands/actions.ts';
import { readAgentResults } from '../commands/agent-results.ts';
import { cleanUp } from '../commands/clean-up.ts';
import { recordPoll } from '../commands/delivery.ts';
import { type FoundOnBase, recordForgottenLanding, recordFoundOnBase } from '../commands/found-on-base.ts';
import { cancelSteps, type Lookups } from '../commands/handler.ts';
import { proposeWritersLessons, recordGivenLessons, type WritersLessons } from '../commands/lessons.ts';
import { openWorktree } from '../commands/open-worktree.ts';
import { prune } from '../commands/prune.ts';
import { type HeadReadings, recordBranchTip, recordResult, recordTicks } from '../commands/results.ts';
import { recordLiveSteer, recordRefusedMessages } from '../commands/steers.ts';
import { recordLandingFate } from '../commands/taken-back.ts';
import { beginRun } from '../evolve/begin.ts';
import type { ChangeOutline } from '../model/change-outline.ts';
import type { IssueStanding } from '../model/issue-standing.ts';
import type { LandingFate } from '../model/merge-queue.ts';
import type { ForgottenLanding, PullRequestReport, StepResult } from '../model/results.ts';
import type { RunRecord, Submission } from '../model/run.ts';
import type { Omission } from '../model/steps.ts';
import type { StampedSharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';
import { warnOnce } from '../policy/notes.ts';
import { advance, announce } from './advance.ts';
import { Draft, type RunChange } from './draft.ts';

/** What the server reads for a step's result, and the core cannot. */
export interface Readings extends HeadReadings {
  outline?: ChangeOutline;
  lessons?: WritersLessons;
}

export type Command =
  | { type: 'act'; request: ActionRequest; by: string; lookups: Lookups }
  | ({ type: 'finish_step'; id: string; result: StepResult } & Readings)
  | { type: 'note_lessons_given'; lessons: QuotedLesson[] }
  | { type: 'note_truncation'; id: string; omitted: Omission }
  | { type: 'note_unconfined'; id: string }
  | { type: 'note_steer_delivered'; id: string; index: number }
  | { type: 'note_refused_messages'; id: string; messages: string[] }
  | { type: 'note_status_file'; text: string }
  | { type: 'note_pull_request'; report: PullRequestReport }
  | { type: 'note_issue_labelled'; standing: IssueStanding }
  | { type: 'note_found_on_base'; found: FoundOnBase }
  | { type: 'note_forgotten_landing'; from: string; landed: ForgottenLanding }
  | { type: 'note_landing_fate'; was: LandingFate; fate: LandingFate }
  | ({ type: 'note_branch_tip'; head: string } & HeadReadings)
  | { type: 'note_base_renamed'; to: string }
  | { type: 'note_warning'; message: string }
  /** The run has rested long enough to give up its worktree. */
  | { type: 'prune' }
  | { type: 'open_worktree'; mustRebuild: boolean }
  /** A merged run may give up its worktree, and its branch unless another run needs that. */
  | { type: 'clean_up'; isBranchNeeded: boolean }
  /** The server is shutting down, and takes its steps with it. */
  | { type: 'interrupt' }
  /** The world has changed: an agent is back, another run has moved, or a time has come. */
  | { type: 'look_again' }
  /** As `look_again`, for the run that is next in line for a free slot. */
  | { type: 'offer_slot' };

export interface Decision extends RunChange {
  /** What it adds to other runs, as when a group of the merge queue lands. */
  told: RunChange[];
  sharedEvents: StampedSharedEvent[];
  /** What the core threw, if the run had to be parked. */
  fault: unknown;
}

function apply(draft: Draft, command: Command): void {
  switch (command.type) {
    case 'act':
      applyAction(draft, command.request, command.by, command.lookups);
      break;
    case 'finish_step':
      if (command.outline) draft.emit({ type: 'change_outlined', outline: command.outline });
      recordResult(draft, command.id, command.result, command);
      if (command.lessons) proposeWritersLessons(draft, command.id, command.lessons);
      break;
    case 'note_lessons_given':
      recordGivenLessons(draft, command.lessons);
      break;
    case 'note_truncation':
      draft.emit({ type: 'brief_truncated', id: command.id, omitted: command.omitted });
      break;
    case 'note_unconfined':
      if (!draft.run.unconfined) draft.emit({ type: 'ran_unconfined', id: command.id });
      break;
    case 'note_steer_delivered':
      recordLiveSteer(draft, command.id, command.index);
      break;
    case 'note_refused_messages':
      recordRefusedMessages(draft, command.id, command.messages);
      break;
    case 'note_status_file':
      recordTicks(draft, command.text);
      break;
    case 'note_pull_request':
      recordPoll(draft, command.report);
      break;
    case 'note_issue_labelled':
      draft.emit({ type: 'issue_labelled', standing: command.standing });
      break;
    case 'note_branch_tip':
      recordBranchTip(draft, command.head, command);
      break;
    case 'note_base_renamed':
      if (draft.run.baseRef !== command.to) draft.emit({ type: 'base_renamed', to: command.to });
      break;
    case 'note_warning':
      warnOnce(draft, command.message);
      break;
    case 'note_found_on_base':
      recordFoundOnBase(draft, command.found);
      break;
    case 'note_forgotten_landing':
      recordForgottenLanding(draft, command.from, command.landed);
      break;
    case 'note_landing_fate':
      recordLandingFate(draft, command.was, command.fate);
      break;
    case 'clean_up':
      cleanUp(draft, command.isBranchNeeded);
      break;
    case 'prune':
      prune(draft);
      break;
    case 'open_worktree':
      openWorktree(draft, command.mustRebuild);
      break;
    case 'interrupt':
      cancelSteps(draft, 'interrupted');
      break;
    case 'look_again':
    case 'offer_slot':
      break;
  }
}

function conclude(draft: Draft, before: RunRecord): Decision {
  draft.orPark(readAgentResults);
  draft.orPark(advance);
  announce(draft);
  for (const id of draft.told.keys()) draft.tell(id, announce);
  const { run, events, sharedEvents, fault } = draft;
  return { before, run, events, told: [...draft.told.values()], sharedEvents, fault };
}

/** Everything that follows from one command. Throws a `Refusal` for an action that is not possible. */
export function decide(run: RunRecord, command: Command, world: World): Decision {
  const draft = new Draft(run, world);
  // A result that could not be read earlier is older than this command, so it comes first.
  draft.orPark(readAgentResults);
  apply(draft, command);
  return conclude(draft, run);
}

export function submit(submission: Submission, world: World): Decision {
  const submitted = { type: 'run_submitted', submission, at: isoTime(world.now) } as const;
  const draft = new Draft(beginRun(submitted), world);
  draft.events = [submitted];
  return conclude(draft, draft.run);
}

export const changesOf = (decision: Decision): RunChange[] =>
  [decision, ...decision.told].filter(({ events }) => events.length > 0);
