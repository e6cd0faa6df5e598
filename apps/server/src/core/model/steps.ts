import type { EngineName, Exit, Lens, Role, Tier } from '@countersign/shared';
import { isWriterRole } from '@countersign/shared';
import type { EarlierWork } from './jobs.ts';
import type { GroupOrder } from './merge-queue.ts';
import type { Restore, TaskGate } from './plan-facts.ts';
import type { AgentResult, Conversation, StepResult } from './results.ts';

/** What an agent is called for. It is stored with each try, and tells the tries of one call from those of another. */
export interface Call {
  role: Role;
  lens: Lens | null;
  task: string | null;
  /** Of a layered plan review. */
  part: string | null;
  round: number | null;
  /** Counts from 1 among calls that ask several agents the same thing side by side. */
  seat: number;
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

/** Tries a detected `test` on the base, `after` these checks. */
export interface TestTrial {
  command: string;
  after: string[];
}

export type OperationOrder =
  /** `landed` are those of `include` whose work is on the base branch by now, perhaps as other commits. */
  | ({ kind: 'prepare'; landed?: string[] } & EarlierWork)
  /** `ofTop`: with the checks of the top too, which says nothing of whether the run's own pass there. Nor does a `trial`. */
  | { kind: 'base_check'; fresh: boolean; ofTop?: true; trial?: TestTrial }
  | { kind: 'verify' }
  | { kind: 'prove'; command: string }
  | { kind: 'test'; gate: TaskGate }
  /** `at`: an earlier commit, for findings whose first run the head has overtaken. */
  | { kind: 'reproduce'; findings: string[]; at?: string }
  | { kind: 'undo'; to: string }
  | GroupOrder
  /** Of 0.1.0, which checked and landed one run in one step. None is opened any more. */
  | { kind: 'merge'; into: string }
  /**
   * `commit` is the base branch's tip with `movesBase`, the head of the run `dependency`, or else someone's push.
   * `baseTip` is set if `commit` only stands in for that tip.
   */
  | {
      kind: 'sync';
      commit: string;
      movesBase: boolean;
      baseTip?: string;
      dependency?: { id: string; heldCommit: string };
    }
  | { kind: 'forge'; action: ForgeAction }
  /** Reads the branch's history for what the guard refuses. Like a forge step, it runs in the server. */
  | { kind: 'scan' }
  | { kind: 'pre_push' }
  /** Pushes the run's branch with the user's own keys, which only the server has. */
  | { kind: 'push' }
  /** `leftBy` is the operator who has handed the worktree back. */
  | { kind: 'commit'; restore?: Restore; leftBy?: string }
  | { kind: 'rebuild' }
  | { kind: 'release'; onlyIfSettled?: true; keepsHead?: true; cleansUp?: 'worktree' | 'branch' };

export type StepOrder = AgentOrder | OperationOrder;

/** Why an answer was not taken. With `final`, the same agent is not asked again. */
export interface AnswerDefect {
  problem: string;
  final: boolean;
  /** A reviewer has asked for changes without naming any. That stands: only a rejection can now answer its call. */
  rejects?: true;
}

/** What a brief left out of the change: nothing, generated files only, or something that may be hand-written. */
export type Omission = 'nothing' | 'generated' | 'generated_code' | 'source';

export interface Step<Order extends StepOrder = StepOrder> {
  id: string;
  order: Order;
  /** The run's head and base when the step opened. */
  head: string;
  base: string;
  /** The run's series of tries when the step opened. */
  series: number;
  startedAt: string;
  /** The run's working time when the step opened. */
  startWorkMs: number;
  cancelled: 'stopped' | 'interrupted' | null;
  /** The review settings or the instructions changed while it was open. */
  outdated: boolean;
  endedAt: string | null;
  /** By how much the machine's clock has been set since it ended. */
  clockChangeMs?: number;
  result: StepResult | null;
  defect: AnswerDefect | null;
  omitted: Omission;
  summary: string | null;
}

export type AgentStep = Step<AgentOrder>;

/** When the step ended, or another of its times, corrected for changes of the clock since. Delays count from this. */
export const byPresentClock = (step: Step, time = step.endedAt): number =>
  Date.parse(time ?? '') + (step.clockChangeMs ?? 0);

export const isOpen = (step: Step): boolean => step.result === null;
export const isAgentStep = (step: Step): step is AgentStep => step.order.kind === 'agent';
export const isGroupStep = (step: Step): step is Step<GroupOrder> =>
  step.order.kind === 'combine' || step.order.kind === 'land';
export const isWriterStep = (step: Step): step is AgentStep => isAgentStep(step) && isWriterRole(step.order.role);
export const isBaseCheck = ({ order }: Step): boolean => order.kind === 'base_check' && !order.trial;
export const isHandBack = ({ order }: Step): boolean => order.kind === 'commit' && order.leftBy !== undefined;
/** It removes the worktree or makes it again, outside the flows. */
export const isUpkeep = ({ order }: Step): boolean => order.kind === 'release' || order.kind === 'rebuild';
/** Its brief holds every steer so far. Those who judge the work are told only of the steers that one of these has had. */
export const receivesSteers = (step: Step): boolean =>
  isWriterStep(step) || (isAgentStep(step) && ['spec', 'plan', 'plan_fix'].includes(step.order.role));
/** A step that judges the head in a clean checkout, and so never moves the run's branch. */
export const onlyReadsHead = (step: Step): boolean =>
  isAgentStep(step)
    ? !isWriterStep(step)
    : ['verify', 'prove', 'reproduce', 'test', 'scan', 'pre_push', 'combine', 'land', 'merge'].includes(
        step.order.kind,
      );
export const agentResult = (step: Step): AgentResult | null => (step.result?.kind === 'agent' ? step.result : null);

export const machineFaultOf = ({ result }: Step): string | null =>
  result?.kind === 'aborted' && result.isMachineFault ? result.message : null;

/** For want of a sandbox or through a fault, the step did none of its work. It counts as no try and no call. */
export const wasStoppedByMachine = ({ result }: Step): boolean =>
  result?.kind === 'aborted' && (result.noSandbox !== undefined || result.isMachineFault === true);

const TURNED_AWAY: (Exit | null)[] = ['transient', 'quota', 'auth', 'billing', 'unknown_model', 'not_installed'];

/** The call ended for want of its provider or its CLI, which says nothing about the agent's work. */
export const wasTurnedAway = (step: Step): boolean => TURNED_AWAY.includes(exitOf(step));

export function exitOf({ result }: Step): Exit | null {
  if (!result) return null;
  return result.kind === 'agent' || result.kind === 'aborted' ? result.exit : 'completed';
}

/** The head that a writer left, if it moved the branch. */
export function committedBy(step: Step): string | null {
  const head = agentResult(step)?.commit?.head;
  return head !== undefined && head !== step.head ? head : null;
}
