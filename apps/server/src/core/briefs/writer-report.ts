// The form of a writer's report.

import { concernsAtHand } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { facesTaskTests } from '../policy/plans/test-disputes.ts';
import { sampleAnswer } from './answer-form.ts';
import { handoffsForm } from './handoffs.ts';
import { LESSONS_NOTE } from './lessons.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { repliesForm } from './objections.ts';

export function reportSection(run: RunRecord): BriefText {
  const replies = repliesForm(run);
  const handoffs = handoffsForm(run);
  const concerns = concernsAtHand(run);
  const sample = {
    status: 'done',
    summary: 'What you changed, and how you checked it',
    commitMessage: 'The subject\n\nThe body',
    concerns: concerns.length > 0 ? ['Each earlier concern that still holds, and any new one'] : [],
    ...replies.sample,
    ...handoffs.sample,
    lessons: [],
  };
  return section(
    'Your report',
    concerns.length > 0 &&
      paragraphs(
        'These concerns were raised earlier. Your list replaces them, so repeat each one that still holds.',
        fenced(bullets(concerns)),
      ),
    sampleAnswer(sample, [
      '"concerns" holds a sentence for each doubt that a person should look at before this is merged: something unchecked, left undone or risky. Routine choices belong in the summary, so it is often empty.',
      ...replies.notes,
      ...handoffs.notes,
      LESSONS_NOTE,
      facesTaskTests(run) &&
        'If one of this part\'s tests contradicts the specification or cannot pass, add "wrongTests" with a string that says which and why. The tests then go back to their writer, and your code is kept.',
      'If you cannot go on without an answer, set "status" to "blocked" and add "question" with the one thing that you need to know.',
    ]),
  );
}
