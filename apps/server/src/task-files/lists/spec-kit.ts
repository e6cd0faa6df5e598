// spec-kit's `tasks.md`: a step for each phase that has open boxes.

import { checkSteps } from '../task-limits.ts';
import { wholeItem } from './criteria.ts';
import { type Heading, type Item, type Items, outerBoxes, plain, readItems } from './items.ts';
import type { TaskList } from './list.ts';
import type { MarkdownFile } from './markdown-file.ts';
import { boxText, documentsBeside, hasPlanTitle, isTasksFile, openBoxes, planAsList, taskBoxes } from './plan.ts';

export const SPEC_KIT_DOCUMENTS = ['spec.md', 'plan.md'];

const TASK_ID = /^\W{0,4}(?:P\W{1,4})?(?:Task )?T-?\d{2,}/;
const PHASE = /^\W*Phase \w*\d/i;
const STORY = /(?:\bUS|User Story )-?(\d+)/gi;
const INDEPENDENT_TEST = /^\W*Independent Test(?: Criteria)?\s*:\s*(\S.*)/i;

/** Some files give each task a heading, with its boxes below. */
const hasId = ({ text, headings }: Item): boolean => TASK_ID.test(text) || TASK_ID.test(headings.at(-1)?.text ?? '');

export function isSpecKit(path: string, { items, headings }: Items): boolean {
  const boxes = taskBoxes(items);
  const isNamedSo = isTasksFile(path) || hasPlanTitle(headings[0]?.text);
  const numbered = boxes.filter(hasId).length;
  if (numbered > 0) return isNamedSo || numbered * 2 > boxes.length;
  return isTasksFile(path) && boxes.some((box) => box.headings.some(({ text }) => PHASE.test(text)));
}

function phaseOf({ headings }: Item, file: MarkdownFile): Heading | undefined {
  const below = headings.filter((heading) => heading.depth > 1 || heading !== file.headings[0]);
  return (
    below.find(({ text }) => PHASE.test(text)) ?? below.find(({ text }) => !/^Tasks$/i.test(text)) ?? headings.at(-1)
  );
}

function independentTests({ lines, headings }: MarkdownFile, phase: Heading): string[] {
  const next = headings.find(({ line, depth }) => line > phase.line && depth <= phase.depth);
  return lines.slice(phase.line, next?.line).flatMap((line) => INDEPENDENT_TEST.exec(plain(line))?.[1]?.trim() ?? []);
}

const storiesIn = (text: string): number[] => [...text.matchAll(STORY)].map(([, number]) => Number(number));

/** The "Given, when, then" items that the specification has under these stories. */
function scenariosOf(stories: Set<number>, spec: string): string[] {
  return readItems('spec.md', spec).items.flatMap((item) => {
    const [story = 0] = storiesIn(item.headings.map(({ text }) => text).join(' '));
    return stories.has(story) && /^\W*Given\b/i.test(item.text) ? [`US${story}: ${plain(wholeItem(item))}`] : [];
  });
}

export async function readSpecKit(file: MarkdownFile): Promise<TaskList> {
  const phases = new Map<Heading | undefined, Item[]>();
  for (const box of outerBoxes(file.items)) {
    const phase = phaseOf(box, file);
    if (!phases.get(phase)?.push(box)) phases.set(phase, [box]);
  }
  const warnings: string[] = [];
  const open = [...phases].flatMap(([phase, all]) => {
    const boxes = openBoxes(file.path, all, 'held', warnings);
    if (boxes.length === 0) return [];
    if (all.some(hasId) || PHASE.test(phase?.text ?? '')) return [{ phase, boxes }];
    // The template ends with boxes that check the list itself.
    warnings.push(
      `${file.path}:${boxes[0]?.line}: these boxes have no task ids and are in no phase, so they are left out.`,
    );
    return [];
  });
  const steps = open.map(({ phase, boxes }) => ({ title: phase?.text || 'Tasks', items: boxes.map(boxText) }));
  checkSteps(file.path, steps);
  const tags = (text: string): string => text.match(/\[US-?\d+\]/gi)?.join() ?? '';
  const stories = new Set(steps.flatMap(({ title, items }) => [title, ...items.map(tags)].flatMap(storiesIn)));
  const documents = await documentsBeside(file, SPEC_KIT_DOCUMENTS);
  const acceptance = [
    ...open.flatMap(({ phase }) => (phase ? independentTests(file, phase) : [])),
    ...scenariosOf(stories, documents.get('spec.md') ?? ''),
  ];
  return planAsList(file, { steps, acceptance, documents, warnings });
}
