// What operators ask about lessons: the list, new ones and decisions.

import {
  type Lesson,
  type LessonsRequest,
  type ListedLesson,
  MAX_LESSON_LENGTH,
  type NewLesson,
} from '@countersign/shared';
import { visibleLine } from '@countersign/shared/wording';
import { shownHouseRules } from '../../core/briefs/house-rules.ts';
import { decision, type LessonVerdict, lessonSaying, proposal } from '../../core/commands/lessons.ts';
import { Refusal, refusalOfField } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { allLessons, ownLessons } from '../../core/model/streams.ts';
import { lessonUses } from '../../core/policy/lesson-use.ts';
import { digest } from '../../hash.ts';
import type { StartingPoint } from '../../workspace/history/repositories.ts';
import { readLessonScope } from '../lesson-scope.ts';
import type { Runtime } from '../runtime.ts';

/** What an operator makes a lesson from. Its `head` is a plan's hash if it was about the plan. */
function sourceOf(run: RunRecord, { finding, answer, text }: NewLesson, by: string): { text: string; head: string } {
  if (finding !== undefined && answer) throw refusalOfField('answer', 'Give a finding or your answer, not both.');
  if (finding !== undefined) {
    const found = run.review.findings.find(({ id }) => id === finding);
    if (!found) throw refusalOfField('finding', `The run has no finding "${finding}".`, 'not_found');
    return { text: text ?? found.text, head: found.head };
  }
  if (answer) {
    const own = run.operator.revisions.findLast((revision) => revision.by === by);
    if (!own) throw refusalOfField('answer', `The run has no answer or revision by ${by}.`, 'not_found');
    return { text: text ?? own.message, head: own.head };
  }
  if (text === undefined) throw refusalOfField('text', 'Give a finding, your answer or words of your own.');
  return { text, head: run.head };
}

export class Lessons {
  constructor(private readonly runtime: Runtime) {}

  /** Oldest first within each repository. */
  async list({ repo, status }: LessonsRequest): Promise<ListedLesson[]> {
    const paths = repo === undefined ? [...this.runtime.machine.shared.lesson.keys()] : [repo];
    const lists = await Promise.all(paths.map((path) => this.listAt(path)));
    // A repository that was moved has its lessons under both of its paths.
    const lessons = new Map(lists.flat().map((lesson) => [lesson.id, lesson]));
    return [...lessons.values()].filter((lesson) => status === undefined || lesson.status === status);
  }

  async add(request: NewLesson, by: string): Promise<Lesson> {
    const { store, runs, machine, dispatcher, repositories } = this.runtime;
    const run = runs.get(store.runs.resolve(request.run));
    if (request.accept && request.text === undefined)
      throw refusalOfField('text', 'To accept a lesson at once, give its exact words.');
    const source = sourceOf(run, request, by);
    const text = await this.safeWords(source.text, run);
    const scope = await readLessonScope(machine.shared, repositories, run);
    return store.writes.request(() => {
      const lessons = ownLessons(machine.shared, scope);
      const same = lessonSaying(lessons, text);
      if (same)
        throw refusalOfField('text', `The lesson ${same.id} says that already, and is ${same.status}.`, 'conflict');

      const now = Date.now();
      const commit = run.work.heads.some(({ head }) => head === source.head) ? source.head : run.base;
      const finding = request.finding ?? null;
      const proposed = proposal(run, { text, commit, origin: 'operator', finding, proposedBy: by }, { now, digest });
      const lesson = { ...proposed.event.lesson, status: 'proposed' } as const;
      dispatcher.record(
        proposed,
        ...(request.accept ? decision(lessons, lesson, { status: 'accepted', by }, now) : []),
      );
      return this.find(lesson.id);
    });
  }

  async decide(id: string, verdict: LessonVerdict): Promise<Lesson> {
    const { store, runs, machine, dispatcher, repositories } = this.runtime;
    const run = runs.get(this.find(id).runId);
    const text = verdict.text && (await this.safeWords(verdict.text, run));
    const scope = await readLessonScope(machine.shared, repositories, run);
    return store.writes.request(() => {
      const lesson = this.find(id);
      dispatcher.record(...decision(ownLessons(machine.shared, scope), lesson, { ...verdict, text }, Date.now()));
      return this.find(id);
    });
  }

  private find(id: string): Lesson {
    const lesson = allLessons(this.runtime.machine.shared).find((each) => each.id === id);
    if (!lesson) throw new Refusal('not_found', `There is no lesson "${id}". \`countersign lessons\` lists them.`);
    return lesson;
  }

  private async safeWords(words: string, run: RunRecord): Promise<string> {
    const text = (await this.runtime.secretsOf(run)).scrub(visibleLine(words));
    if (!/\p{L}/u.test(text)) throw refusalOfField('text', 'A lesson needs words.');
    if (text.length > MAX_LESSON_LENGTH)
      throw refusalOfField(
        'text',
        `That is ${text.length} characters, and a lesson holds ${MAX_LESSON_LENGTH}. Give it shorter words.`,
      );
    return text;
  }

  private async listAt(path: string): Promise<ListedLesson[]> {
    const { repositories, machine, evidence } = this.runtime;
    const start = await this.startAt(path);
    const place = { repo: start?.repo ?? path, repoId: start ? await repositories.identify(start.repo) : path };
    const lessons = ownLessons(machine.shared, await readLessonScope(machine.shared, repositories, place));
    const needsRules = start && lessons.some(({ status }) => status === 'accepted');
    const uses = lessonUses(lessons, needsRules ? shownHouseRules(await evidence.houseRules(start, null, [])) : []);
    return lessons.map((lesson) => ({ ...lesson, repo: place.repoId, use: uses.get(lesson.id) ?? null }));
  }

  /** Null for a repository that has lessons and no checkout at that path, such as a bare one. */
  private async startAt(path: string): Promise<StartingPoint | null> {
    try {
      return await this.runtime.repositories.locate(path, undefined);
    } catch (error) {
      if (error instanceof Refusal && this.runtime.machine.shared.lesson.has(path)) return null;
      throw error;
    }
  }
}
