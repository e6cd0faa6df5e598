import { basename, dirname, extname, resolve } from 'node:path';
import { type ChecklistStep, INPUT_LIMITS, type LeftOutTask, type ListFormat, type Mode } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { fenced } from '../core/briefs/markdown.ts';
import { Refusal } from '../core/model/refusal.ts';
import { readTextFile } from '../settings/text-file.ts';
import { type FrontMatter, splitFrontMatter } from './front-matter.ts';
import { reporterFor } from './markdown-blocks.ts';
import { Outline } from './outline.ts';
import {
  leadingId,
  readAcceptance,
  readDependencies,
  readNamedDependencies,
  readReviewLevel,
  readScope,
  readSteps,
  readTitle,
} from './sections.ts';
import { refuseStrayRules } from './stray-rules.ts';
import { checkCount, checkSteps, checkTask } from './task-limits.ts';

export const MAX_TITLE = INPUT_LIMITS.titleChars;

export interface TaskFile
  extends Pick<FrontMatter, 'repo' | 'base' | 'priority' | 'outputs' | 'settings' | 'tightenOnly'> {
  path: string;
  id: string;
  /** Tells it from every other task of its repository, and stays the same when its list grows or is reordered. */
  key: string;
  title: string;
  /** The Markdown, followed by what the front matter says that only an agent can read. */
  task: string;
  mode: Mode;
  acceptance: string[];
  /** Ids of other tasks. */
  after: string[];
  /** Dependencies that count if the folder has a task of that name. */
  perhapsAfter: string[];
  scope: string[];
  reviewLevel: number | null;
  steps: ChecklistStep[];
  warnings: string[];
}

/** All that was read from one file, folder or pasted text. */
export interface TaskSet {
  /** Null for a single task file. */
  format: ListFormat | null;
  /** Whether it could hold any number of tasks. Their `after` then names only tasks of the set. */
  isList: boolean;
  /** In dependency order. */
  tasks: TaskFile[];
  /** How many are done or cancelled. */
  done: number;
  leftOut: LeftOutTask[];
  /** Of a Markdown list: the items' own keys, for those that are done or left out. */
  closedKeys?: string[];
  warnings: string[];
}

export const isPromptFile = (name: string): boolean => name.toLowerCase() === 'prompt.md';

/** The id of a task that states none. */
export function idFromPath(path: string): string {
  const name = isPromptFile(basename(path)) ? basename(dirname(resolve(path))) : basename(path, extname(path));
  return leadingId(name) ?? name;
}

const unique = (texts: string[]): string[] => [...new Set(texts)];

/** `text` must have LF line ends. For a single value the front matter wins over the Markdown; lists are joined. */
export function parseTaskFile(path: string, text: string): TaskFile {
  const { fields, body, otherKeys, warnings } = splitFrontMatter(path, text);
  const reporter = reporterFor(path);
  const task = body.trim() || fields.title || reporter.refuse(1, 'the file holds no task.');
  const outline = new Outline(body, reporter);
  refuseStrayRules(outline, reporter);
  const heading = readTitle(outline);
  const steps = fields.steps ?? readSteps(outline, reporter);
  checkSteps(path, steps);
  if (fields.mode === 'checklist' && steps.length === 0)
    reporter.refuse(1, 'a checklist needs steps. Write each as "### Step N: Name", with its checkboxes.');
  const mode = fields.mode ?? (steps.length > 0 ? 'checklist' : 'direct');
  for (const key of ['steps', 'reviewLevel'] as const)
    if (mode !== 'checklist' && fields[key] !== undefined)
      reporter.refuse(1, `"${key}" holds only for a checklist, and this task's mode is "${mode}".`);
  const id = fields.id ?? heading.id ?? idFromPath(path);
  const file: TaskFile = {
    ...fields,
    ...(fields.repo && { repo: resolve(dirname(path), fields.repo) }),
    path,
    id,
    key: `file:${id.toLowerCase()}`,
    title: clip(fields.title ?? heading.title ?? task.replace(/\n.*/s, ''), MAX_TITLE),
    task: otherKeys ? `${task}\n\n${fenced(otherKeys, 'yaml')}` : task,
    mode,
    acceptance: [...(fields.acceptance ?? []), ...readAcceptance(outline)],
    after: unique([...(fields.after ?? []), ...readDependencies(outline, heading.id !== undefined)]),
    perhapsAfter: readNamedDependencies(outline),
    scope: unique([...(fields.scope ?? []), ...readScope(outline)]),
    reviewLevel: fields.reviewLevel ?? readReviewLevel(outline, reporter) ?? null,
    steps,
    warnings,
  };
  checkTask(path, file);
  checkCount(`${path}: the task`, file.perhapsAfter.length, 'dependencies', INPUT_LIMITS.listEntries);
  return file;
}

export async function readTaskFile(path: string, read = readTextFile): Promise<TaskFile> {
  const text = await read(path, INPUT_LIMITS.taskBytes);
  if (text === null) throw new Refusal('not_found', `There is no file or folder ${path}.`);
  return parseTaskFile(path, text);
}
