import type { TranscriptEntry } from '@countersign/shared';

/** An entry, or a slice of a long one. */
export interface Piece extends Pick<TranscriptEntry, 'kind' | 'text' | 'at'> {
  key: string;
  /** It carries on the entry of the piece before it. */
  continues: boolean;
}

/** The unit of virtual scrolling: about a screenful, whether of one entry or many. */
export interface Block {
  pieces: Piece[];
  lines: number;
}

const BLOCK_LINES = 40;
const WRAPPED_LINE_CHARS = 160;
const MOST_PIECE_CHARS = BLOCK_LINES * WRAPPED_LINE_CHARS;

/** Cuts text into slices of at most a block each, at line ends where it can. */
function* slicesOf(text: string): Generator<{ text: string; lines: number }> {
  let start = 0;
  do {
    const window = text.slice(start, start + MOST_PIECE_CHARS);
    const lines = window.split('\n', BLOCK_LINES + 1);
    const isCut = lines.length > BLOCK_LINES || start + window.length < text.length;
    if (isCut && lines.length > 1) lines.pop();
    const slice = lines.join('\n');
    yield { text: slice, lines: Math.max(lines.length, Math.ceil(slice.length / WRAPPED_LINE_CHARS)) };
    start += slice.length + (text[start + slice.length] === '\n' ? 1 : 0);
  } while (start < text.length);
}

/** A verdict or report comes as one long line of JSON, which reads better indented. */
function laidOut(text: string): string {
  if (!text.startsWith('{"') || text.length > MOST_PIECE_CHARS) return text;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    // It only looked like JSON.
    return text;
  }
}

/** Adds entries, of which the first has index `offset`. Blocks that are already full keep their identity. */
export function withEntries(blocks: readonly Block[], entries: TranscriptEntry[], offset: number): Block[] {
  const grown = blocks.slice(0, -1);
  let last: Block = { pieces: [...(blocks.at(-1)?.pieces ?? [])], lines: blocks.at(-1)?.lines ?? 0 };
  for (const [index, { kind, text, at }] of entries.entries()) {
    let part = 0;
    for (const slice of slicesOf(kind === 'text' ? laidOut(text) : text.replace(/\n$/, ''))) {
      if (last.lines >= BLOCK_LINES) {
        grown.push(last);
        last = { pieces: [], lines: 0 };
      }
      last.pieces.push({ key: `${offset + index}.${part}`, kind, at, text: slice.text, continues: part++ > 0 });
      last.lines += slice.lines;
    }
  }
  return last.pieces.length > 0 ? [...grown, last] : grown;
}

/** Neighbouring tool calls, or lines of output, belong together. */
export function groupsOf({ pieces }: Block): [Piece, ...Piece[]][] {
  const groups: [Piece, ...Piece[]][] = [];
  for (const piece of pieces) {
    const group = groups.at(-1);
    if (group?.[0].kind === piece.kind && (piece.kind === 'tool' || piece.kind === 'output')) group.push(piece);
    else groups.push([piece]);
  }
  return groups;
}

export interface Match {
  block: number;
  key: string;
}

export function patternOf(text: string): RegExp {
  return new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
}

/** The pieces that hold the text, in any case. */
export function search(blocks: readonly Block[], text: string): Match[] {
  const matches: Match[] = [];
  if (text === '') return matches;
  const pattern = patternOf(text);
  for (const [block, { pieces }] of blocks.entries())
    for (const piece of pieces) if (pattern.test(piece.text)) matches.push({ block, key: piece.key });
  return matches;
}

export function asPlainText(blocks: readonly Block[]): string[] {
  return blocks.flatMap(({ pieces }) =>
    pieces.map(({ kind, at, text, continues }) =>
      continues || kind === 'output' ? `${text}\n` : `${at} [${kind}] ${text}\n`,
    ),
  );
}
