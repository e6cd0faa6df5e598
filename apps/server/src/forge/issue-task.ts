import type { IssueTask } from '@countersign/shared';
import { clip, oneLine, stripEscapes } from '@countersign/shared/wording';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { Outline } from '../task-files/outline.ts';
import { readAcceptance } from '../task-files/sections.ts';

const MAX_TITLE = 300;
const HTML_COMMENT = /<!--.*?(?:-->|$)/gs;

function htmlIn(node: Nodes): Nodes[] {
  if (node.type === 'html') return [node];
  return 'children' in node ? node.children.flatMap(htmlIn) : [];
}

/** Whoever chose the issue never saw its HTML comments, so no agent does. Comments in code are visible, and stay. */
function withoutHiddenText(markdown: string): string {
  return htmlIn(fromMarkdown(markdown)).reduceRight((text, { position }) => {
    const [start, end] = [position?.start.offset ?? 0, position?.end.offset ?? 0];
    return text.slice(0, start) + text.slice(start, end).replace(HTML_COMMENT, '') + text.slice(end);
  }, markdown);
}

/** Anyone may have written an issue, so unlike a task file it has no front matter, and can change no setting. */
export function taskFromIssue(issue: { number: number; title: string; body: string }): IssueTask {
  const title = clip(oneLine(issue.title), MAX_TITLE) || `Issue ${issue.number}`;
  const body = withoutHiddenText(stripEscapes(issue.body.replaceAll('\r\n', '\n'))).trim();
  const acceptance = readAcceptance(new Outline(body));
  return { issue: issue.number, title, task: `# ${title}\n\n${body}`.trim(), acceptance };
}
