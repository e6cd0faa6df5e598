import type { EventKind } from '../event-kinds.ts';
import type { AgentStatus, AgentView } from '../views/machine.ts';
import type { Adjudication, Clearance, Finding } from '../views/review.ts';
import type { Steer } from '../views/run.ts';
import type {
  Action,
  BudgetKey,
  CheckStatus,
  Exit,
  Lens,
  Mode,
  Reason,
  RetryCategory,
  Role,
  RunState,
  Stage,
  Verdict,
} from '../vocabulary.ts';

export const STATE_LABELS: Record<RunState, string> = {
  queued: 'Queued',
  running: 'Working',
  waiting: 'Waiting',
  paused: 'Paused',
  needs_operator: 'Needs you',
  ready: 'Ready',
  merged: 'Merged',
  stopped: 'Stopped',
  rejected: 'Rejected',
};

export const REASON_LABELS: Record<Reason, string> = {
  provider_reset: 'Waiting for an agent to come back',
  daily_budget: "Waiting for tomorrow's budget",
  batch_budget: 'Its batch has spent its limit',
  dependency: 'Waiting for another run',
  forge_checks: 'Waiting on the pull request',
  setup_failed: 'Setup failed',
  base_failing: 'Checks already fail on the base',
  agent_failed: 'The agent could not finish',
  agent_blocked: 'The agent has a question',
  no_change: 'The agent changed nothing',
  revision_unchanged: 'The revision changed nothing',
  actions_open: 'Work left for later is not done',
  submodule_work: 'There is work inside a submodule',
  unsafe_history: 'The history holds what must not be delivered',
  commit_failed: 'The work could not be committed',
  checks_failing: 'Checks still fail',
  verify_error: 'A check could not start',
  no_reviewer: 'No independent reviewer is available',
  no_verdict: 'No reviewer gave a usable verdict',
  review_ceiling: 'Review reached its last round',
  approval_required: 'Waiting for your approval',
  plan_approval: 'The plan waits for your approval',
  budget: 'A budget limit was reached',
  providers_unavailable: 'No agent can run',
  dependency_failed: 'Work that it depends on is missing',
  dependency_rejected: 'It holds work that was rejected or taken back',
  delivery_failed: 'Delivery failed',
  machine_fault: 'The machine has a fault',
  internal_error: 'Countersign hit an internal error',
};

export const STAGE_LABELS: Record<Stage, string> = {
  prepare: 'Preparing',
  spec: 'Writing the spec',
  plan: 'Planning',
  write_tests: 'Writing tests',
  implement: 'Implementing',
  verify: 'Running checks',
  fix: 'Fixing checks',
  review: 'In review',
  rework: 'Reworking',
  adjudicate: 'Adjudicating',
  approval: 'Awaiting approval',
  deliver: 'Delivering',
  done: 'Done',
};

export const EXIT_LABELS: Record<Exit, string> = {
  completed: 'Completed',
  transient: 'Provider trouble',
  quota: 'Quota used up',
  auth: 'Not logged in',
  billing: 'Billing problem',
  unknown_model: 'Unknown model',
  not_installed: 'Not installed',
  context_overflow: 'Context window full',
  crashed: 'Crashed',
  lost: 'Process lost',
  idle: 'Silent for too long',
  empty_reply: 'Empty reply',
  budget: 'Budget limit reached',
  stopped: 'Stopped',
  interrupted: 'Interrupted',
};

export const ROLE_LABELS: Record<Role, string> = {
  implement: 'Implement',
  fix: 'Fix',
  rework: 'Rework',
  resolve_conflict: 'Resolve conflict',
  write_tests: 'Write tests',
  review: 'Review',
  adjudicate: 'Adjudicate',
  spec: 'Write spec',
  plan: 'Plan',
  plan_fix: 'Revise plan',
  arbitrate: 'Arbitrate',
};

export const LENS_LABELS: Record<Lens, string> = {
  spec: 'Spec review',
  quality: 'Quality review',
  diff: 'Diff review',
  task: 'Task review',
  plan: 'Plan review',
};

export const ACTION_LABELS: Record<Action, string> = {
  stop: 'Stop',
  extend: 'Extend',
  clear: 'Clear',
  waive: 'Waive',
  revise: 'Revise',
  reject: 'Reject',
  pause: 'Pause',
  resume: 'Resume',
  steer: 'Steer',
  reconfigure: 'Reconfigure',
  rerun: 'Rerun',
  'approve-plan': 'Approve plan',
  merge: 'Merge',
  archive: 'Archive',
  prioritize: 'Move to front',
  answer: 'Answer',
  'take-over': 'Take over',
  'hand-back': 'Hand back',
  'follow-up': 'Follow up',
};

/** What follows an operator's name once the action is done. */
export const ACTION_PAST_TENSE: Record<Action, string> = {
  stop: 'stopped the run',
  extend: 'extended the run',
  clear: 'cleared the head',
  waive: 'waived findings',
  revise: 'asked for a revision',
  reject: 'rejected the run',
  pause: 'paused the run',
  resume: 'resumed the run',
  steer: 'steered the agent',
  reconfigure: 'reconfigured the run',
  rerun: 'started the task again',
  'approve-plan': 'approved the plan',
  merge: 'asked for a merge',
  archive: 'archived the run',
  prioritize: "changed the run's priority",
  answer: "answered the writer's question",
  'take-over': 'took the run over',
  'hand-back': 'handed the run back',
  'follow-up': 'started a follow-up',
};

export const MODE_LABELS: Record<Mode, string> = { direct: 'Direct', planned: 'Planned', checklist: 'Checklist' };

export const VERDICT_LABELS: Record<Verdict, string> = { approve: 'Approved', changes_required: 'Changes requested' };

export const CHECK_LABELS: Record<CheckStatus, string> = {
  passed: 'Passed',
  failed: 'Failed',
  error: 'Could not start',
  skipped: 'Skipped',
};

const BUILT_IN_CHECKS = new Map([
  ['outputs', 'Required files exist'],
  ['protect', 'Protected files are unchanged'],
  ['keepTests', 'No test was deleted'],
  ['conflicts', 'No conflict markers are left'],
  ['mergeQueue', 'These files have not failed in the merge queue'],
]);

/** A check's command, or for one of Countersign's own checks what it makes sure of. */
export const checkName = (command: string): string => BUILT_IN_CHECKS.get(command) ?? command;

export const BUDGET_LABELS: Record<BudgetKey, string> = {
  usd: 'Cost',
  tokens: 'Tokens',
  time: 'Working time',
  calls: 'Agent calls',
  turnsPerCall: 'Turns per call',
  usdPerCall: 'Cost per call',
  timePerCall: 'Time per call',
  idle: 'Silence allowed',
};

export const FINDING_LABELS: Record<Finding['status'], string> = {
  open: 'Open',
  proposed: 'Answered',
  resolved: 'Resolved',
  accepted: 'Accepted',
  advisory: 'Advisory',
};

export const OUTCOME_LABELS: Record<Adjudication['outcome'], string> = {
  cleared: 'Cleared',
  rejected: 'Rejected',
  stale_head: 'Judged another commit',
  failed: 'No usable ruling',
  unavailable_model: 'No adjudicator available',
};

export const EVENT_KIND_LABELS: Record<EventKind, string> = {
  question: 'Questions',
  ready: 'Became ready',
  merge: 'Merges',
  stop: 'Stops',
  extension: 'Extensions',
  ruling: 'Rulings and clearances',
  rejection: 'Changes asked for',
  approval: 'Approvals',
  failed_check: 'Failed checks',
  fallback: 'Fallbacks',
  escalation: 'Escalations',
  lesson: 'Lessons',
  agent: "Agents' health",
  action: "Operators' actions",
  machine: 'The machine',
};

export const COVER_LABELS: Record<Clearance['covers'], string> = {
  review: 'every review',
  checks: 'the failing checks',
  everything: 'checks and reviews',
  lens: 'one review',
};

const AGENT_STATUS_LABELS: Record<AgentStatus, string> = {
  ready: 'Ready',
  cooling_down: 'Cooling down',
  unavailable: 'Unavailable',
};

/** Such an agent is still called, since one failed call would not take it out of use either. */
export const failedItsTest = ({ status, cause }: Pick<AgentView, 'status' | 'cause'>): boolean =>
  status === 'ready' && cause !== null;

export const agentStatusLabel = (agent: Pick<AgentView, 'status' | 'cause'>): string =>
  failedItsTest(agent) ? 'Test failed' : AGENT_STATUS_LABELS[agent.status];

export const STEER_LABELS: Record<Steer['status'], string> = { queued: 'Queued', delivered: 'Delivered' };

export const RETRY_LABELS: Record<RetryCategory, string> = {
  agent_error: 'Agent error',
  format_invalid: 'Answer in the wrong form',
  tests_not_written: 'No tests written',
  tests_not_red: 'New tests did not fail first',
  tests_modified: 'Tests were altered',
  tests_not_green: 'Tests still fail',
  tests_deleted: 'Tests were deleted',
  tests_disputed: 'Tests were disputed',
  code_not_written: 'No code written',
  checks_failed: 'Checks failed',
  review_changes: 'Reviewer asked for changes',
  arbitration_revise: 'Arbiters asked for a revision',
};
