import { type Lesson, LessonStatus, type ListedLesson } from '@countersign/shared';
import {
  clip,
  fullListNote,
  LESSON_STATUS_LABELS,
  LESSON_USE_NOTES,
  lessonSource,
  oneLine,
} from '@countersign/shared/wording';
import { prose } from '../../core/views/escaped-markdown.ts';
import { printQuoted } from '../quoted.ts';
import { styled, type Terminal } from '../terminal.ts';

const LONGEST_TITLE = 56;

/** Its words are never shortened, since they are what an operator accepts. */
export function printLesson(out: Terminal, lesson: Lesson & Partial<ListedLesson>, place = ''): void {
  const source = `${lessonSource(lesson)} in ${place}${clip(oneLine(lesson.runTitle), LONGEST_TITLE)} (${lesson.runId})`;
  out.line('  ', styled('bold', lesson.id), '  ', styled('dim', source));
  printQuoted(out, lesson.text);
  const note = lesson.use && LESSON_USE_NOTES[lesson.use];
  if (note) out.line('  ', styled(lesson.use === 'no_room' ? 'yellow' : 'dim', note));
}

export function printHowToDecide(out: Terminal, id = 'ID'): void {
  const [accept, dismiss] = ['accept', 'dismiss'].map((verb) => `countersign lessons ${verb} ${id}`);
  out.line('  ', styled('cyan', `${accept} [--text "…"]`), styled('dim', '  or  '), styled('cyan', `${dismiss}`));
}

export function printLessons(out: Terminal, lessons: ListedLesson[]): void {
  if (lessons.length === 0) out.line('No lessons. Writers propose them as they work in this repository.');
  const groups = LessonStatus.options
    .map((status) => ({ status, group: lessons.filter((lesson) => lesson.status === status) }))
    .filter(({ group }) => group.length > 0);
  for (const [place, { status, group }] of groups.entries()) {
    if (place > 0) out.line();
    out.line(styled('bold', `${LESSON_STATUS_LABELS[status]} (${group.length})`));
    for (const lesson of group) printLesson(out, lesson);
    if (status === 'proposed') printHowToDecide(out);
  }
  const note = fullListNote(lessons);
  if (note) out.line(styled('yellow', note));
}

/** It starts with an empty line, so that it can be appended to a file. No lesson can be markup, or an `@` import. */
export const lessonsMarkdown = (lessons: Lesson[]): string =>
  `\n## Lessons\n\n${lessons.map(({ text }) => `- ${prose(text)}\n`).join('')}`;
