import type { Criterion, LineComment, StoredEvent } from '@countersign/shared';
import type { GateFailure, Piece, PlanVersion } from './plan-facts.ts';
import type { FlowNode } from './position.ts';
import type { PullRequestReport, StepResult } from './results.ts';
import type {
  Added,
  Assignment,
  Configuration,
  FindingRecord,
  Retry,
  ReviewRecord,
  RunRecord,
  Submission,
  Target,
} from './run.ts';
import type { Defect, StepOrder } from './steps.ts';

type Unstamped<E> = E extends unknown ? Omit<E, 'runId' | 'at' | 'seq'> : never;

/** Events that clients see as they are stored. */
type PublicEvent = Unstamped<Exclude<StoredEvent, { type: 'agent_status' }>> | AgentStatusEvent;
export type AgentStatusEvent = Unstamped<Extract<StoredEvent, { type: 'agent_status' }>> & { backoffMs: number | null };

export interface Reply {
  id: string;
  action: 'fixed' | 'disputed';
  note: string | null;
}

/** `checks` forgets the fixes spent on them as well; `verification` only has them run again. */
export type Voidable = 'setup' | 'checks' | 'verification' | 'reviews';

/** Events that only the engine reads. They are stored data all the same: add fields, never rename or remove. */
type InternalEvent =
  | { type: 'run_submitted'; submission: Submission }
  | { type: 'flow_moved'; position: FlowNode }
  /** The flows start again from the facts. */
  | { type: 'flow_reset' }
  | { type: 'run_faulted'; message: string }
  | { type: 'step_opened'; id: string; order: StepOrder }
  | { type: 'step_cancelled'; id: string; exit: 'stopped' | 'interrupted' }
  | { type: 'step_finished'; id: string; result: StepResult }
  | { type: 'brief_truncated'; id: string }
  | { type: 'answer_refused'; id: string; defect: Defect }
  | { type: 'head_moved'; head: string }
  | { type: 'work_assigned'; assignment: Assignment }
  | {
      type: 'work_reported';
      id: string;
      agent: string;
      summary: string;
      question: string | null;
      concerns: string[];
      replies: Reply[];
    }
  | { type: 'review_given'; review: Omit<ReviewRecord, 'at' | 'voided'>; findings: Omit<FindingRecord, 'history'>[] }
  | {
      type: 'round_closed';
      target: Target;
      round: number;
      head: string;
      passed: boolean;
      by: string;
      resolved: string[];
      upheld: string[];
    }
  | { type: 'round_disputed' }
  | { type: 'stall_noted'; stall: 'none' | 'stalled' | 'final' }
  | { type: 'hearing_closed'; head: string }
  | { type: 'spec_written'; spec: string; criteria: Criterion[] }
  | { type: 'plan_written'; plan: PlanVersion }
  | { type: 'plan_rounds_reset' }
  | { type: 'plan_accepted' }
  | { type: 'piece_started'; id: string; phase: Piece['phase'] }
  | { type: 'piece_advanced'; phase: Piece['phase']; tests?: string[] }
  | { type: 'gate_failed'; failure: GateFailure }
  | { type: 'undo_ordered' }
  | { type: 'iteration_started' }
  | { type: 'iterations_forgotten' }
  | { type: 'boxes_ticked'; ticks: boolean[] }
  | { type: 'retry_noted'; retry: Omit<Retry, 'at'> }
  | { type: 'merge_requested'; head: string }
  | { type: 'obstacle_inherited'; obstacle: string }
  | { type: 'merge_queued' }
  | { type: 'pull_request_read'; report: PullRequestReport }
  | { type: 'change_requests_taken'; ids: string[] }
  | { type: 'control_changed'; control: RunRecord['control']; detail: string | null }
  | { type: 'limits_extended'; added: Partial<Added> }
  | { type: 'objection_waived'; reason: RunRecord['waived'][number] }
  | { type: 'results_voided'; results: Voidable[] }
  | { type: 'run_reconfigured'; configuration: Configuration }
  | { type: 'revision_requested'; by: string; message: string; comments: LineComment[] }
  | { type: 'steer_queued'; by: string; message: string }
  | { type: 'steer_delivered'; index: number }
  | { type: 'warning_noted'; message: string }
  | { type: 'priority_changed'; priority: number }
  | { type: 'archive_changed'; archived: boolean };

export type Event = PublicEvent | InternalEvent;
export type EventOf<Type extends Event['type']> = Extract<Event, { type: Type }> & { at: string };
export type StampedEvent = Event & { at: string };
