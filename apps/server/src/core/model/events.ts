import type {
  Criterion,
  Handoff,
  LineComment,
  QuotedLesson,
  Revision,
  SpecAmendment,
  StoredEvent,
  TaskNote,
} from '@countersign/shared';
import type { ChangeOutline } from './change-outline.ts';
import type { IssueStanding } from './issue-standing.ts';
import type { FailedTree } from './jobs.ts';
import type { Departure, GroupChecks, LandingFate } from './merge-queue.ts';
import type { GateFailure, PhaseChange, Piece, PlanVersion, Restore } from './plan-facts.ts';
import type { FlowNode } from './position.ts';
import type { HeadFindings, PullRequestReport, StepResult } from './results.ts';
import type {
  AddedLimits,
  Assignment,
  Configuration,
  FlaggedWork,
  NewFinding,
  OperatorFacts,
  Retry,
  ReviewRecord,
  ReviewTarget,
  Submission,
} from './run.ts';
import type { AnswerDefect, Omission, StepOrder } from './steps.ts';

/** A public event as the core emits it, before the store has given it a place in the log. */
export type Unstamped<E> = E extends unknown ? Omit<E, 'runId' | 'at' | 'seq'> : never;

/** A run's events that clients see as they are stored. */
type PublicEvent = Unstamped<Extract<StoredEvent, { runId: string }>>;

export interface FindingReply {
  id: string;
  action: 'fixed' | 'disputed';
  note: string | null;
}

/** `checks` forgets the fixes spent on them as well; `verification` only has them run again. */
export type Voidable = 'setup' | 'checks' | 'verification' | 'proof' | 'reviews' | 'rulings';

/** Events that only the core reads. They are stored data all the same, and change only through `store/upgrades.ts`. */
type InternalEvent =
  | { type: 'run_submitted'; submission: Submission }
  | { type: 'flow_moved'; position: FlowNode }
  /** Something has changed that is worth new tries: the flows start again from the facts, in a new series. */
  | { type: 'flow_reset' }
  /** The flows start again from the facts, and nothing else changes. */
  | { type: 'position_dropped' }
  | { type: 'run_faulted'; message: string }
  | { type: 'step_opened'; id: string; order: StepOrder }
  | { type: 'step_cancelled'; id: string; exit: 'stopped' | 'interrupted' }
  | { type: 'step_finished'; id: string; result: StepResult }
  | { type: 'result_read'; id: string }
  /** An event of 0.1.0 does not say what was omitted. */
  | { type: 'brief_truncated'; id: string; omitted?: Omission }
  | { type: 'lessons_given'; lessons: QuotedLesson[] }
  /** The first of the run's steps to be started without a sandbox. */
  | { type: 'ran_unconfined'; id: string }
  | { type: 'answer_refused'; id: string; defect: AnswerDefect }
  | { type: 'head_moved'; head: string }
  | ({ type: 'base_followed' } & NonNullable<HeadFindings['newBase']>)
  /** Nothing is written yet, and the run is to start again from where its base branch is now. */
  | { type: 'base_outdated' }
  | { type: 'base_renamed'; to: string }
  /** The worktree is to be looked at again, by a commit, before the run goes on. */
  | { type: 'commit_ordered' }
  | { type: 'submodule_work_waived'; fingerprint: string }
  | { type: 'history_cleared'; ids: string[] }
  | { type: 'work_assigned'; assignment: Assignment }
  | {
      type: 'work_reported';
      id: string;
      agent: string;
      summary: string;
      question: string | null;
      concerns: string[];
      /** Earlier concerns that no longer hold. */
      settled?: string[];
      replies: FindingReply[];
    }
  /** A writer's words for its commit. With `isWhole`, that commit holds the run's whole change. */
  | { type: 'commit_described'; message: string; isWhole: boolean }
  /** The rework that was owed has nothing left to answer. */
  | { type: 'work_withdrawn' }
  /** An event of 0.1.0 does not say what the verdict rests on, and knows no reproductions. */
  | {
      type: 'review_given';
      review: Omit<ReviewRecord, 'at' | 'restsOn'> & { restsOn?: string[] };
      findings: (Omit<NewFinding, 'reproduce' | 'reproductionRuns'> & Partial<NewFinding>)[];
    }
  | {
      type: 'round_closed';
      target: ReviewTarget;
      round: number;
      head: string;
      passed: boolean;
      by: string;
      resolved: string[];
      upheld: string[];
      /** Resolved although their reproductions fail, which the writer had disputed. */
      withdrawn?: string[];
    }
  /** Its reproduction fails at the head, whatever was said of it. From now on `target` answers for it. */
  | { type: 'finding_reopened'; id: string; target: ReviewTarget; round: number }
  | { type: 'round_disputed' }
  | { type: 'stall_noted'; stall: 'none' | 'stalled' | 'final' }
  /** The head has had its one adjudication. */
  | { type: 'hearing_closed'; head: string }
  | { type: 'spec_written'; spec: string; criteria: Criterion[] }
  | { type: 'plan_written'; plan: PlanVersion }
  | { type: 'spec_amended'; spec: string; criteria: Criterion[]; amendment: SpecAmendment }
  /** A planner's replies. A writer's are in its report. */
  | { type: 'findings_answered'; agent: string; replies: FindingReply[] }
  | { type: 'plan_rounds_reset' }
  | { type: 'plan_accepted' }
  | { type: 'piece_started'; id: string; phase: Piece['phase'] }
  | { type: 'piece_advanced'; phase: Piece['phase']; tests?: string[] }
  | { type: 'phase_measured'; changes: PhaseChange[] }
  | { type: 'gate_failed'; failure: GateFailure }
  | { type: 'undo_ordered' }
  | { type: 'restore_ordered'; restore: Restore }
  | { type: 'task_noted'; note: TaskNote }
  | { type: 'handoff_left'; handoff: Omit<Handoff, 'outcome'> }
  | { type: 'action_closed'; id: string; outcome: NonNullable<Handoff['outcome']> }
  | { type: 'tests_disputed' }
  /** The task goes back to its test writer, with new attempts at both gates. */
  | { type: 'tests_returned'; setAside: Restore | null }
  | { type: 'tests_unlocked'; by: string }
  | { type: 'iteration_started' }
  | { type: 'iterations_forgotten' }
  | { type: 'boxes_ticked'; ticks: boolean[] }
  | { type: 'retry_noted'; retry: Omit<Retry, 'at'> }
  | { type: 'merge_requested'; head: string }
  | { type: 'change_outlined'; outline: ChangeOutline }
  | { type: 'flagged_work_noted'; flaggedWork: FlaggedWork[] }
  /** Only 0.1.0 stored this. */
  | { type: 'obstacle_inherited'; obstacle: string }
  | { type: 'merge_queued' }
  | { type: 'merge_queue_left'; departure: Omit<Departure, 'at' | 'isPending'>; failedTree?: FailedTree }
  | { type: 'group_checked'; checked: Omit<GroupChecks, 'at'> }
  | { type: 'suspicion_changed'; suspectOf: string | null }
  | { type: 'landing_begun'; by: string; candidate: { head: string; commit: string } | null }
  | { type: 'landing_ended'; isOutcomeKnown: boolean }
  | { type: 'landed'; commit: string; isOnlyUpstream: boolean }
  | { type: 'landed_by_hand'; commit: string; hadPassed: boolean }
  | ({ type: 'landing_fate_changed' } & LandingFate)
  | { type: 'pull_request_read'; report: PullRequestReport }
  | { type: 'issue_labelled'; standing: IssueStanding }
  | { type: 'change_requests_taken'; ids: string[] }
  | { type: 'control_changed'; control: OperatorFacts['control']; detail: string | null }
  | { type: 'limits_extended'; added: Partial<AddedLimits> }
  | { type: 'objection_waived'; reason: OperatorFacts['waived'][number] }
  | { type: 'results_voided'; results: Voidable[] }
  | { type: 'branch_renamed'; branch: string }
  | { type: 'run_reconfigured'; configuration: Configuration }
  | { type: 'revision_requested'; by: string; message: string; comments: LineComment[]; onlyAnswers?: true }
  /** What the revision just requested changes in the criteria and the spec. */
  | ({ type: 'requirements_amended' } & Pick<Revision, 'acceptance' | 'spec'>)
  | { type: 'steer_queued'; by: string; message: string }
  | { type: 'steers_revised' }
  | { type: 'no_change_accepted' }
  /** A run that this one went on without is at work again, so this one starts from its work after all. */
  | { type: 'dependency_resumed' }
  /** The step that was to start from this head of an earlier run is called off. */
  | { type: 'dependency_left_out'; head: string }
  | { type: 'steer_delivered'; index: number }
  | { type: 'steers_unheard'; indexes: number[] }
  | { type: 'warning_noted'; message: string }
  /** The machine's clock was set forward, or with a negative number back. */
  | { type: 'clock_set'; byMs: number }
  | { type: 'taken_over'; by: string }
  /** With `finished`, the operator has done the writing that was owed. */
  | { type: 'handed_back'; by: string; finished: boolean }
  | { type: 'worktree_opened' }
  | { type: 'priority_changed'; priority: number }
  | { type: 'archive_changed'; archived: boolean };

export type RunEvent = PublicEvent | InternalEvent;
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }> & { at: string };
export type StampedEvent = RunEvent & { at: string };
