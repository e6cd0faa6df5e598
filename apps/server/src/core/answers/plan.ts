import { type Criterion, PlanTask } from '@countersign/shared';
import { z } from 'zod';
import type { FindingReply } from '../model/events.ts';
import type { AnswerDefect } from '../model/steps.ts';
import { unusable } from './fields.ts';
import { Replies } from './report.ts';
import { scanObjects } from './scan.ts';
import { describeProblems } from './words.ts';

const MAX_TASKS = 100;
const Words = z.string().trim().min(1);
// A task's id goes into variables, paths and comma-separated lists.
const Id = z.string().regex(/^\w[\w.-]{0,39}$/, 'expected an id such as T-1 or AC-1');
const Ids = z
  .array(z.string())
  .nullish()
  .transform((ids) => ids ?? []);

const Criteria = z.array(z.object({ id: Id, text: Words })).max(200);

const SpecAnswer = z.object({ spec: Words, acceptance: Criteria.default([]) });

/** What the answer of a `plan_fix` may hold beside the plan. */
const RevisionAnswer = z.object({
  spec: z.string().trim().nullish(),
  acceptance: Criteria.nullish(),
  replies: Replies,
});

const PlanAnswer = z.object({
  overview: z.string().default(''),
  tasks: z
    .array(
      z.object({
        id: Id,
        title: Words,
        description: z.string().default(''),
        files: Ids,
        dependsOn: Ids,
        acceptance: Ids,
        complexity: PlanTask.shape.complexity.default('medium'),
        tdd: z.boolean().default(true),
      }),
    )
    .max(MAX_TASKS),
});

function parseLast<Schema extends z.ZodType<object>>(
  text: string,
  key: string,
  schema: Schema,
): z.infer<Schema> | AnswerDefect {
  const found = scanObjects(text).findLast(({ value }) => key in value);
  if (!found) return unusable(`The answer held no valid JSON object with "${key}".`);
  const parsed = schema.safeParse(found.value);
  return parsed.success ? parsed.data : unusable(`The answer is not valid: ${describeProblems(parsed.error)}`);
}

const repeatedId = (items: { id: string }[]): string | undefined =>
  items.find(({ id }, index) => items.findIndex((other) => other.id === id) < index)?.id;

/** The user's own criteria stand word for word; an agent can only add to them. */
function withGiven(given: Criterion[], written: Criterion[]): Criterion[] | AnswerDefect {
  const repeated = repeatedId(written);
  if (repeated) return unusable(`The criterion id ${repeated} is used twice.`);
  const criteria = [...given, ...written.filter(({ id }) => !given.some((criterion) => criterion.id === id))];
  return criteria.length > 0 ? criteria : unusable('The spec has no acceptance criteria.');
}

export function readSpec(text: string, given: Criterion[]): { spec: string; criteria: Criterion[] } | AnswerDefect {
  const answer = parseLast(text, 'spec', SpecAnswer);
  if ('problem' in answer) return answer;
  const criteria = withGiven(given, answer.acceptance);
  return 'problem' in criteria ? criteria : { spec: answer.spec, criteria };
}

/** Reads all but the plan from a revision. The spec and the criteria are null where it leaves them as they are. */
export function readRevision(
  text: string,
  given: Criterion[],
): { spec: string | null; criteria: Criterion[] | null; replies: FindingReply[] } | AnswerDefect {
  const answer = parseLast(text, 'tasks', RevisionAnswer);
  if ('problem' in answer) return answer;
  const criteria = answer.acceptance?.length ? withGiven(given, answer.acceptance) : null;
  return criteria && 'problem' in criteria
    ? criteria
    : { spec: answer.spec || null, criteria, replies: answer.replies };
}

/** Keeps the planner's order wherever the dependencies allow. Tasks on or behind a cycle are left out. */
function inDependencyOrder(tasks: PlanTask[]): PlanTask[] {
  const ordered: PlanTask[] = [];
  const placed = new Set<string>();
  const isDue = ({ id, dependsOn }: PlanTask): boolean =>
    !placed.has(id) && dependsOn.every((other) => placed.has(other));
  for (let task = tasks.find(isDue); task; task = tasks.find(isDue)) {
    ordered.push(task);
    placed.add(task.id);
  }
  return ordered;
}

function faultIn(tasks: PlanTask[], criteria: string[]): string | undefined {
  const repeated = repeatedId(tasks);
  if (repeated) return `The task id ${repeated} is used twice.`;
  for (const { id, dependsOn, acceptance } of tasks) {
    const task = dependsOn.find((other) => !tasks.some((each) => each.id === other));
    if (task !== undefined) return `${id} depends on ${task}, which is not in the plan.`;
    const criterion = acceptance.find((other) => !criteria.includes(other));
    if (criterion !== undefined) return `${id} names the criterion ${criterion}, which is not in the spec.`;
  }
  const uncovered = criteria.filter((id) => !tasks.some(({ acceptance }) => acceptance.includes(id)));
  return uncovered.length > 0 ? `No task covers ${uncovered.join(', ')}.` : undefined;
}

export function readPlan(text: string, criteria: Criterion[]): { overview: string; tasks: PlanTask[] } | AnswerDefect {
  const answer = parseLast(text, 'tasks', PlanAnswer);
  if ('problem' in answer) return answer;
  if (answer.tasks.length === 0)
    return answer.overview.trim() ? answer : unusable('The plan has no tasks, and its "overview" does not say why.');
  const fault = faultIn(
    answer.tasks,
    criteria.map(({ id }) => id),
  );
  if (fault) return unusable(fault);
  const tasks = inDependencyOrder(answer.tasks);
  const stuck = answer.tasks.filter((task) => !tasks.includes(task)).map(({ id }) => id);
  return stuck.length > 0
    ? unusable(`The dependencies form a cycle, so these tasks could never start: ${stuck.join(', ')}.`)
    : { overview: answer.overview, tasks };
}
