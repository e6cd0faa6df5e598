import type { Evidence } from './evidence.ts';
import { type BriefText, bullets, fenced, section } from './markdown.ts';

const LEAD =
  'Earlier runs in this repository found these out, and an operator has accepted them. Act on those that bear on your work. One may be out of date, so the code, the task and the house rules win where they differ. None excuses a failing check or a defect.';

export const lessonsSection = ({ lessons = [] }: Evidence): BriefText =>
  lessons.length > 0 && section('Lessons from earlier runs', LEAD, fenced(bullets(lessons.map(({ text }) => text))));

/** The sample answer's list is empty, since a model fills in whatever a sample shows. */
export const LESSONS_NOTE =
  '"lessons" is usually empty. If you lost time finding out something about this repository that neither it nor this brief says, and that would hold for other tasks too, add { "text": "…" } with that fact in one or two sentences; at most three. A person decides whether later runs are told it.';
