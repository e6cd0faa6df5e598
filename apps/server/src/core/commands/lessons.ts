// Proposals of lessons, and operators' decisions on them.
import {
  type Lesson,
  type LessonDecision,
  MAX_LESSON_LENGTH,
  MAX_WAITING_LESSONS,
  type QuotedLesson,
} from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { type LessonProposed, type LessonScope, quoted } from '../model/lessons.ts';
import { Refusal, refusalOfField } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { ownLessons, type SharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';
import { comparableForm } from '../policy/lesson-use.ts';

const MAX_PER_RUN = 5;
const MAX_ACCEPTED = 100;
const ID_LENGTH = 8;

type Source = Pick<Lesson, 'text' | 'commit' | 'origin' | 'finding' | 'proposedBy'>;

/** A lesson is known by the words that it was proposed in as well, so an edit does not bring those back. */
export function lessonSaying(lessons: Lesson[], text: string): Lesson | undefined {
  const form = comparableForm(text);
  return lessons.find((lesson) => [lesson.text, lesson.proposedText].some((each) => comparableForm(each) === form));
}

export function proposal(
  { id: runId, title: runTitle, repoId: repo, marks, merge }: RunRecord,
  source: Source,
  { now, digest }: Pick<World, 'now' | 'digest'>,
  replaces: string | null = null,
): { stream: 'lesson'; key: string; event: LessonProposed } {
  const id = digest(JSON.stringify([runId, source.text, now])).slice(0, ID_LENGTH);
  const lesson = { id, repo, runId, runTitle, marks, base: merge.forkPoint, proposedAt: isoTime(now), ...source };
  return { stream: 'lesson', key: repo, event: { type: 'lesson_proposed', lesson, replaces } };
}

/** What the server has read from a writer's answer. */
export interface WritersLessons {
  /** Scrubbed. */
  texts: string[];
  scope: LessonScope;
}

/** The step has just ended. */
export function proposeWritersLessons(c: Recorder, stepId: string, { texts, scope }: WritersLessons): void {
  const step = c.run.steps.findLast(({ id }) => id === stepId);
  if (!step || !isWriterStep(step)) return;
  for (const text of texts.map((each) => clip(each, MAX_LESSON_LENGTH))) {
    const lessons = ownLessons(c.world.shared, scope);
    const ofWriters = lessons.filter(({ origin }) => origin === 'writer');
    if (ofWriters.filter(({ runId }) => runId === c.run.id).length >= MAX_PER_RUN) return;
    if (lessonSaying(lessons, text)) continue;
    const waiting = ofWriters.filter(({ status, repo }) => status === 'proposed' && repo === c.run.repoId);
    const oldest = waiting.length >= MAX_WAITING_LESSONS ? waiting[0] : undefined;
    const source = { text, commit: c.run.head, origin: 'writer', finding: null, proposedBy: step.order.agent } as const;
    c.emitShared(proposal(c.run, source, c.world, oldest?.id));
  }
}

export interface LessonVerdict {
  status: LessonDecision;
  /** Edited words, made visible and scrubbed. */
  text?: string | undefined;
  reason?: string | undefined;
  by: string;
}

function requireRoomFor({ id, text }: QuotedLesson, lessons: Lesson[]): void {
  const others = lessons.filter((each) => each.status === 'accepted' && each.id !== id);
  const same = others.find((each) => comparableForm(each.text) === comparableForm(text));
  if (same) throw refusalOfField('text', `The accepted lesson ${same.id} says that already.`, 'conflict');
  if (others.length >= MAX_ACCEPTED)
    throw new Refusal('conflict', `The repository has ${MAX_ACCEPTED} accepted lessons. Retire some first.`);
}

/** Nothing if the lesson already stands so. Any lesson can be accepted, which also edits or restores one. */
export function decision(
  lessons: Lesson[],
  lesson: QuotedLesson & Pick<Lesson, 'repo' | 'status'>,
  { status, text = lesson.text, reason, by }: LessonVerdict,
  now: number,
): SharedEvent[] {
  if (status === lesson.status && text === lesson.text) return [];
  if (status === 'dismissed' && lesson.status !== 'proposed')
    throw new Refusal('conflict', `The lesson is ${lesson.status}. Only a proposal can be dismissed.`);
  if (status === 'retired' && lesson.status !== 'accepted')
    throw new Refusal('conflict', `The lesson is ${lesson.status}. Only an accepted one can be retired.`);
  const decided = { ...quoted(lesson), text };
  if (status === 'accepted') requireRoomFor(decided, lessons);
  const { repo } = lesson;
  const event = { repo, lesson: decided, status, by, reason: reason ?? null, at: isoTime(now) };
  return [{ stream: 'lesson', key: repo, event: { type: 'lesson_decision', ...event } }];
}

/** Adds to the run's record those that no earlier brief of it held in these words. */
export function recordGivenLessons(c: Recorder, given: QuotedLesson[]): void {
  const lessons = given.filter(({ id, text }) => !c.run.lessons.some((each) => each.id === id && each.text === text));
  if (lessons.length > 0) c.emit({ type: 'lessons_given', lessons });
}
