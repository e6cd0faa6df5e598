import { Lesson, type LessonDecision, LessonsRequest, LessonText, ListedLesson, NewLesson } from '@countersign/shared';
import { z } from 'zod';
import type { Context } from '../context.ts';
import { once } from '../once.ts';
import { Repeatable, route, router } from '../procedure.ts';

const OfLesson = Repeatable.extend({
  id: z.string().min(1).max(100).describe("The lesson's id."),
  reason: z.string().max(2000).optional().describe('Why, for the record.'),
});

export const lessons = router({
  list: route('GET', '/lessons', {
    role: 'viewer',
    summary: "List a repository's lessons",
    input: LessonsRequest.default({}),
    output: z.object({ lessons: z.array(ListedLesson) }),
  }).query(async ({ ctx, input }) => ({ lessons: await ctx.plane.lessons.list(input) })),

  add: route('POST', '/lessons', {
    role: 'operator',
    summary: 'Make a lesson from a finding, your answer or words of your own',
    input: Repeatable.extend(NewLesson.shape),
    output: Lesson,
  }).mutation((call) => once(call, () => call.ctx.plane.lessons.add(call.input, call.ctx.caller.name))),

  accept: route('POST', '/lessons/{id}/accept', {
    role: 'operator',
    summary: "Have a lesson go into its repository's briefs",
    input: OfLesson.extend({ text: LessonText.optional().describe('Edited words.') }),
    output: Lesson,
  }).mutation((call) => decide(call, 'accepted')),

  dismiss: route('POST', '/lessons/{id}/dismiss', {
    role: 'operator',
    summary: 'Turn a proposed lesson down',
    input: OfLesson,
    output: Lesson,
  }).mutation((call) => decide(call, 'dismissed')),

  retire: route('POST', '/lessons/{id}/retire', {
    role: 'operator',
    summary: 'Take an accepted lesson out of the briefs',
    input: OfLesson,
    output: Lesson,
  }).mutation((call) => decide(call, 'retired')),
});

interface DecisionCall {
  path: string;
  ctx: Context;
  input: z.infer<typeof OfLesson> & { text?: string };
}

function decide(call: DecisionCall, status: LessonDecision): Promise<Lesson> {
  const { plane, caller } = call.ctx;
  const { id, text, reason } = call.input;
  return once(call, () => plane.lessons.decide(id, { status, text, reason, by: caller.name }));
}
