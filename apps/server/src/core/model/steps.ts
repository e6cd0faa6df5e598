import type { EngineName, Exit, Lens, Role, Tier } from '@countersign/shared';
import { isWriterRole } from '@countersign/shared';
import type { Gate } from './plan-facts.ts';
import type { AgentResult, Conversation, StepResult } from './results.ts';

/** What an agent is called for. */
export interface Call {
  role: Role;
  lens: Lens | null;
  task: string | null;
  /** Of a layered plan review. */
  part: string | null;
  round: number | null;
  /** The commit, or plan hash, at hand. */
  subject: string;
}

export interface AgentOrder extends Call {
  kind: 'agent';
  agent: string;
  engine: EngineName;
  model: string | null;
  family: string;
  tier: Tier | null;
  resume: Conversation | null;
  conversationReason: string | null;
  escalated: boolean;
  fallbackFrom: string | null;
  /** What was wrong with this agent's last answer. */
  repair: string | null;
}

export type ForgeAction = 'publish' | 'inspect' | 'merge' | 'close';

export type OperationOrder =
  | { kind: 'prepare'; include: string[] }
  | { kind: 'base_check'; fresh: boolean }
  | { kind: 'verify' }
  | { kind: 'test'; gate: Gate }
  | { kind: 'undo'; to: string }
  | { kind: 'merge'; into: string }
  | { kind: 'sync'; commit: string; movesBase: boolean }
  | { kind: 'forge'; action: ForgeAction }
  | { kind: 'commit' }
  | { kind: 'release'; onlyIfSettled?: true };

export type StepOrder = AgentOrder | OperationOrder;

/** Why an answer was not taken. With `final`, the same agent is not asked again. */
export interface Defect {
  problem: string;
  final: boolean;
}

export interface Step<Order extends StepOrder = StepOrder> {
  id: string;
  order: Order;
  /** The run's head when the step opened. */
  head: string;
  startedAt: string;
  /** The run's working time when the step opened. */
  startWorkMs: number;
  cancelled: 'stopped' | 'interrupted' | null;
  endedAt: string | null;
  result: StepResult | null;
  defect: Defect | null;
  truncated: boolean;
  summary: string | null;
}

export type AgentStep = Step<AgentOrder>;

export const isJudging = ({ role }: Call): boolean => role === 'adjudicate' || role === 'arbitrate';
export const isOpen = (step: Step): boolean => step.result === null;
export const isAgentStep = (step: Step): step is AgentStep => step.order.kind === 'agent';
export const isWriterStep = (step: Step): step is AgentStep => isAgentStep(step) && isWriterRole(step.order.role);
export const agentResult = (step: Step): AgentResult | null => (step.result?.kind === 'agent' ? step.result : null);

export function exitOf({ result }: Step): Exit | null {
  if (!result) return null;
  return result.kind === 'agent' || result.kind === 'aborted' ? result.exit : 'completed';
}

/** The head that a writer left, if it moved the branch. */
export function committedBy(step: Step): string | null {
  const head = agentResult(step)?.commit?.head;
  return head !== undefined && head !== step.head ? head : null;
}
