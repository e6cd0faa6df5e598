// The lessons in a writer's answer. Whatever cannot be read as one is left out, and costs the answer nothing.
import { isMapping } from '@countersign/shared';
import { visibleLine } from '@countersign/shared/wording';
import { type FoundObject, scanObjects } from './scan.ts';

export const MAX_LESSONS_PER_ANSWER = 3;

export const holdsLessons = ({ value }: FoundObject): boolean => 'lessons' in value;

/** Their words are not yet scrubbed or cut to length. */
export function readLessons(answer: string): string[] {
  const listed = answer.includes('"lessons"') && scanObjects(answer).findLast(holdsLessons)?.value.lessons;
  return [listed]
    .flat()
    .map((each) => (isMapping(each) ? each.text : each))
    .flatMap((text) => (typeof text === 'string' ? visibleLine(text) : []))
    .filter((text) => /\p{L}/u.test(text))
    .slice(0, MAX_LESSONS_PER_ANSWER);
}
