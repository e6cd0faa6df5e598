import type { Run } from '@countersign/shared';
import {
  basisLabel,
  CHECK_LABELS,
  clip,
  FLAG_LABELS,
  formatCost,
  formatSpan,
  plural,
  RAN_UNCONFINED,
  STATE_LABELS,
  WORTH_A_LOOK,
  waivedIds,
} from '@countersign/shared/wording';
import { code, prose, verbatim } from './escaped-markdown.ts';
import { RECORD_SECTIONS } from './record-sections.ts';

const SHORTENED = '\n\n_Shortened. `countersign record` prints the whole record._';

function flags(run: Run): string[] {
  if (run.flags.length === 0) return run.verification?.head === run.head ? ['- **Flags:** None'] : [];
  return [
    `- **${WORTH_A_LOOK}:**`,
    ...run.flags.map((flag) => `  - **${FLAG_LABELS[flag.code]}.** ${prose(flag.text)}`),
  ];
}

function outcome(run: Run, withState: boolean): string {
  const checks = run.verification?.head === run.head ? CHECK_LABELS[run.verification.status] : 'Not run';
  const basis = run.basis ? ` (${basisLabel(run.basis, run).toLowerCase()})` : '';
  const waived = waivedIds(run);
  const time = withState ? ` in ${formatSpan(run.workingMs)}` : '';
  return [
    ...(withState
      ? [`- **State:** ${STATE_LABELS[run.state]}${basis}${run.detail ? `. ${prose(run.detail)}` : ''}`]
      : []),
    `- **Head:** ${code(run.head)} on ${code(run.branch)}`,
    ...(run.landedAs ? [`- **Landed as:** ${code(run.landedAs)}`] : []),
    `- **Base:** ${code(run.base)}${run.baseRef ? ` on ${code(run.baseRef)}` : ''}`,
    `- **Checks at the head:** ${checks}`,
    ...flags(run),
    ...(waived.length > 0 ? [`- **Waived findings:** ${waived.map(code).join(', ')}`] : []),
    ...(run.unconfined ? [`- **Unconfined:** ${RAN_UNCONFINED}`] : []),
    `- **Cost:** ${code(formatCost(run.usage))} for ${plural(run.usage.calls, 'agent call')}${time}`,
    `- **Run:** ${code(run.id)}, submitted by ${code(run.submittedBy)} at ${run.createdAt}`,
  ].join('\n');
}

/** Cuts between lines: a cut within one could leave a code span open, and the text after it would be read as Markdown. */
function linesWithin(text: string, room: number): string {
  if (text.length <= room) return text;
  return text.slice(0, Math.max(0, text.lastIndexOf('\n', room - SHORTENED.length))) + SHORTENED;
}

function taskWithin(task: string, room: number): string {
  let text = verbatim(task);
  if (text.length <= room) return text;
  for (let length = room; length > 1 && text.length + SHORTENED.length > room; length = Math.floor(length * 0.9))
    text = verbatim(clip(task, length));
  return text + SHORTENED;
}

/** The longest that a part may be, when short parts stay whole and long ones share what is left. */
function fairShare(lengths: number[], total: number): number {
  let left = total;
  for (const [index, length] of [...lengths].sort((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return total;
}

/**
 * What was asked, done, checked and decided in a run, fit to attach to a change request. Words of users and agents
 * stay text. Past `maxLength` characters (a few thousand at least) the longest sections are shortened, and say so.
 * Without its state, a record changes only when something is written, checked or decided.
 */
export function recordMarkdown(run: Run, maxLength = Number.POSITIVE_INFINITY, { withState = true } = {}): string {
  const sections = [
    { heading: `# ${prose(run.title)}`, body: outcome(run, withState), isTask: false },
    { heading: '## Task', body: verbatim(run.task), isTask: true },
    ...RECORD_SECTIONS.map(({ title, lines }) => ({
      heading: `## ${title}`,
      body: lines(run).join('\n'),
      isTask: false,
    })),
  ].filter(({ body }) => body !== '');
  const frame = sections.reduce((sum, { heading }) => sum + heading.length + '\n\n\n\n'.length, 0);
  const room = fairShare(
    sections.map(({ body }) => body.length),
    maxLength - frame,
  );
  const parts = sections.flatMap(({ heading, body, isTask }) => [
    heading,
    isTask ? taskWithin(run.task, room) : linesWithin(body, room),
  ]);
  return `${parts.join('\n\n')}\n`;
}
