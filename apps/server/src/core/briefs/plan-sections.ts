import type { PlanTask } from '@countersign/shared';
import { boxesOf, currentPlan, plannedTask } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { INDEX, tasksIn } from '../policy/plan-parts.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';

function taskLine({ id, title, dependsOn, acceptance, complexity, tdd }: PlanTask): string {
  const facts = [
    `${complexity} complexity`,
    tdd ? 'test first' : 'no new tests first',
    dependsOn.length > 0 && `after ${dependsOn.join(', ')}`,
    acceptance.length > 0 && `for ${acceptance.join(', ')}`,
  ];
  return `${id}: ${title} (${facts.filter(Boolean).join('; ')})`;
}

const taskText = (task: PlanTask): string =>
  paragraphs(`### ${taskLine(task)}`, task.description, task.files.length > 0 && `Files: ${task.files.join(', ')}`);

/** The whole plan, or for a part of a layered review only what that part is about. */
export function planSection(run: RunRecord, part: string | null): BriefText {
  const plan = currentPlan(run);
  if (!plan) return null;
  if (part === null)
    return section('The plan', fenced(paragraphs(plan.overview, ...plan.tasks.map(taskText)), 'markdown'));
  const group = plan.tasks.filter(({ id }) => tasksIn(part).includes(id));
  const whatToJudge =
    part === INDEX
      ? 'Judge the shape of the plan: its approach, its order, and whether it covers every criterion. Others review the tasks in detail.'
      : `Judge these tasks in detail: ${tasksIn(part).join(', ')}. Others review the rest.`;
  return section(
    'The plan',
    whatToJudge,
    fenced(paragraphs(plan.overview, bullets(plan.tasks.map(taskLine)), ...group.map(taskText)), 'markdown'),
  );
}

/** The one planned task or checklist step that a call is about. */
export function pieceSection(run: RunRecord, id: string | null): BriefText {
  if (id === null) return null;
  const task = plannedTask(run, id);
  const plan = currentPlan(run);
  if (task && plan) {
    const outline = plan.tasks.map(
      (each) =>
        `${each.id}: ${each.title}${run.plan.pieces.some((piece) => piece.id === each.id && piece.phase === 'done') ? ' (done)' : ''}`,
    );
    return paragraphs(
      section('The plan', plan.overview, bullets(outline)),
      section('The part at hand', 'Only this part is due now.', taskText(task)),
    );
  }
  const boxes = boxesOf(run).filter(({ step }) => String(step) === id);
  const title = run.request.steps?.[Number(id) - 1]?.title;
  return section(
    `The step at hand: ${title}`,
    'Only this step is due now.',
    bullets(boxes.map(({ text, done }) => `[${done ? 'x' : ' '}] ${text}`)),
  );
}

export function checklistAudit(run: RunRecord): BriefText {
  const boxes = boxesOf(run);
  const request =
    'The writer ticked these boxes itself. Check each against the code, and report its true state under "checklist".';
  return section(
    'The checklist',
    boxes.length > 0 && request,
    bullets(boxes.map(({ text, done }) => `[${done ? 'x' : ' '}] ${text}`)),
  );
}
