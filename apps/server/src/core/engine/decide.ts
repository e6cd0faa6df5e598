import type { ActionRequest } from '@countersign/shared';
import { act } from '../commands/actions.ts';
import { takePoll } from '../commands/delivery.ts';
import { cancelSteps, type Lookups } from '../commands/handler.ts';
import { prune } from '../commands/prune.ts';
import { takeForeignHead, takeResult, takeStatusFile } from '../commands/results.ts';
import type { StampedEvent } from '../model/events.ts';
import { beginRun } from '../model/evolve.ts';
import type { PullRequestReport, StepResult } from '../model/results.ts';
import type { RunRecord, Submission } from '../model/run.ts';
import { isoTime, type World } from '../model/world.ts';
import { advance, announce } from './advance.ts';
import { Draft } from './draft.ts';

export type Command =
  | { type: 'act'; request: ActionRequest; by: string; lookups: Lookups }
  | { type: 'finish_step'; id: string; result: StepResult }
  | { type: 'note_truncation'; id: string }
  | { type: 'note_steer_delivered'; index: number }
  | { type: 'note_status_file'; text: string }
  | { type: 'note_pull_request'; report: PullRequestReport }
  | { type: 'note_branch_tip'; head: string }
  /** The run has rested long enough to give up its worktree. */
  | { type: 'prune' }
  /** The server is shutting down, and takes its steps with it. */
  | { type: 'interrupt' }
  /** The world has changed: a slot is free, an agent is back, or a time has come. */
  | { type: 'look_again' };

export interface Decision {
  run: RunRecord;
  events: StampedEvent[];
  /** What a flow threw, if the run had to be parked. */
  fault?: unknown;
}

function apply(draft: Draft, command: Command): void {
  switch (command.type) {
    case 'act':
      act(draft, command.request, command.by, command.lookups);
      break;
    case 'finish_step':
      takeResult(draft, command.id, command.result);
      break;
    case 'note_truncation':
      draft.emit({ type: 'brief_truncated', id: command.id });
      break;
    case 'note_steer_delivered':
      draft.emit({ type: 'steer_delivered', index: command.index });
      break;
    case 'note_status_file':
      takeStatusFile(draft, command.text);
      break;
    case 'note_pull_request':
      takePoll(draft, command.report);
      break;
    case 'note_branch_tip':
      takeForeignHead(draft, command.head);
      break;
    case 'prune':
      prune(draft);
      break;
    case 'interrupt':
      cancelSteps(draft, 'interrupted');
      break;
    case 'look_again':
      break;
  }
}

/** A flow that throws parks its own run and no other. What the command itself recorded, such as spend, is kept. */
function advanced(before: Draft): Decision {
  const draft = new Draft(before.run, before.world);
  try {
    advance(draft);
    return { run: draft.run, events: [...before.events, ...draft.events] };
  } catch (fault) {
    before.emit({ type: 'run_faulted', message: fault instanceof Error ? fault.message : String(fault) });
    announce(before);
    return { run: before.run, events: before.events, fault };
  }
}

/** Everything that follows from one command. Throws a `Refusal` for an action that is not possible. */
export function decide(run: RunRecord, command: Command, world: World): Decision {
  const draft = new Draft(run, world);
  apply(draft, command);
  return advanced(draft);
}

export function submit(submission: Submission, world: World): Decision {
  const submitted = { type: 'run_submitted', submission, at: isoTime(world.now) } as const;
  const draft = new Draft(beginRun(submitted), world);
  draft.events.push(submitted);
  return advanced(draft);
}
