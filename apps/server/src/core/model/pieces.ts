import type { PlanTask } from '@countersign/shared';
import type { Piece, PlanVersion } from './plan-facts.ts';
import type { RunRecord } from './run.ts';

export const currentPlan = (run: RunRecord): PlanVersion | undefined => run.plan.versions.at(-1);

/** Until its plan is accepted, a planned run's reviews, rulings and clearances are about the plan. */
export const isPlanning = (run: RunRecord): boolean => run.mode === 'planned' && !run.plan.accepted;

export const subjectOf = (run: RunRecord): string =>
  isPlanning(run) ? (currentPlan(run)?.hash ?? run.head) : run.head;

export const currentPiece = (run: RunRecord): Piece | undefined =>
  run.plan.pieces.find(({ phase }) => phase !== 'done');

export const plannedTask = (run: RunRecord, id: string | null | undefined): PlanTask | undefined =>
  currentPlan(run)?.tasks.find((task) => task.id === id);

export function pieceIds(run: RunRecord): string[] {
  if (run.mode === 'checklist') return (run.request.steps ?? []).map((_, index) => String(index + 1));
  return currentPlan(run)?.tasks.map(({ id }) => id) ?? [];
}

export interface Box {
  step: number;
  stepTitle: string;
  text: string;
  done: boolean;
}

export function boxesOf({ request, plan }: RunRecord): Box[] {
  const boxes = (request.steps ?? []).flatMap(({ title, items }, index) =>
    items.map((text) => ({ step: index + 1, stepTitle: title, text })),
  );
  return boxes.map((box, index) => ({ ...box, done: plan.ticks[index] ?? false }));
}

/** Whether each task or step has its own diff reviewed. */
export const reviewsEachPiece = ({ mode, request }: RunRecord): boolean =>
  mode === 'planned' || (request.reviewLevel ?? 0) >= 2;

/** The planner has found nothing to do. */
export const hasEmptyPlan = (run: RunRecord): boolean => currentPlan(run)?.tasks.length === 0;

/** The writers' open concerns about the piece that is being worked on, or else about the whole run. */
export const concernsAtHand = (run: RunRecord): string[] =>
  run.work.concerns.filter((concern) => !currentPiece(run)?.earlierConcerns.includes(concern));
