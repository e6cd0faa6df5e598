import type { QuestionReason, Stage } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import type { RunEvent } from '../model/events.ts';
import type { HoldReason, Question } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import type { Step, StepOrder } from '../model/steps.ts';
import type { SharedEvent } from '../model/streams.ts';
import type { World } from '../model/world.ts';

const QUOTED_CHARACTERS = 300;

/** Reads a run's facts and adds to them. */
export interface Recorder {
  readonly run: RunRecord;
  readonly world: World;
  emit(event: RunEvent): void;
  emitShared(event: SharedEvent): void;
  enter(stage: Stage): void;
  /** Adds to the facts of any run, in the same transaction. Another run's flows move only at its next turn. */
  tell(id: string, record: (other: Recorder) => void): void;
}

export interface FlowContext<Input = null> extends Recorder {
  readonly input: Input;
  /** Why the flow held last time, if it did. It keeps the flow from recording the same event twice. */
  readonly held: HoldReason | null;
}

/** Something to do that gives a `Result`. `gives` is never set: it only carries that type. */
export type Task<Result = unknown> = { gives?: Result } & (
  | { kind: 'flow'; flow: string; input: unknown }
  | { kind: 'all'; tasks: Task[] }
  | { kind: 'step'; order: StepOrder }
);

export type Halt = { kind: 'hold'; why: HoldReason } | { kind: 'ask'; why: Question };

/** What a flow does next: a task at one of its stages, a halt, or its end. */
export type FlowMove<Stages, Output> =
  | { [Name in keyof Stages]: { kind: 'stage'; stage: Name; task: Task<Stages[Name]> } }[keyof Stages]
  | Halt
  | { kind: 'done'; value: Output };

export interface FlowTable<Input, Stages, Output> {
  /** Decides from the run's facts alone, so a flow can begin again at any point of a run. */
  start(context: FlowContext<Input>): FlowMove<Stages, Output>;
  after: { [Name in keyof Stages]: (context: FlowContext<Input>, result: Stages[Name]) => FlowMove<Stages, Output> };
}

export type AnyFlowTable = FlowTable<unknown, Record<string, unknown>, unknown>;

export interface Flow<Input, Output> {
  (input: Input): Task<Output>;
  flowName: string;
  table: AnyFlowTable;
}

/** The name, the stages and the input are stored in runs. A run whose stored stage is gone starts again from its facts. */
export function flow<Input, Stages, Output>(
  name: string,
  table: FlowTable<Input, Stages, Output>,
): Flow<Input, Output> {
  const begin = (input: Input): Task<Output> => ({ kind: 'flow', flow: name, input });
  return Object.assign(begin, { flowName: name, table: table as unknown as AnyFlowTable });
}

export const to = <Name extends string, Result>(
  stage: Name,
  task: Task<Result>,
): { kind: 'stage'; stage: Name; task: Task<Result> } => ({
  kind: 'stage',
  stage,
  task,
});

export const step = <Order extends StepOrder>(order: Order): Task<Step<Order>> => ({ kind: 'step', order });

/** Runs the tasks side by side. Their results are stored until the last has finished, so keep them small. */
export const all = <Result>(tasks: Task<Result>[]): Task<Result[]> => ({ kind: 'all', tasks });

export const done = <Output>(value: Output): { kind: 'done'; value: Output } => ({ kind: 'done', value });

/** Waits. The flow's `start` is asked again at every decision, and the wait ends when it gives something else. */
export const hold = (why: HoldReason): Halt => ({ kind: 'hold', why });

/** Waits until an operator answers, whatever else changes. */
export const ask = (why: Question): Halt => ({ kind: 'ask', why });

/** A question that quotes the end of its evidence, for lists and notifications that show nothing else. */
export function questionWithCause(reason: QuestionReason, detail: string, evidence: string | undefined): Question {
  const words = oneLine(evidence?.slice(-2000) ?? '');
  const cause = words.length > QUOTED_CHARACTERS ? `…${words.slice(-QUOTED_CHARACTERS)}` : words;
  return question(reason, cause ? `${detail} Last words: ${cause}` : detail, evidence);
}

export function question(reason: QuestionReason, detail: string, evidence?: string): Question {
  return { state: 'needs_operator', reason, detail, ...(evidence && { evidence }) };
}
