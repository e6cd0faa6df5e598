import { type Lesson, type LessonStatus, type LessonUse, MAX_WAITING_LESSONS } from '../views/lessons.ts';
import { shortHash } from './format.ts';
import { oneLine } from './terminal.ts';

/** Characters that draw nothing, and piles of accents, in which a model can still read a text. */
const HIDDEN = /[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Co}\p{Cs}\p{Cn}\u2800\ufffc]/gu;
const PILED_MARKS = /(\p{M}{3})\p{M}+/gu;

/** One line in which a person sees all that an agent would read. */
export const visibleLine = (text: string): string =>
  oneLine(oneLine(text).replace(HIDDEN, '').replace(PILED_MARKS, '$1'));

export const LESSON_STATUS_LABELS: Record<LessonStatus, string> = {
  proposed: 'Proposed',
  accepted: 'Accepted',
  dismissed: 'Dismissed',
  retired: 'Retired',
};

/** Why an accepted lesson is in no brief. */
export const LESSON_USE_NOTES: Record<LessonUse, string | null> = {
  given: null,
  in_house_rules: "Stands in the repository's own rules, so it is not given twice.",
  no_room: 'Left out of briefs, which newer lessons fill. Retire some, or move them to AGENTS.md.',
};

/** Null unless one repository's list of proposals is full. */
export function fullListNote(lessons: Lesson[]): string | null {
  const waiting = lessons.filter(({ status, origin }) => status === 'proposed' && origin === 'writer');
  const isFull = (repo: string): boolean => waiting.filter((each) => each.repo === repo).length >= MAX_WAITING_LESSONS;
  return [...new Set(waiting.map(({ repo }) => repo))].some(isFull)
    ? `A repository keeps ${MAX_WAITING_LESSONS} proposals. Until you decide on some, each new one replaces the oldest.`
    : null;
}

export const PROPOSED_LESSONS = 'Proposed lessons';

/** Of the proposals in a digest, which must stay short. */
export const MOST_LESSONS_IN_DIGEST = 5;

/** Such as `by sonnet at 1a2b3c4`. The run's title follows it. */
export const lessonSource = ({ proposedBy, finding, commit }: Lesson): string =>
  `by ${proposedBy}${finding ? ` from ${finding}` : ''} at ${shortHash(commit)}`;
