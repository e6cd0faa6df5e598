import { clip, oneLine } from '@countersign/shared/wording';
import { withoutReferences } from '../patterns/references.ts';

const MAX_SUBJECT = 200;
const MAX_BODY = 8000;
const WIDTH = 72;
/** Git turns each control character into a byte of the history, where a terminal would act on it. */
const CONTROL = /[^\P{Cc}\n\t]/gu;
/** Only Countersign says which run made a commit, and only the setting `commit.signOff` signs one off. */
const RESERVED_TRAILER = /^\s*(Countersign-[\w-]+|Signed-off-by)\s*:/i;
const TRAILER = /^[\w-]+: /;

/** Agents write a paragraph as one line, which linters refuse. Indented text and trailers stay as they are. */
function wrapped(line: string): string[] {
  if (line.length <= WIDTH || /^(\t| {4})/.test(line) || (TRAILER.test(line) && line.length <= 100)) return [line];
  const [lead = ''] = /^\s*([-*] )?/.exec(line) ?? [];
  const lines: string[] = [];
  for (const word of line.slice(lead.length).split(/ +/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`${last === undefined ? lead : ' '.repeat(lead.length)}${word}`);
  }
  return lines;
}

/** A writer's words as a subject and a body that are fit for the history. Null if nothing is left of them. */
export function tidyCommitMessage(text: string): string | null {
  const lines = text.replace(CONTROL, '').split('\n');
  const kept = withoutReferences(
    lines
      .filter((line) => !RESERVED_TRAILER.test(line))
      .join('\n')
      .trim(),
  );
  const [first = '', ...rest] = kept.split('\n');
  const body = clip(rest.join('\n').replace(/^\s*\n/, ''), MAX_BODY)
    .split('\n')
    .flatMap((line) => wrapped(line.trimEnd()))
    .join('\n');
  return [clip(oneLine(first), MAX_SUBJECT), body].filter(Boolean).join('\n\n') || null;
}
