import type { PlanTask } from '@countersign/shared';
import { amendmentSentences } from '@countersign/shared/wording';
import { boxesOf, currentPlan, plannedTask } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { INDEX, tasksIn } from '../policy/plans/plan-parts.ts';
import { lastDispute } from '../policy/plans/test-disputes.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { disputeText } from './task-tests.ts';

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

/** A planner could get past an objection by asking less of itself, so whoever judges the plan is told. */
function amendments({ plan }: RunRecord): BriefText {
  const changes = [...new Set(plan.amendments.flatMap(amendmentSentences))];
  const lead = 'The planner has amended the specification above. Check that it still asks all that the task does.';
  const original = plan.amendments.find(({ specWas }) => specWas !== null)?.specWas;
  return (
    changes.length > 0 &&
    paragraphs(lead, fenced(bullets(changes)), original && paragraphs('It first read:', fenced(original, 'markdown')))
  );
}

/** What its gates did not show of a task, which its review has to make up for. */
function passedGates(run: RunRecord, id: string): BriefText {
  const kinds = run.plan.pieces.find((piece) => piece.id === id)?.notes.map(({ kind }) => kind) ?? [];
  return paragraphs(
    kinds.includes('already_done') &&
      "This part's tests passed before any agent was asked for its code, so it was taken as already done. That holds only if the behaviour is really there and the tests really exercise it.",
    kinds.includes('tests_unlocked') && "An operator's revision has let its writers change its tests.",
  );
}

/** Disputing a test is also a way to get it weakened, so whoever judges the task is told of it. */
export function disputedTests(run: RunRecord, id: string | null): BriefText {
  const dispute = disputeText(lastDispute(run.plan.pieces.find((piece) => piece.id === id)));
  return (
    dispute && section('Disputed tests', dispute, 'Check that the tests still ask all that the specification does.')
  );
}

/** The whole plan, or for a part of a layered review only what that part is about. */
export function planSection(run: RunRecord, part: string | null): BriefText {
  const plan = currentPlan(run);
  if (!plan) return null;
  if (part === null)
    return section(
      'The plan',
      fenced(paragraphs(plan.overview, ...plan.tasks.map(taskText)), 'markdown'),
      amendments(run),
    );
  const group = plan.tasks.filter(({ id }) => tasksIn(part).includes(id));
  const whatToJudge =
    part === INDEX
      ? 'Judge the shape of the plan: its approach, its order, and whether it covers every criterion. Others review the tasks in detail.'
      : `Judge these tasks in detail: ${tasksIn(part).join(', ')}. Others review the rest.`;
  return section(
    'The plan',
    whatToJudge,
    fenced(paragraphs(plan.overview, bullets(plan.tasks.map(taskLine)), ...group.map(taskText)), 'markdown'),
    amendments(run),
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
      section('The part at hand', 'Only this part is due now.', taskText(task), passedGates(run, id)),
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
