// A task comes again under a key that its batch knows. It may have been edited, have grown, or be another one.
import type { ChecklistStep } from '@countersign/shared';
import { ONLY_NEW_BOXES } from '@countersign/shared/wording';
import type { RunRecord, Submission } from '../model/run.ts';
import { isGivenUp } from './dependencies.ts';

/** Of all the words in two texts. One other word in a title of four, as in "Add the CSV export", is another task. */
const SHARE_OF_SAME_WORDS = 0.7;

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const plainly = (text: string): string => ` ${wordsOf(text).join(' ')} `;

/** How many words they share, and how many of each the other lacks. */
function compare(one: string, other: string): { shared: number; own: [number, number] } {
  const [first, second] = [new Set(wordsOf(one)), new Set(wordsOf(other))];
  const shared = [...first].filter((word) => second.has(word)).length;
  return { shared, own: [first.size - shared, second.size - shared] };
}

function onlyAddsOrDropsWords(one: string, other: string): boolean {
  const { shared, own } = compare(one, other);
  return shared > 0 && own.includes(0);
}

function isRewording(one: string, other: string): boolean {
  const { shared, own } = compare(one, other);
  return onlyAddsOrDropsWords(one, other) || shared >= SHARE_OF_SAME_WORDS * (shared + own[0] + own[1]);
}

/** Without the first line, which holds the title. */
const bodyOf = ({ request }: Submission): string => request.task.trim().replace(/^.*/, '');

/** Lists use their ids again, so a new title over a new text is a new task. An issue's number is never used again. */
export function isSameTask(earlier: Submission, task: Submission): boolean {
  if (task.request.issue !== undefined || isRewording(earlier.title, task.title)) return true;
  // Files that are made from a template share most of their words, whatever they ask for.
  return onlyAddsOrDropsWords(bodyOf(earlier), bodyOf(task));
}

/** A plan may be numbered anew. */
const withoutId = (box: string): string => plainly(box).replace(/^( t?\d+)+(?= \S)/, '');

/** The steps with those boxes that none of the earlier runs has, in these words or in others. */
function newSteps({ request }: Submission, earlier: RunRecord[]): ChecklistStep[] {
  const boxesOf = (steps: ChecklistStep[] = []): string[] => steps.flatMap(({ items }) => items.map(withoutId));
  const known = new Set(earlier.flatMap((run) => boxesOf(run.request.steps)));
  const [open, text] = [new Set(boxesOf(request.steps)), plainly(request.task)];
  // A box that was ticked is no longer among the steps, but is still in the text.
  const gone = [...known].filter((box) => !open.has(box) && !text.includes(box));
  const isNew = (box: string): boolean => !known.has(box) && !gone.some((each) => isRewording(each, box));
  return (request.steps ?? [])
    .map((step) => ({ ...step, items: step.items.filter((box) => isNew(withoutId(box))) }))
    .filter(({ items }) => items.length > 0);
}

/** A run for the boxes that a checklist has gained, which starts from the work on the others. Null if there are none. */
export function withOnlyNewBoxes(task: Submission, earlier: RunRecord[]): Submission | null {
  const steps = earlier.some(({ mode }) => mode === 'checklist') ? newSteps(task, earlier) : [];
  if (steps.length === 0) return null;
  // If all were given up, it asks whether to go on without their work, as any run after them would.
  const last = earlier.findLast((run) => !isGivenUp(run)) ?? earlier.at(-1);
  return {
    ...task,
    request: { ...task.request, steps, task: `${task.request.task}${ONLY_NEW_BOXES}` },
    after: [...new Set([...task.after, ...(last ? [last.id] : [])])],
  };
}
