import type { BudgetKey, NoSandbox, QuestionReason, WaitReason } from '@countersign/shared';

export interface Question {
  state: 'needs_operator';
  reason: QuestionReason;
  detail: string;
  evidence?: string;
  budgetHit?: BudgetKey;
  noSandbox?: NoSandbox;
  /** When the run tries again if nobody has answered. */
  until?: string;
}

/** Why a flow is on hold. `until` is when it is worth looking again. */
export type HoldReason =
  | Question
  | { state: 'waiting'; reason: WaitReason; detail: string; until?: string }
  | { state: 'queued'; detail: string }
  /** A short pause, for which the run keeps its slot. */
  | { state: 'running'; detail: string; until: string }
  | { state: 'ready'; detail: string };

export interface FlowNode {
  kind: 'flow';
  flow: string;
  path: string;
  input: unknown;
  /** The stage whose result `child` will give. */
  stage: string;
  /** Children numbered so far, which keeps the paths of steps apart. */
  count: number;
  child: Position;
}

/** Where a run stands in its flows. Plain JSON, stored with each move. */
export type Position =
  | FlowNode
  | { kind: 'all'; children: Position[] }
  | { kind: 'step'; id: string }
  /** Decided again from the facts at every advance. */
  | { kind: 'hold'; why: HoldReason }
  /** Stays until an operator's answer starts the flows afresh. */
  | { kind: 'ask'; why: Question }
  | { kind: 'done'; value: unknown };

export function holdReasons(position: Position | null): HoldReason[] {
  switch (position?.kind) {
    case 'flow':
      return holdReasons(position.child);
    case 'all':
      return position.children.flatMap(holdReasons);
    case 'hold':
    case 'ask':
      return [position.why];
    default:
      return [];
  }
}

/** Nothing in the position can move until an operator answers. */
export function awaitsAnswer(position: Position): boolean {
  if (position.kind === 'flow') return awaitsAnswer(position.child);
  if (position.kind === 'all') return position.children.every((child) => child.kind === 'done' || awaitsAnswer(child));
  return position.kind === 'ask';
}
