import { z } from 'zod';
import { Time } from '../vocabulary.ts';

export const MAX_LESSON_LENGTH = 400;
/** Of writers' proposals in one repository. It is more than a night of thirty runs can make. */
export const MAX_WAITING_LESSONS = 200;

export const LessonStatus = z.enum(['proposed', 'accepted', 'dismissed', 'retired']);
export type LessonStatus = z.infer<typeof LessonStatus>;

export const LessonDecision = LessonStatus.exclude(['proposed']);
export type LessonDecision = z.infer<typeof LessonDecision>;

/** A lesson's words at one moment, as a run was given them or an operator decided on them. */
export const QuotedLesson = z.object({
  id: z.string(),
  text: z.string().describe('One line of plain text, with no hidden characters.'),
  runId: z.string().describe('The run that it comes from.'),
});
export type QuotedLesson = z.infer<typeof QuotedLesson>;

/** Something that one run found out about a repository, for later runs. */
export const Lesson = QuotedLesson.extend({
  status: LessonStatus,
  repo: z.string().describe("The repository's main checkout. Its linked worktrees share its lessons."),
  runTitle: z.string(),
  commit: z.string(),
  origin: z.enum(['writer', 'operator']),
  finding: z.string().nullable().describe('The finding that an operator made it from.'),
  proposedText: z.string().describe('Its words before any edit.'),
  proposedBy: z.string().describe("The agent's or the operator's name."),
  proposedAt: Time,
  decidedBy: z.string().nullable(),
  decidedAt: Time.nullable(),
});
export type Lesson = z.infer<typeof Lesson>;

export const LessonUse = z.enum(['given', 'in_house_rules', 'no_room']);
export type LessonUse = z.infer<typeof LessonUse>;

export const ListedLesson = Lesson.extend({
  use: LessonUse.nullable().describe('If it is accepted: whether a run that started now would be given it.'),
});
export type ListedLesson = z.infer<typeof ListedLesson>;

export const LessonsRequest = z.strictObject({
  repo: z.string().min(1).max(4096).optional().describe('A path in a repository. Unless given, every repository.'),
  status: LessonStatus.optional(),
});
export type LessonsRequest = z.infer<typeof LessonsRequest>;

export const LessonText = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(MAX_LESSON_LENGTH, `must be at most ${MAX_LESSON_LENGTH} characters`);

export const NewLesson = z.strictObject({
  run: z.string().min(1).describe("A run's id, or a unique prefix of it."),
  finding: z.string().min(1).max(100).optional().describe('Make it from this finding, such as F-2.'),
  answer: z.boolean().optional().describe('Make it from your latest answer or revision in that run.'),
  text: LessonText.optional().describe("Its words, in place of the finding's or the answer's."),
  accept: z.boolean().optional().describe('Accept it at once. This needs `text`.'),
});
export type NewLesson = z.infer<typeof NewLesson>;
