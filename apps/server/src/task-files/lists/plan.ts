// What spec-kit and Kiro share: a feature's `tasks.md` becomes one checklist, with the documents beside it as context.

import { basename, dirname, resolve } from 'node:path';
import { type ChecklistStep, INPUT_LIMITS } from '@countersign/shared';
import { fenced, paragraphs, section } from '../../core/briefs/markdown.ts';
import { boxState, type Dashes, openUnderTick } from './boxes.ts';
import { type Item, outerBoxes, plain } from './items.ts';
import type { Source, TaskList } from './list.ts';
import type { MarkdownFile } from './markdown-file.ts';

const PLAN_TITLE = /^(Implementation (Plan|Tasks)|Tasks|Task List)\b\s*[-–—:]?\s*/i;
const INTRODUCTION =
  "Carry out the open tasks of the plan below. What is ticked is done already. Progress is recorded in this run's checklist, so leave the plan's own file as it is.";

export const hasPlanTitle = (title = ''): boolean => PLAN_TITLE.test(title);
/** The boxes that could be a plan's tasks. Those of an ordinary task's criteria may be numbered too. */
export const taskBoxes = (items: Item[]): Item[] =>
  outerBoxes(items).filter(({ headings }) => !/^(Acceptance|Completion) criteria/i.test(headings.at(-1)?.text ?? ''));

export const isTasksFile = (path: string): boolean => basename(path).toLowerCase() === 'tasks.md';

/** The texts of those that exist, by name. */
export async function documentsBeside(source: Source, names: string[]): Promise<Map<string, string>> {
  const documents = new Map<string, string>();
  for (const name of names) {
    const text = await source.beside(name);
    if (text?.trim()) documents.set(name, text);
  }
  return documents;
}

/** The open boxes among these items and below them, in order. What is passed over is added to `warnings`. */
export function openBoxes(path: string, items: Item[], dashes: Dashes, warnings: string[]): Item[] {
  return items.flatMap((item) => {
    const state = boxState(path, item, dashes);
    if (state === 'held') warnings.push(`${path}:${item.line}: this box is marked [${item.mark}], and is left out.`);
    if (state === 'done') warnings.push(...openUnderTick(path, item));
    if (state !== 'open') return [];
    return [...(item.mark !== null && item.text ? [item] : []), ...openBoxes(path, item.children, dashes, warnings)];
  });
}

export const boxText = ({ text, isOptional }: Item): string => `${plain(text)}${isOptional ? ' (optional)' : ''}`;

interface Plan {
  steps: ChecklistStep[];
  acceptance: string[];
  documents: Map<string, string>;
  warnings: string[];
}

export function planAsList(file: MarkdownFile, { steps, acceptance, documents, warnings }: Plan): TaskList {
  const { path, rules } = file;
  const stated = file.title?.replace(PLAN_TITLE, '');
  const name = isTasksFile(path) ? basename(dirname(resolve(path))) : stated || steps[0]?.title || basename(path);
  const [id, place] = [file.id ?? name.slice(0, 100), `${path}:1`];
  if (steps.length === 0) return { entries: [{ state: 'done', id, place }], warnings };
  // The documents go into the task, since a run sees only what is committed, and they often are not.
  let task = paragraphs(INTRODUCTION, section(basename(path), fenced(file.body.trim(), 'markdown')));
  for (const [document, text] of documents) {
    const longer = paragraphs(task, section(`${document}, for context`, fenced(text.trim(), 'markdown')));
    if (Buffer.byteLength(longer) <= INPUT_LIMITS.taskBytes) task = longer;
    else warnings.push(`${document} is too long to add to the task. Agents can read it only if it is committed.`);
  }
  const criteria = [...new Set([...(rules.acceptance ?? []), ...acceptance])];
  return {
    entries: [
      {
        mode: 'checklist',
        ...rules,
        state: 'open',
        id,
        place,
        title: stated || name,
        task,
        steps,
        acceptance: criteria,
      },
    ],
    warnings: [...file.warnings, ...warnings],
  };
}
