import { ask, done, type FlowContext, type FlowMove, flow, question, to } from '../decision/flow.ts';
import { boxesOf, currentPiece } from '../model/pieces.ts';
import type { Piece } from '../model/plan-facts.ts';
import type { RunRecord } from '../model/run.ts';
import { assign } from '../policy/assignments.ts';
import { lastRound, lensesOf, nextRound } from '../policy/rounds.ts';
import { panel } from './panel.ts';
import { isWorkOwed, work } from './work.ts';

const MAX_IDLE_ITERATIONS = 3;
const MAX_ITERATIONS = 20;

type Stages = { advise: null; iterate: null };
type Next = FlowMove<Stages, null>;

/** Works one checklist step in fresh conversations until its boxes are ticked. */
export const checklistStep = flow<null, Stages, null>('checklistStep', {
  start: next,
  after: { advise: next, iterate: next },
});

function next(c: FlowContext): Next {
  const piece = currentPiece(c.run);
  if (piece?.phase !== 'advise' && piece?.phase !== 'implement') return done(null);
  if (isWorkOwed(c.run)) return to('iterate', work({ until: 'committed' }));
  if (piece.phase === 'advise') return advise(c, piece);

  const own = boxesOf(c.run).filter(({ step }) => String(step) === piece.id);
  // A step without boxes has nothing to tick, so it gets one iteration.
  if (own.length > 0 ? own.every((box) => box.done) : piece.iterations.length > 0) {
    c.emit({ type: 'piece_advanced', phase: 'finish' });
    return done(null);
  }
  const problem = whyToGiveUp(c.run, piece);
  if (problem) {
    c.emit({ type: 'iterations_forgotten' });
    const left = own.flatMap(({ text, done }) => (done ? [] : `- ${text}`)).join('\n');
    return ask(
      question('agent_failed', `Step ${piece.id} is not done: ${problem}. Resume to try again, or revise.`, left),
    );
  }
  c.emit({ type: 'iteration_started' });
  assign(c, { role: 'implement', cause: 'task' });
  return next(c);
}

function advise(c: FlowContext, piece: Piece): Next {
  const target = { lens: 'plan', task: piece.id } as const;
  const wanted = (c.run.request.reviewLevel ?? 0) >= 1 && lensesOf(c.run).length > 0 && !piece.waived;
  if (wanted && !lastRound(c.run, target)) return to('advise', panel(nextRound(c.run, target)));
  c.emit({ type: 'piece_advanced', phase: 'implement' });
  return next(c);
}

function whyToGiveUp(run: RunRecord, { iterations }: Piece): string | null {
  if (iterations.length >= MAX_ITERATIONS) return `it has had ${MAX_ITERATIONS} iterations`;
  const marks = [...iterations, { head: run.head, ticks: run.plan.ticks.filter(Boolean).length }].slice(
    -MAX_IDLE_ITERATIONS - 1,
  );
  const [first] = marks;
  const idle =
    marks.length > MAX_IDLE_ITERATIONS &&
    marks.every(({ head, ticks }) => head === first?.head && ticks <= first.ticks);
  return idle ? `${MAX_IDLE_ITERATIONS} iterations in a row brought no tick and no commit` : null;
}
