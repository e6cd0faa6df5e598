import { INPUT_LIMITS, type IssueTask } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import { reporterFor } from '../task-files/markdown-blocks.ts';
import { Outline } from '../task-files/outline.ts';
import { readAcceptance } from '../task-files/sections.ts';
import { checkBytes } from '../task-files/task-limits.ts';
import { visibleMarkdown, visibleText } from './visible-text.ts';

/** Anyone may have written an issue, so unlike a task file it has no front matter, and can change no setting. */
export function taskFromIssue(issue: { number: number; title: string; body: string }): IssueTask {
  const name = `Issue ${issue.number}`;
  checkBytes(name, issue.body.length, INPUT_LIMITS.taskBytes);
  const title = clip(oneLine(visibleText(issue.title)), INPUT_LIMITS.titleChars) || name;
  const reporter = reporterFor(name);
  const body = visibleMarkdown(issue.body, reporter).trim();
  const acceptance = readAcceptance(new Outline(body, reporter));
  return { issue: issue.number, title, task: `# ${title}\n\n${body}`.trim(), acceptance };
}
