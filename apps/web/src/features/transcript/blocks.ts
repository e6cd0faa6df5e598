import type { TranscriptEntry } from '@countersign/shared';

/** A whole transcript entry, or one part of a long one. */
export interface EntrySlice extends Pick<TranscriptEntry, 'kind' | 'text' | 'at'> {
  key: string;
  /** True for every slice of an entry but the first. */
  continues: boolean;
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
function* slicesOf(text: string): Generator<{ text: string; lines: number }> {
  let start = 0;
  do {
    const window = text.slice(start, start + MAX_SLICE_CHARS);
    const lines = window.split('\n', BLOCK_LINES + 1);
    const isCut = lines.length > BLOCK_LINES || start + window.length < text.length;
    if (isCut && lines.length > 1) lines.pop();
    const cut = lines.join('\n');
    yield { text: cut, lines: Math.max(lines.length, Math.ceil(cut.length / WRAPPED_LINE_CHARS)) };
    start += cut.length + (text[start + cut.length] === '\n' ? 1 : 0);
  } while (start < text.length);
}

/** A verdict or report comes as one long line of JSON, which reads better indented. */
function indentIfJson(text: string): string {
  if (!text.startsWith('{"') || text.length > MAX_SLICE_CHARS) return text;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    // It only looked like JSON.
    return text;
  }
}

/** Adds entries, of which the first has index `offset`. Blocks that are already full keep their identity. */
export function withEntries(
  blocks: readonly TranscriptBlock[],
  entries: TranscriptEntry[],
  offset: number,
): TranscriptBlock[] {
  const finished = blocks.slice(0, -1);
  let last: TranscriptBlock = { slices: [...(blocks.at(-1)?.slices ?? [])], lines: blocks.at(-1)?.lines ?? 0 };
  for (const [index, { kind, text, at }] of entries.entries()) {
    let part = 0;
    for (const cut of slicesOf(kind === 'text' ? indentIfJson(text) : text.replace(/\n$/, ''))) {
      if (last.lines >= BLOCK_LINES) {
        finished.push(last);
        last = { slices: [], lines: 0 };
      }
      last.slices.push({ key: `${offset + index}.${part}`, kind, at, text: cut.text, continues: part++ > 0 });
      last.lines += cut.lines;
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

export interface SearchMatch {
  block: number;
  key: string;
}

export function patternOf(text: string): RegExp {
  return new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
}

/** The slices that hold the text, in any case. */
export function search(blocks: readonly TranscriptBlock[], text: string): SearchMatch[] {
  const matches: SearchMatch[] = [];
  if (text === '') return matches;
  const pattern = patternOf(text);
  for (const [block, { slices }] of blocks.entries())
    for (const slice of slices) if (pattern.test(slice.text)) matches.push({ block, key: slice.key });
  return matches;
}

export function asPlainText(blocks: readonly TranscriptBlock[]): string[] {
  return blocks.flatMap(({ slices }) =>
    slices.map(({ kind, at, text, continues }) =>
      continues || kind === 'output' ? `${text}\n` : `${at} [${kind}] ${text}\n`,
    ),
  );
}
