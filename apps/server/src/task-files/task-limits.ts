// What a task may hold. These are the limits of a request, checked as soon as a reader knows the counts.
import { type ChecklistStep, formatBytes, formatCount, INPUT_LIMITS } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { Refusal } from '../core/model/refusal.ts';
import type { readTextFile } from '../settings/text-file.ts';

type ReadFile = typeof readTextFile;

const { listEntries, steps: maxSteps, taskBytes, openTasks, openTaskBytes, files, filesBytes } = INPUT_LIMITS;

/** `holder` and `what` are the subject and the object of "holds". */
export function checkCount(holder: string, count: number, what: string, limit: number): void {
  if (count > limit)
    throw new Refusal(
      'invalid',
      `${holder} holds ${formatCount(count)} ${what}, and the limit is ${formatCount(limit)}. Split it.`,
    );
}

export function checkBytes(holder: string, bytes: number, limit: number): void {
  if (bytes > limit)
    throw new Refusal('invalid', `${holder} is larger than the limit of ${formatBytes(limit)}. Shorten it.`);
}

export const checkOpenTasks = (path: string, count: number): void => checkCount(path, count, 'tasks', openTasks);

export const checkOpenBytes = (path: string, bytes: number): void =>
  checkBytes(`${path}: the text of its open tasks`, bytes, openTaskBytes);

export function checkSteps(place: string, steps: ChecklistStep[]): void {
  checkCount(`${place}: the task`, steps.length, 'steps', maxSteps);
  for (const { title, items } of steps)
    checkCount(`${place}: the step "${clip(title, 60)}"`, items.length, 'boxes', listEntries);
}

type Counted = { task: string; steps?: ChecklistStep[] } & { [List in 'acceptance' | 'after' | 'scope']?: string[] };

export function checkTask(place: string, { task, steps = [], acceptance = [], after = [], scope = [] }: Counted): void {
  checkBytes(`${place}: the task`, task.length, taskBytes);
  checkSteps(place, steps);
  for (const [what, { length }] of Object.entries({ criteria: acceptance, dependencies: after, paths: scope }))
    checkCount(`${place}: the task`, length, what, listEntries);
}

/** Checks a list's open tasks as they are read, so that no more are read once they are past a limit. */
export class OpenTaskTally {
  private length = 0;

  constructor(private readonly list: string) {}

  add<Task extends Counted & { place: string }>(task: Task): Task {
    checkTask(task.place, task);
    for (const { length } of [task.task, ...(task.acceptance ?? [])]) this.length += length;
    checkOpenBytes(this.list, this.length);
    return task;
  }
}

/** Reads the files of one list, and refuses it once they are too many or too large together. */
export function readerWithLimits(list: string, read: ReadFile): ReadFile {
  const seen = new Set<string>();
  let bytes = 0;
  return async (path, maxBytes) => {
    const text = await read(path, maxBytes);
    if (text === null || seen.has(path)) return text;
    if (seen.add(path).size > files) throw tooManyFiles(list);
    bytes += text.length;
    checkBytes(`${list}, with all its files,`, bytes, filesBytes);
    return text;
  };
}

export const tooManyFiles = (folder: string): Refusal =>
  new Refusal('invalid', `${folder} holds more than the limit of ${formatCount(files)} files. Name a smaller folder.`);
