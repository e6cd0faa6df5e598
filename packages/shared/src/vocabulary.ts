import { z } from 'zod';

export const RunState = z.enum([
  'queued',
  'running',
  'waiting',
  'paused',
  'needs_operator',
  'ready',
  'merged',
  'stopped',
  'rejected',
]);
export type RunState = z.infer<typeof RunState>;

/** States that a run leaves only when an operator or a forge acts. */
export const RESTING_STATES: readonly RunState[] = ['needs_operator', 'ready', 'merged', 'stopped', 'rejected'];

export const WaitReason = z.enum(['provider_reset', 'daily_budget', 'batch_budget', 'dependency', 'forge_checks']);
export type WaitReason = z.infer<typeof WaitReason>;

export const QuestionReason = z.enum([
  'setup_failed',
  'base_failing',
  'agent_failed',
  'agent_blocked',
  'no_change',
  'revision_unchanged',
  'actions_open',
  'commit_failed',
  'submodule_work',
  'unsafe_history',
  'checks_failing',
  'verify_error',
  'no_reviewer',
  'no_verdict',
  'review_ceiling',
  'approval_required',
  'plan_approval',
  'budget',
  'providers_unavailable',
  'dependency_failed',
  'dependency_rejected',
  'delivery_failed',
  'machine_fault',
  'internal_error',
]);
export type QuestionReason = z.infer<typeof QuestionReason>;

export const Reason = z.enum([...WaitReason.options, ...QuestionReason.options]);
export type Reason = z.infer<typeof Reason>;

export const Stage = z.enum([
  'prepare',
  'spec',
  'plan',
  'write_tests',
  'implement',
  'verify',
  'fix',
  'review',
  'rework',
  'adjudicate',
  'approval',
  'deliver',
  'done',
]);
export type Stage = z.infer<typeof Stage>;

export const Mode = z.enum(['direct', 'planned', 'checklist']);
export type Mode = z.infer<typeof Mode>;

export const WriterRole = z.enum(['implement', 'fix', 'rework', 'resolve_conflict', 'write_tests']);
export type WriterRole = z.infer<typeof WriterRole>;

export const Role = z.enum([...WriterRole.options, 'review', 'adjudicate', 'spec', 'plan', 'plan_fix', 'arbitrate']);
export type Role = z.infer<typeof Role>;

export const isWriterRole = (role: Role): role is WriterRole => WriterRole.options.some((writer) => writer === role);

export const Lens = z.enum(['spec', 'quality', 'diff', 'task', 'plan']);
export type Lens = z.infer<typeof Lens>;

export const Tier = z.enum(['standard', 'complex']);
export type Tier = z.infer<typeof Tier>;

export const EngineName = z.enum(['claude', 'codex', 'gemini', 'pi', 'acp', 'command']);
export type EngineName = z.infer<typeof EngineName>;

/** How a step ended. */
export const Exit = z.enum([
  'completed',
  'transient',
  'quota',
  'auth',
  'billing',
  'unknown_model',
  'not_installed',
  'context_overflow',
  'crashed',
  'lost',
  'idle',
  'empty_reply',
  'budget',
  'stopped',
  'interrupted',
]);
export type Exit = z.infer<typeof Exit>;

export const Action = z.enum([
  'stop',
  'extend',
  'clear',
  'waive',
  'revise',
  'reject',
  'pause',
  'resume',
  'steer',
  'reconfigure',
  'rerun',
  'approve-plan',
  'merge',
  'archive',
  'prioritize',
  'answer',
  'take-over',
  'hand-back',
  'follow-up',
]);
export type Action = z.infer<typeof Action>;

type CamelCase<Name extends string> = Name extends `${infer A}-${infer B}` ? `${A}${Capitalize<B>}` : Name;

/** The name of the action's procedure in the router `runs`. */
export const procedureOf = (action: Action): CamelCase<Action> =>
  action.replace(/-(\w)/, (_, letter: string) => letter.toUpperCase()) as CamelCase<Action>;

/** These submit a new run, and leave the one that they name as it is. */
export const startsNewRun = (action: Action): boolean => action === 'rerun' || action === 'follow-up';

export const Basis = z.enum(['approved', 'cleared', 'unreviewed']);
export type Basis = z.infer<typeof Basis>;

/** What a head whose basis is `cleared` goes on by. */
export const ClearedBy = z.enum(['operator', 'adjudicator', 'waiver']);
export type ClearedBy = z.infer<typeof ClearedBy>;

export const Verdict = z.enum(['approve', 'changes_required']);
export type Verdict = z.infer<typeof Verdict>;

export const Severity = z.enum(['critical', 'important', 'suggestion']);
export type Severity = z.infer<typeof Severity>;

export const Confidence = z.enum(['low', 'medium', 'high']);
export type Confidence = z.infer<typeof Confidence>;

export const CheckStatus = z.enum(['passed', 'failed', 'error', 'skipped']);
export type CheckStatus = z.infer<typeof CheckStatus>;

/** A call that reaches one of these is ended, and a writer's work goes on in a fresh one. */
const PER_CALL_KEYS = ['turnsPerCall', 'usdPerCall', 'timePerCall'] as const;
export type PerCallKey = (typeof PER_CALL_KEYS)[number];
export const isPerCallKey = (key: unknown): key is PerCallKey => PER_CALL_KEYS.includes(key as PerCallKey);

/** These limits are written as durations, and counted in milliseconds. */
const DURATION_KEYS = ['time', 'timePerCall', 'idle'] as const;
export type DurationKey = (typeof DURATION_KEYS)[number];
export const isDurationKey = (key: string): key is DurationKey => DURATION_KEYS.includes(key as DurationKey);

export const BudgetKey = z.enum(['usd', 'tokens', 'time', 'calls', ...PER_CALL_KEYS, 'idle']);
export type BudgetKey = z.infer<typeof BudgetKey>;

export const RetryCategory = z.enum([
  'agent_error',
  'format_invalid',
  'tests_not_written',
  'tests_not_red',
  'tests_modified',
  'tests_not_green',
  'tests_deleted',
  'tests_disputed',
  'code_not_written',
  'checks_failed',
  'review_changes',
  'arbitration_revise',
]);
export type RetryCategory = z.infer<typeof RetryCategory>;

export const AccessRole = z.enum(['viewer', 'operator', 'admin', 'mcp', 'worker']);
export type AccessRole = z.infer<typeof AccessRole>;

export const MachineAction = z.enum([
  'drain_worker',
  'resume_worker',
  'forget_worker',
  'turn_sandbox_off',
  'prune',
  'shutdown',
]);
export type MachineAction = z.infer<typeof MachineAction>;

/** An ISO 8601 time. */
export const Time = z.string();
