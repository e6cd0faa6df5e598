// Reads a list for a client of the API, which may be on another machine and may not read the server's other files.
import { realpath } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { type ListedTask, type ReadListRequest, SubmitRequest, type TaskListView } from '@countersign/shared';
import { Refusal, refusalOfField } from '../core/model/refusal.ts';
import { explainIssues } from '../settings/problems.ts';
import { readTextFile } from '../settings/text-file.ts';
import type { ReadFile } from './lists/list.ts';
import { readPastedList, readTasks } from './read.ts';
import type { TaskFile, TaskSet } from './task-file.ts';

async function isInside(top: string, path: string): Promise<boolean> {
  // A path that leads nowhere is judged as it is written, and reported by whatever reads it.
  const real = await realpath(path).catch(() => resolve(path));
  return `${real}${sep}`.startsWith(`${top}${sep}`);
}

/** A file outside the checkout counts as missing, also where a link leads to it. */
const readerWithin =
  (top: string): ReadFile =>
  async (path, maxBytes) =>
    (await isInside(top, path)) ? readTextFile(path, maxBytes) : null;

async function readSet(top: string, { repo, path, text, each: isSplit }: ReadListRequest): Promise<TaskSet> {
  const each = isSplit ? 'always' : 'otherwise';
  if (path === undefined) return readPastedList(text ?? '', each);
  const full = resolve(await realpath(repo), path);
  if (!(await isInside(top, full)))
    throw new Refusal('invalid', `${path} is outside the repository. Paste the list, or use "countersign run --file".`);
  const set = await readTasks(full, { each, read: readerWithin(top) });
  const [waited] = set.isList ? [] : set.tasks.flatMap(({ after }) => after);
  if (waited) throw new Refusal('invalid', `${path} comes after ${waited}. Name the folder that holds both.`);
  return set;
}

function listed(file: TaskFile, repo: string): ListedTask {
  const { id, key, after, path, steps, reviewLevel, perhapsAfter: _, warnings: __, ...fields } = file;
  const request = SubmitRequest.safeParse({
    ...fields,
    repo,
    ...(fields.mode === 'checklist' && { steps, reviewLevel: reviewLevel ?? undefined }),
  });
  if (!request.success) throw new Refusal('invalid', `${path}: ${explainIssues(request.error, SubmitRequest)}`);
  return { id, key, after, request: request.data };
}

/** `top` is the real path of the top of the request's checkout. */
export async function listTasks(top: string, request: ReadListRequest): Promise<TaskListView> {
  if ((request.path === undefined) === (request.text === undefined))
    throw new Refusal('invalid', 'Give the list either as `path` or as `text`.');
  const fromTop = (message: string): string => message.replaceAll(`${top}${sep}`, '');
  try {
    const { format, tasks, done, leftOut, warnings } = await readSet(top, request);
    // Front matter may name a folder of the repository, and a task for another one must not run in this.
    for (const { repo, path } of tasks)
      if (repo && !(await isInside(top, repo)))
        throw new Refusal('invalid', `${path} is for another repository, ${repo}.`);
    return {
      format,
      tasks: tasks.map((task) => listed(task, task.repo ?? request.repo)),
      done,
      leftOut: leftOut.map((task) => ({ ...task, id: fromTop(task.id) })),
      warnings: warnings.map(fromTop),
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw refusalOfField(request.path === undefined ? 'text' : 'path', fromTop(error.message), error.kind);
  }
}
