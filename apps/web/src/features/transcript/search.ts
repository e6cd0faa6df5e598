import { failureLine } from '@countersign/shared/wording';
import type { EntrySlice, TranscriptBlock } from './blocks.ts';

export interface SearchMatch {
  /** The one in which it begins. */
  block: number;
  entry: number;
  /** Its place in the entry's whole text. */
  start: number;
}

export interface SearchResult {
  count: number;
  /** Found only when asked for, as a long transcript can hold millions. */
  matchAt(index: number): SearchMatch | undefined;
}

/** A stretch of a slice's text. `matchStart` is set where it is a match, or the part of one that the slice holds. */
export interface TextPart {
  text: string;
  matchStart?: number;
}

const patternOf = (text: string): RegExp => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');

/** Finds every occurrence of the text, in any case. Whole entries are searched, so that no cut hides one. */
export function search(blocks: readonly TranscriptBlock[], text: string): SearchResult {
  const pattern = patternOf(text);
  const found: { first: EntrySlice; block: number; upTo: number }[] = [];
  let count = 0;
  for (const [block, { slices }] of text === '' ? [] : blocks.entries())
    for (const first of slices) {
      const matches = first.start === 0 && first.whole.match(pattern);
      if (!matches) continue;
      count += matches.length;
      found.push({ first, block, upTo: count });
    }
  function matchAt(index: number): SearchMatch | undefined {
    const hit = found.find(({ upTo }) => index < upTo);
    const start = hit && [...hit.first.whole.matchAll(pattern)].at(index - hit.upTo)?.index;
    return hit && start !== undefined ? locate(blocks, hit.block, hit.first.entry, start) : undefined;
  }
  return { count, matchAt };
}

export const holdsMatch = ({ whole }: EntrySlice, text: string): boolean => text !== '' && patternOf(text).test(whole);

/** Where the last command of a failed step went wrong, or else its last line. */
export function findFailure(blocks: readonly TranscriptBlock[]): SearchMatch | undefined {
  const all = blocks.flatMap(({ slices }, block) => slices.map((slice) => ({ slice, block })));
  const command = all.findLastIndex(({ slice }) => slice.kind === 'notice' && slice.text.startsWith('$ '));
  const output = all.slice(command + 1).filter(({ slice }) => slice.kind === 'output' && slice.text.trim() !== '');
  const found = output.at(failureLine(output.map(({ slice }) => slice.text)) ?? -1);
  return found && { block: found.block, entry: found.slice.entry, start: found.slice.start };
}

function locate(
  blocks: readonly TranscriptBlock[],
  from: number,
  entry: number,
  start: number,
): SearchMatch | undefined {
  for (let block = from; block < blocks.length; block++) {
    if (blocks[block]?.slices.some((slice) => slice.entry === entry && start < slice.start + slice.text.length))
      return { block, entry, start };
  }
  return undefined;
}

export function partsOf({ text, whole, start }: EntrySlice, searchText: string): TextPart[] {
  const parts: TextPart[] = [];
  let done = 0;
  for (const { 0: match, index } of searchText === '' ? [] : whole.matchAll(patternOf(searchText))) {
    const [from, to] = [index - start, index - start + match.length];
    if (from >= text.length) break;
    if (to <= 0) continue;
    const begin = Math.max(from, 0);
    parts.push({ text: text.slice(done, begin) }, { text: text.slice(begin, to), matchStart: index });
    done = to;
  }
  return [...parts, { text: text.slice(done) }];
}
