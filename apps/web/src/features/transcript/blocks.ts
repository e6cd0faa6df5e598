import type { TranscriptEntry } from '@countersign/shared';
import { indentIfJson } from './indent-json.ts';

/** A whole transcript entry, or one part of a long one. */
export interface EntrySlice extends Pick<TranscriptEntry, 'kind' | 'text' | 'at'> {
  key: string;
  /** The index of its entry. */
  entry: number;
  /** The entry's text as it was written, and as it is shown. */
  original: string;
  whole: string;
  /** Its place in `whole`. */
  start: number;
}

/** The unit of virtual scrolling: about a screenful, whether of one entry or many. */
export interface TranscriptBlock {
  slices: EntrySlice[];
  lines: number;
}

const BLOCK_LINES = 40;
const WRAPPED_LINE_CHARS = 160;
const MAX_SLICE_CHARS = BLOCK_LINES * WRAPPED_LINE_CHARS;

/** Cuts text into slices of at most a block each, at line ends where it can. */
function* slicesOf(text: string): Generator<{ text: string; start: number; lines: number }> {
  let start = 0;
  do {
    const end = start + MAX_SLICE_CHARS;
    const splitsCharacter = (text.codePointAt(end - 1) ?? 0) > 0xffff;
    const window = text.slice(start, splitsCharacter ? end - 1 : end);
    const lines = window.split('\n', BLOCK_LINES + 1);
    const isCut = lines.length > BLOCK_LINES || start + window.length < text.length;
    if (isCut && lines.length > 1) lines.pop();
    const cut = lines.join('\n');
    yield { text: cut, start, lines: Math.max(lines.length, Math.ceil(cut.length / WRAPPED_LINE_CHARS)) };
    start += cut.length + (text[start + cut.length] === '\n' ? 1 : 0);
  } while (start < text.length);
}

/** A verdict or report comes as one long line of JSON, which reads better indented. */
function shownText({ kind, text }: TranscriptEntry): string {
  if (kind !== 'text') return text.replace(/\n$/, '');
  return text.length > MAX_SLICE_CHARS ? text : indentIfJson(text);
}

/** Adds entries, of which the first has index `offset`. Blocks that are already full keep their identity. */
export function withEntries(
  blocks: readonly TranscriptBlock[],
  entries: TranscriptEntry[],
  offset: number,
): TranscriptBlock[] {
  const finished = blocks.slice(0, -1);
  let last: TranscriptBlock = { slices: [...(blocks.at(-1)?.slices ?? [])], lines: blocks.at(-1)?.lines ?? 0 };
  for (const [index, written] of entries.entries()) {
    const { kind, at, text: original } = written;
    const [entry, whole] = [offset + index, shownText(written)];
    for (const { text, start, lines } of slicesOf(whole)) {
      if (last.lines >= BLOCK_LINES) {
        finished.push(last);
        last = { slices: [], lines: 0 };
      }
      last.slices.push({ key: `${entry}.${start}`, kind, at, text, entry, original, whole, start });
      last.lines += lines;
    }
  }
  return last.slices.length > 0 ? [...finished, last] : finished;
}

/** Groups neighbouring tool calls, and neighbouring output. Any other slice is a group of one. */
export function groupsOf({ slices }: TranscriptBlock): [EntrySlice, ...EntrySlice[]][] {
  const groups: [EntrySlice, ...EntrySlice[]][] = [];
  for (const slice of slices) {
    const group = groups.at(-1);
    if (group?.[0].kind === slice.kind && (slice.kind === 'tool' || slice.kind === 'output')) group.push(slice);
    else groups.push([slice]);
  }
  return groups;
}

/** Each entry as it was written, whatever was done to show it. */
export function asPlainText(blocks: readonly TranscriptBlock[]): string[] {
  return blocks
    .flatMap(({ slices }) => slices.filter(({ start }) => start === 0))
    .map(({ kind, at, original }) => `${kind === 'output' ? '' : `${at} [${kind}] `}${original.replace(/\n?$/, '\n')}`);
}
