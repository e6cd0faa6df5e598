import { existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { INPUT_LIMITS } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { ReadFile } from './lists/list.ts';
import { byName, inDependencyOrder } from './order.ts';
import { idFromPath, isPromptFile, readTaskFile, type TaskFile, type TaskSet } from './task-file.ts';
import { checkOpenBytes, checkOpenTasks, tooManyFiles } from './task-limits.ts';

const MARKDOWN = /\.(md|markdown)$/i;
const NOTES = /^(readme|context|status|agents|claude|gemini|changelog|contributing|license)\.[^.]+$/i;

const isDone = (path: string): boolean => isPromptFile(basename(path)) && existsSync(join(dirname(path), '.DONE'));
/** A path that cannot be looked at is reported by whatever then reads it as a file. */
export const isDirectory = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => null))?.isDirectory() ?? false;

interface Search {
  top: string;
  /** The real paths of the folders so far. */
  seen: Set<string>;
  entries: number;
  warnings: string[];
}

/** The Markdown files at the top, and each `PROMPT.md` below. The other files beside a `PROMPT.md` belong to it. */
async function findTaskFiles(folder: string, search: Search): Promise<string[]> {
  const { seen, warnings } = search;
  const [isTop, real] = [seen.size === 0, await realpath(folder)];
  // A link may lead back up.
  if (seen.has(real)) return [];
  seen.add(real);
  const all = await readdir(folder, { withFileTypes: true });
  const prompt = all.find(({ name }) => isPromptFile(name));
  if (prompt) return [join(folder, prompt.name)];
  const entries = all.filter(({ name }) => !name.startsWith('.') && name !== 'node_modules');
  search.entries += entries.length;
  if (search.entries > INPUT_LIMITS.files) throw tooManyFiles(search.top);
  const found: string[] = [];
  for (const entry of entries.sort((a, b) => byName(a.name, b.name))) {
    const { name } = entry;
    const path = join(folder, name);
    if (!entry.isFile() && (await isDirectory(path))) found.push(...(await findTaskFiles(path, search)));
    else if (MARKDOWN.test(name) && !NOTES.test(name)) {
      if (isTop) found.push(path);
      else warnings.push(`${path} is passed over: in a subfolder, only PROMPT.md is a task.`);
    }
  }
  return found;
}

/** A finished task is never submitted, so an error in its file is ignored, and its id is taken from its path. */
const finishedId = (path: string, read?: ReadFile): Promise<string> =>
  readTaskFile(path, read).then(
    ({ id }) => id,
    () => idFromPath(path),
  );

function withNamedDependencies(tasks: TaskFile[]): TaskFile[] {
  const ids = new Map(tasks.flatMap(({ id, path }) => [idFromPath(path), id].map((name) => [name.toLowerCase(), id])));
  return tasks.map((task) => {
    const named = task.perhapsAfter.flatMap((name) => ids.get(name.toLowerCase()) ?? []).filter((id) => id !== task.id);
    return { ...task, after: [...task.after, ...named] };
  });
}

/** A dependency of a single file counts if an open task of that name lies beside it. */
function withNeighbours(task: TaskFile): TaskFile {
  const { path, perhapsAfter } = task;
  const isOpenTask = (name: string): boolean => {
    const other = isPromptFile(basename(path))
      ? resolve(path, '../..', name, basename(path))
      : resolve(path, '..', name + extname(path));
    return other !== resolve(path) && existsSync(other) && !isDone(other);
  };
  return { ...task, after: [...new Set([...task.after, ...perhapsAfter.filter(isOpenTask)])] };
}

export async function readFolder(folder: string, read: ReadFile): Promise<TaskSet> {
  const warnings: string[] = [];
  const paths = await findTaskFiles(folder, { top: folder, seen: new Set(), entries: 0, warnings });
  const open = paths.filter((path) => !isDone(path));
  if (paths.length === 0)
    throw new Refusal('invalid', `${folder} holds no task: no Markdown file, and no folder with a PROMPT.md.`);
  checkOpenTasks(folder, open.length);
  let bytes = 0;
  for (const path of open) bytes += (await stat(path).catch(() => null))?.size ?? 0;
  checkOpenBytes(folder, bytes);
  const tasks: TaskFile[] = [];
  for (const path of open) tasks.push(await readTaskFile(path, read));
  const done: string[] = [];
  for (const path of paths) if (!open.includes(path)) done.push(await finishedId(path, read));
  warnings.push(...tasks.flatMap((task) => task.warnings));
  const ordered = inDependencyOrder(withNamedDependencies(tasks), done);
  return { format: 'folder', isList: true, tasks: ordered, done: done.length, leftOut: [], warnings };
}

export async function readSingleTask(path: string, text: string): Promise<TaskSet> {
  const task = withNeighbours(await readTaskFile(path, async () => text));
  const repeated = isDone(path) ? [`${path} is marked .DONE, and is taken all the same because it was named.`] : [];
  return {
    format: null,
    isList: false,
    tasks: [task],
    done: 0,
    leftOut: [],
    warnings: [...task.warnings, ...repeated],
  };
}

/** The dependencies of a single `PROMPT.md`, without those that are marked as done in the folders next to its own. */
export async function openDependencies({ path, after }: TaskFile): Promise<string[]> {
  if (after.length === 0 || !isPromptFile(basename(path))) return after;
  const parent = resolve(path, '../..');
  const siblings = (await readdir(parent)).map((name) => join(parent, name, basename(path)));
  const done = await Promise.all(siblings.filter(isDone).map((sibling) => finishedId(sibling)));
  return after.filter((id) => !done.some((other) => other.toLowerCase() === id.toLowerCase()));
}
