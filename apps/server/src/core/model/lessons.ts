// A repository's lessons: what its log of proposals and decisions adds up to.
import type { Lesson, QuotedLesson, StoredEvent } from '@countersign/shared';

/** `replaces` is a proposal that has waited too long, and is forgotten to make room. */
export interface LessonProposed {
  type: 'lesson_proposed';
  lesson: Omit<Lesson, 'status' | 'proposedText' | 'decidedBy' | 'decidedAt'>;
  replaces: string | null;
}

export type LessonDecided = Omit<Extract<StoredEvent, { type: 'lesson_decision' }>, 'runId' | 'seq'>;

export const quoted = ({ id, text, runId }: QuotedLesson): QuotedLesson => ({ id, text, runId });

export function evolveLessons(lessons: Lesson[], event: LessonProposed | LessonDecided): Lesson[] {
  if (event.type === 'lesson_proposed') {
    const { lesson, replaces } = event;
    const undecided = { status: 'proposed', proposedText: lesson.text, decidedBy: null, decidedAt: null } as const;
    return [...lessons.filter(({ id }) => id !== replaces), { ...lesson, ...undecided }];
  }
  const { lesson, status, by, at } = event;
  return lessons.map((each) =>
    each.id === lesson.id ? { ...each, text: lesson.text, status, decidedBy: by, decidedAt: at } : each,
  );
}
