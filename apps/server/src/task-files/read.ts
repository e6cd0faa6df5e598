// Recognises what a file, a folder or a pasted text holds, by its content, and hands it to the reader of that format.

import { basename, dirname, join, resolve } from 'node:path';
import { INPUT_LIMITS } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import { excessOfJsonText } from '../settings/json-limits.ts';
import { readTextFile } from '../settings/text-file.ts';
import { isDirectory, readFolder, readSingleTask } from './folder.ts';
import { frontMatterOf } from './front-matter.ts';
import { readBacklog } from './lists/backlog.ts';
import { backlogFile, isBacklogTask, taskPathsIn } from './lists/backlog-files.ts';
import { isBeads, readBeads } from './lists/beads.ts';
import { readItems } from './lists/items.ts';
import { JsonSource, lineAt } from './lists/json-source.ts';
import { isKiro, KIRO_DOCUMENTS, readKiro } from './lists/kiro.ts';
import { type ReadFile, refuse, type Source } from './lists/list.ts';
import { readMarkdownFile } from './lists/markdown-file.ts';
import { readMarkdownList } from './lists/markdown-list.ts';
import { openTasksOf, taskOf } from './lists/open-tasks.ts';
import { documentsBeside, isTasksFile } from './lists/plan.ts';
import { isRalph, readRalph } from './lists/ralph.ts';
import { isSpecKit, readSpecKit, SPEC_KIT_DOCUMENTS } from './lists/spec-kit.ts';
import { isTaskMaster, readTaskMaster } from './lists/task-master.ts';
import { withPlacesInKeys } from './places.ts';
import type { TaskSet } from './task-file.ts';
import { checkBytes, readerWithLimits } from './task-limits.ts';

/** A tracker's export holds all its finished work too. */
const MAX_JSON_BYTES = INPUT_LIMITS.jsonBytes;
const JSON_FILES = ['prd.json', 'tasks.json', 'tasks/tasks.json', 'issues.jsonl'];
const HAS_STEPS = /^#{1,6} +\**Step \d+\b/im;
const STATES_LAYOUT = /^(steps|after|depend\w*|blocked_?by) *:(?! *(\[ *\] *)?$(?!\n *-))/im;
const NUMBERED_BOX = /(\[.?\]|☐|☑|^#+)\W{1,8}(P\W{1,4})?(Task )?(T-?\d\d|\d+[.:)])/mu;
const LIST_NAME = /^(to-?dos?|tasks|backlog)\b/i;
const PASTED = 'The list';

export interface ReadOptions {
  /** Whether each item of a Markdown file is a task: `always`, or only `otherwise`, if it is no tool's plan. */
  each?: 'always' | 'otherwise';
  read?: ReadFile;
}

const sourceAt = (path: string, text: string, read: ReadFile): Source => ({
  path,
  text,
  beside: (name) => read(join(dirname(path), name), INPUT_LIMITS.taskBytes),
});

const isJson = ({ path, text }: Source): boolean =>
  /\.(json[lc5]?|ndjson)$/i.test(path) || /^\s*(\/\/.*\n\s*)?\{\s*("[^"\n]*"\s*:|\/\/)/.test(text);

function refuseConflict({ path, text }: Source): void {
  const at = text.search(/^<{7} /m);
  if (at >= 0 && /^>{7} /m.test(text))
    refuse(`${path}:${lineAt(text, at)}`, 'a merge conflict starts here. Resolve it first.');
}

/** Null for JSON that is no list of tasks. */
async function readJson(source: Source): Promise<TaskSet | null> {
  const { path, text } = source;
  refuseConflict(source);
  const excess = excessOfJsonText(text, INPUT_LIMITS.jsonValues);
  if (excess) refuse(path, `the JSON ${excess}.`);
  if (/\.(jsonl|ndjson)$/i.test(path) || /^\s*\{.*\}[^\S\n]*\n\s*\{/.test(text))
    return openTasksOf(path, 'beads', readBeads(source));
  const json = new JsonSource(path, text);
  if (isRalph(json.value)) return openTasksOf(path, 'ralph', readRalph(json));
  if (isTaskMaster(json.value)) return openTasksOf(path, 'task_master', await readTaskMaster(source, json));
  return isBeads(json.value) && !text.trim().includes('\n') ? openTasksOf(path, 'beads', readBeads(source)) : null;
}

/** A file that gives its own steps or dependencies is one of our task files, whatever its boxes look like. */
function planFormatOf({ path, text }: Source): 'spec_kit' | 'kiro' | null {
  const frontMatter = frontMatterOf(text);
  const isOurs = STATES_LAYOUT.test(frontMatter?.yaml ?? '') || (HAS_STEPS.test(text) && !isTasksFile(path));
  if (isOurs || !(isTasksFile(path) || NUMBERED_BOX.test(text))) return null;
  const items = readItems(path, frontMatter?.body ?? text);
  return isKiro(resolve(path), items) ? 'kiro' : isSpecKit(path, items) ? 'spec_kit' : null;
}

/** Null for Markdown that is one task. */
async function readMarkdown(source: Source, each: ReadOptions['each']): Promise<TaskSet | null> {
  const { path, text } = source;
  checkBytes(path, Buffer.byteLength(text), INPUT_LIMITS.taskBytes);
  const format = planFormatOf(source);
  if (!format && !each) return null;
  refuseConflict(source);
  if (!format && each === 'otherwise' && HAS_STEPS.test(text))
    refuse(path, 'this is one task with steps. Start it as a single run, in the mode Checklist.');
  const file = readMarkdownFile(source);
  if (!format || each === 'always')
    return openTasksOf(path, 'markdown', readMarkdownList(file, format === 'kiro' ? 'open' : 'held'));
  const set = openTasksOf(path, format, await (format === 'kiro' ? readKiro(file) : readSpecKit(file)));
  return { ...set, isList: set.tasks.length === 0 };
}

async function readSource(source: Source, each: ReadOptions['each']): Promise<TaskSet | null> {
  if (!isJson(source)) return readMarkdown(source, each);
  const expected =
    '"userStories" as in prd.json, "tasks" as task-master writes them, or an issue of beads on each line';
  return (
    (await readJson(source)) ?? refuse(`${source.path}:1`, `this JSON holds no list of tasks. Expected ${expected}.`)
  );
}

/** The task keeps those of its dependencies that are not done. */
async function readBacklogTask({ path, text }: Source, read: ReadFile): Promise<TaskSet> {
  const { entries, warnings = [] } = await readBacklog(dirname(path), read, backlogFile(path, text));
  const isOpen = (id: string): boolean => !entries.some((entry) => entry.id === id && entry.state === 'done');
  const tasks = entries.flatMap((entry) =>
    entry.state === 'open' ? [{ ...taskOf('backlog', { ...entry, after: entry.after?.filter(isOpen) }), path }] : [],
  );
  return { format: 'backlog', isList: false, tasks, done: 0, leftOut: [], warnings };
}

async function readUndivided({ path, text }: Source): Promise<TaskSet> {
  const set = await readSingleTask(path, text);
  const looksLikeList =
    LIST_NAME.test(basename(path)) && set.tasks[0]?.mode === 'direct' && /^[ \t]*([-*+]|\d+\.) /m.test(text);
  if (looksLikeList)
    set.warnings.push(`${path} is read as one task. With --each, every open item is a task of its own.`);
  return set;
}

async function isBacklogFolder(folder: string, read: ReadFile): Promise<boolean> {
  for (const path of (await taskPathsIn(folder)).slice(0, 3))
    if (!(await isDirectory(path)) && isBacklogTask(resolve(path), (await read(path, INPUT_LIMITS.taskBytes)) ?? ''))
      return true;
  return false;
}

/** Null for a folder that is no other tool's. */
async function readToolFolder(folder: string, each: ReadOptions['each'], read: ReadFile): Promise<TaskSet | null> {
  const at = async (name: string, maxBytes: number): Promise<Source | null> => {
    const text = await read(join(folder, name), maxBytes);
    return text === null ? null : sourceAt(join(folder, name), text, read);
  };
  const plan = await at('tasks.md', INPUT_LIMITS.taskBytes);
  if (plan && planFormatOf(plan)) {
    // Among task files, it is one more of them.
    const isFeature = (await documentsBeside(plan, [...SPEC_KIT_DOCUMENTS, ...KIRO_DOCUMENTS])).size > 0;
    const set = (isFeature || (await taskPathsIn(folder)).length === 1) && (await readMarkdown(plan, each));
    if (set) return { ...set, isList: true };
  }
  for (const name of JSON_FILES) {
    const source = await at(name, MAX_JSON_BYTES);
    const set = source && (await readJson(source));
    if (set) return set;
  }
  for (const tasks of [join(folder, 'tasks'), folder])
    if (await isBacklogFolder(tasks, read)) return openTasksOf(tasks, 'backlog', await readBacklog(tasks, read));
  return null;
}

async function readPath(path: string, { each, read: readAny = readTextFile }: ReadOptions): Promise<TaskSet> {
  const read = readerWithLimits(path, readAny);
  if (await isDirectory(path)) {
    const set = await readToolFolder(path, each, read);
    if (!set && each === 'always')
      throw new Refusal('invalid', `--each is for one Markdown file, and ${path} is a folder.`);
    return set ?? readFolder(path, read);
  }
  const text = await read(path, /\.(md|markdown)$/i.test(path) ? INPUT_LIMITS.taskBytes : MAX_JSON_BYTES);
  if (text === null) throw new Refusal('not_found', `There is no file or folder ${path}.`);
  const source = sourceAt(path, text, read);
  if (!isJson(source)) checkBytes(path, Buffer.byteLength(text), INPUT_LIMITS.taskBytes);
  if (each !== 'always' && isBacklogTask(resolve(path), text)) return readBacklogTask(source, read);
  return (await readSource(source, each)) ?? readUndivided(source);
}

/** Reads a task file, or the open tasks of a list or a folder. Nothing is returned unless all of it is in order. */
export const readTasks = async (path: string, options: ReadOptions = {}): Promise<TaskSet> =>
  withPlacesInKeys(await readPath(path, options));

/** Reads a list that is given as text, and so has no files beside it. */
export async function readPastedList(pasted: string, each: NonNullable<ReadOptions['each']>): Promise<TaskSet> {
  const text = pasted.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (each !== 'always' && isBacklogTask(PASTED, text))
    refuse(PASTED, 'this is one task of Backlog.md. Name the path of its folder.');
  return (
    (await readSource(
      sourceAt(PASTED, text, async () => null),
      each,
    )) ?? refuse(PASTED, 'it holds no task.')
  );
}
