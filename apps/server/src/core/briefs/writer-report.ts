// The form of a writer's report.
import { fenced, section } from './markdown.ts';

export const REPORT = section(
  'Your report',
  'End your answer with one JSON object in this form. Leave out what does not apply.',
  fenced(`{
  "status": "done" or "blocked",
  "summary": "what you changed and how you checked it",
  "commitMessage": "the subject, and after a blank line the body",
  "question": "only when blocked: the one thing you need to know",
  "concerns": ["what a reviewer should look at closely"],
  "replies": [{ "id": "a finding's id", "action": "fixed" or "disputed", "note": "how, or why" }]
}`),
);
