// task-master's `tasks.json`: the tasks of the active tag. Subtasks are part of their task's text.

import { INPUT_LIMITS, isMapping } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import { bullets, paragraphs, section } from '../../core/briefs/markdown.ts';
import type { KeyPath } from '../../settings/schema-walk.ts';
import { priorityOf } from '../front-matter.ts';
import { checkCount, checkOpenTasks, OpenTaskTally } from '../task-limits.ts';
import { criteriaIn } from './criteria.ts';
import { Id, Ids, JsonSource, Text, Title } from './json-source.ts';
import { type ListEntry, refuse, type Source, type TaskList } from './list.ts';
import { refuseStatus, stateOf, statusReason } from './status.ts';

const STATUSES = ['pending', 'in-progress', 'review', 'blocked', 'deferred', 'done', 'cancelled'];
const STATE_FILE = '../state.json';

const Subtask = z.preprocess(
  (value) => (typeof value === 'string' ? { title: value } : value),
  z.object({
    id: Text,
    status: Text,
    title: Text,
    description: Text,
    details: Text,
    testStrategy: Text,
    dependencies: Ids,
  }),
);
const Progress = z.object({ id: Id, status: Text, done: Text, completed: Text });
const Task = z.object({
  title: Title,
  description: Text,
  details: Text,
  testStrategy: Text,
  priority: Text,
  dependencies: Ids,
  subtasks: z.array(Subtask).nullish(),
});

const tasksIn = (value: unknown): unknown[] | undefined =>
  isMapping(value) && Array.isArray(value.tasks) ? value.tasks : undefined;
const tagsIn = (value: unknown): string[] =>
  isMapping(value) ? Object.keys(value).filter((key) => tasksIn(value[key])) : [];

/** An editor's `tasks.json` also has `tasks`, without ids. */
export const isTaskMaster = (value: unknown): boolean =>
  tagsIn(value).length > 0 || (tasksIn(value)?.every((task) => !isMapping(task) || !('label' in task)) ?? false);

async function activeTag(source: Source, tags: string[]): Promise<string> {
  const state = await source.beside(STATE_FILE);
  const named =
    state?.trim() &&
    new JsonSource(`${source.path}: ${STATE_FILE}`, state).parse(z.object({ currentTag: Text })).currentTag;
  const [only] = tags.length === 1 ? tags : [];
  const tag = only ?? (named || 'master');
  if (tags.includes(tag)) return tag;
  const cure = 'Choose one with "task-master use-tag".';
  return refuse(
    `${source.path}:1`,
    `the active tag is "${tag}", and the file has only ${clip(tags.join(', '), 500)}. ${cure}`,
  );
}

function subtaskText({ id, status, title, description, details, testStrategy }: z.infer<typeof Subtask>): string {
  const name = `${id} ${title}`.trim();
  if (stateOf(status) === 'done' || stateOf(status) === 'held') return `${name} (${status}; not to be done now)`;
  return [name, description, details, testStrategy && `To test: ${testStrategy}`].filter(Boolean).join('\n');
}

const indexes = new WeakMap<unknown[], Map<string, Record<string, unknown>>>();

function withId(list: unknown, id: string): Record<string, unknown> | undefined {
  if (!Array.isArray(list)) return undefined;
  if (!indexes.has(list))
    indexes.set(
      list,
      new Map(
        list
          .filter(isMapping)
          .toReversed()
          .map((each) => [String(each.id), each]),
      ),
    );
  return indexes.get(list)?.get(id);
}

/** A subtask that is done is met. For any other, its whole task is waited for. */
function taskBehind(dependency: string, tasks: unknown[]): string[] {
  const [, task, subtask] = /^(.+)\.(\d+)$/.exec(dependency) ?? [];
  if (!task || !subtask || withId(tasks, dependency)) return [dependency];
  const subtasks = withId(tasks, task)?.subtasks;
  const status = (withId(subtasks, subtask) ?? withId(subtasks, dependency))?.status;
  return stateOf(String(status)) === 'done' ? [] : [task];
}

interface Listed {
  value: unknown;
  at: KeyPath;
  id: string;
  status: string;
  state: ListEntry['state'];
}

function listedAt(json: JsonSource, value: unknown, at: KeyPath): Listed {
  const { id, status, done, completed } = json.parse(Progress, value, at);
  const state = stateOf(status) ?? refuseStatus(json.place([...at, 'status']), status, STATUSES);
  // A file that is kept by hand may have a flag in place of a status.
  return { value, at, id, status, state: !status && [done, completed].includes('true') ? 'done' : state };
}

function entryOf(json: JsonSource, { value, at, id, status, state }: Listed, tasks: unknown[]): ListEntry {
  const place = json.place(at);
  if (state === 'done') return { state, id, place };
  const { title, description, details, testStrategy, priority, dependencies, subtasks } = json.parseTask(
    Task,
    value,
    at,
  );
  if (state === 'held') return { state, id, place, title, reason: statusReason(status) };
  // Within a subtask, a bare number is a sibling.
  const ofSubtasks = (subtasks ?? [])
    .filter((subtask) => stateOf(subtask.status) === 'open')
    .flatMap((subtask) => subtask.dependencies.filter((other) => other.includes('.') && !other.startsWith(`${id}.`)));
  const after = [...dependencies, ...ofSubtasks].flatMap((other) => taskBehind(other, tasks));
  const task = paragraphs(
    `# ${title}`,
    description,
    section('Details', details),
    section('Subtasks', bullets((subtasks ?? []).map(subtaskText))),
  );
  const acceptance = criteriaIn(place, testStrategy);
  return { state, id, place, title, task, acceptance, after, priority: priorityOf(priority) };
}

export async function readTaskMaster(source: Source, json: JsonSource): Promise<TaskList> {
  const tags = tagsIn(json.value);
  const tag = tasksIn(json.value) ? null : await activeTag(source, tags);
  const tasks = tasksIn(tag !== null && isMapping(json.value) ? json.value[tag] : json.value) ?? [];
  const others = tags.filter((other) => other !== tag);
  checkCount(source.path, tasks.length, 'tasks, with those that are finished', INPUT_LIMITS.tasks);
  const listed = tasks.map((value, index) => listedAt(json, value, [...(tag === null ? [] : [tag]), 'tasks', index]));
  checkOpenTasks(source.path, listed.filter(({ state }) => state === 'open').length);
  const tally = new OpenTaskTally(source.path);
  const counted = (entry: ListEntry): ListEntry => (entry.state === 'open' ? tally.add(entry) : entry);
  return {
    entries: listed.map((each) => counted(entryOf(json, each, tasks))),
    namespace: tag ?? 'master',
    warnings:
      others.length > 0 ? [`Only the tag "${tag ?? 'master'}" is read, and not ${clip(others.join(', '), 500)}.`] : [],
  };
}
