import type { FlowNode, HoldReason, Position } from '../model/position.ts';
import type { Draft } from './draft.ts';
import type { AnyFlowTable, FlowContext, FlowMove, Task } from './flow.ts';
import { openStep } from './open-step.ts';

/** Far more than any flow needs between two steps; past it the flow is going in circles. */
const MAX_MOVES = 1000;

type AnyMove = FlowMove<Record<string, unknown>, unknown>;
type Frame = Pick<FlowNode, 'flow' | 'path' | 'input' | 'count'>;

/** Moves a stored position as far as the facts allow, opening steps on the way. */
export class Interpreter {
  constructor(
    private readonly tables: ReadonlyMap<string, AnyFlowTable>,
    private readonly draft: Draft,
  ) {}

  /** False for a position stored by a version with other flows or stages. */
  understands(position: Position): boolean {
    if (position.kind === 'all') return position.children.every((child) => this.understands(child));
    if (position.kind !== 'flow') return true;
    const table = this.tables.get(position.flow);
    const halted = position.child.kind === 'hold' || position.child.kind === 'ask';
    return table !== undefined && (halted || (position.stage in table.after && this.understands(position.child)));
  }

  start(frame: Frame, held: HoldReason | null = null): Position {
    return this.follow(frame, this.table(frame).start(this.context(frame, held)));
  }

  resume(position: Position): Position {
    switch (position.kind) {
      case 'flow':
        return this.resumeFlow(position);
      case 'all':
        return join(position.children.map((child) => this.resume(child)));
      case 'step': {
        const step = this.draft.run.steps.find(({ id }) => id === position.id);
        return step?.result ? { kind: 'done', value: step } : position;
      }
      default:
        return position;
    }
  }

  private resumeFlow(node: FlowNode): Position {
    if (node.child.kind === 'hold') return this.start(node, node.child.why);
    const child = this.resume(node.child);
    return child.kind === 'done' ? this.follow(node, this.after(node, node.stage, child.value)) : { ...node, child };
  }

  private follow(frame: Frame, first: AnyMove): Position {
    const { flow, path, input, count } = frame;
    let move = first;
    for (let moves = 0; moves < MAX_MOVES; moves++) {
      if (move.kind === 'done') return move;
      if (move.kind !== 'stage') return { kind: 'flow', flow, path, input, count, stage: move.kind, child: move };
      const { stage, task } = move;
      let numbered = count;
      const child = this.begin(task, () => `${path}${stage}.${++numbered}`);
      if (child.kind !== 'done') return { kind: 'flow', flow, path, input, count: numbered, stage, child };
      // It finished without a step, so its number is free for the next.
      move = this.after(frame, stage, child.value);
    }
    throw new Error(`The flow "${flow}" made ${MAX_MOVES} moves without opening a step.`);
  }

  private begin(task: Task, nextPath: () => string): Position {
    if (task.kind === 'all') return join(task.tasks.map((each) => this.begin(each, nextPath)));
    const path = nextPath();
    if (task.kind === 'flow') return this.start({ flow: task.flow, path: `${path}/`, input: task.input, count: 0 });
    return { kind: 'step', id: openStep(this.draft, path, task.order) };
  }

  private after(frame: Frame, stage: string, result: unknown): AnyMove {
    const handler = this.table(frame).after[stage];
    if (!handler) throw new Error(`The flow "${frame.flow}" has no stage "${stage}".`);
    return handler(this.context(frame, null), result);
  }

  private table({ flow }: Frame): AnyFlowTable {
    const table = this.tables.get(flow);
    if (!table) throw new Error(`There is no flow "${flow}".`);
    return table;
  }

  private context({ input }: Frame, held: HoldReason | null): FlowContext<unknown> {
    const { draft } = this;
    return {
      input,
      held,
      get run() {
        return draft.run;
      },
      get world() {
        return draft.world;
      },
      emit: (event) => draft.emit(event),
      emitShared: (event) => draft.emitShared(event),
      enter: (stage) => draft.enter(stage),
      tell: (id, record) => draft.tell(id, record),
    };
  }
}

function join(children: Position[]): Position {
  const values = children.flatMap((child) => (child.kind === 'done' ? [child.value] : []));
  return values.length === children.length ? { kind: 'done', value: values } : { kind: 'all', children };
}
