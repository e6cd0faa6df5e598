// A repository's lessons: what its log of proposals and decisions adds up to.

import type { Lesson, QuotedLesson, StoredEvent } from '@countersign/shared';
import type { FromRepository } from './repository-marks.ts';

export type StoredLesson = Lesson & FromRepository;

/** Which lessons are a repository's, where its `repoId` alone does not say. Both lists hold ids. */
export interface LessonScope {
  repoId: string;
  /** Those of another repository that had its path. */
  foreign: string[];
  /** Its own from a path that it had before. */
  moved: string[];
}

/** `replaces` is the oldest proposal of a full list, which is forgotten to make room. */
export interface LessonProposed {
  type: 'lesson_proposed';
  lesson: Omit<StoredLesson, 'status' | 'proposedText' | 'decidedBy' | 'decidedAt'>;
  replaces: string | null;
}

export type LessonDecided = Omit<Extract<StoredEvent, { type: 'lesson_decision' }>, 'runId' | 'seq'>;

export const quoted = ({ id, text, runId }: QuotedLesson): QuotedLesson => ({ id, text, runId });

export function evolveLessons(lessons: StoredLesson[], event: LessonProposed | LessonDecided): StoredLesson[] {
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
