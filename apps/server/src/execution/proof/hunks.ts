// Which edits of a file are hunks of code.
import type { LineEdit } from '../../workspace/commit-files.ts';
import { isCosmetic } from './cosmetic.ts';
import { inlineTestFinder } from './inline-tests.ts';
import { scanForRegions } from './regions.ts';
import { endOfStatement, type SourceLines } from './source.ts';

/** Edits with no more lines than this between them are one hunk, as in a diff with three lines of context. */
const MAX_GAP = 6;
const TYPE_DECLARATION = /^(export )?(declare )?(interface \w|type \w+(<.*)? =|type [{*])|^import type /;
const IMPORT =
  /^(import [^"]|from \S+ import |(pub )?use \w|using [\w.]+;|#include\b|(const|var|let) [^=]+= require\("\);?$)/;

/** The indexes of the lines of the statements that begin with a match. */
function statementsLike(source: SourceLines, pattern: RegExp): number[] {
  const regions = scanForRegions(source, (start) =>
    pattern.test(source.shape[start] ?? '')
      ? { key: '', start, end: endOfStatement(source, start), holdsTests: false, isMovable: false }
      : null,
  );
  return regions.flatMap(indexesOf);
}

const indexesOf = ({ start, end }: { start: number; end: number }): number[] =>
  Array.from({ length: end - start }, (_, offset) => start + offset);

function blanked(lines: string[], indexes: number[]): string[] {
  const blank = new Set(indexes);
  return lines.map((line, index) => (blank.has(index) ? '' : line));
}

/** For each line, what a test could notice: neither comments, nor tests, nor types that are gone when it runs. */
function runningCode(source: SourceLines): string[] {
  const tests = inlineTestFinder(source.path)?.(source).filter(({ holdsTests }) => holdsTests) ?? [];
  const types = /\.[cm]?tsx?$/.test(source.path) ? statementsLike(source, TYPE_DECLARATION) : [];
  return blanked(source.code, [...tests.flatMap(indexesOf), ...types]);
}

const between = (lines: string[], start: number, end: number): string =>
  lines.slice(start, end).filter(Boolean).join('\n');

export const hasCode = (source: SourceLines): boolean => runningCode(source).some(Boolean);

const isChangeOf =
  (before: string[], after: string[]) =>
  ({ oldStart, oldEnd, start, end }: LineEdit): boolean =>
    between(before, oldStart, oldEnd) !== between(after, start, end);

/** Joins each two neighbours for which `belongTogether` holds of the lines between them. */
function joined(edits: LineEdit[], belongTogether: (gap: LineEdit) => boolean): LineEdit[] {
  const groups: LineEdit[] = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && belongTogether({ oldStart: last.oldEnd, oldEnd: edit.oldStart, start: last.end, end: edit.start }))
      Object.assign(last, { oldEnd: edit.oldEnd, end: edit.end });
    else groups.push({ ...edit });
  }
  return groups;
}

export function hunksOfCode(before: SourceLines, after: SourceLines, edits: LineEdit[]): LineEdit[] {
  const [old, now] = [runningCode(before), runningCode(after)];
  const changesCode = isChangeOf(old, now);
  const endOfFile = { oldStart: old.length, oldEnd: old.length, start: now.length, end: now.length };
  // Lines that no edit touches change too, if a comment is opened before them.
  const ofCode = joined([...edits, endOfFile], changesCode).filter(changesCode);
  // An import serves the hunks that use it, and no test can notice that one is no longer needed.
  const beyondImports = ofCode.filter(
    isChangeOf(blanked(old, statementsLike(before, IMPORT)), blanked(now, statementsLike(after, IMPORT))),
  );
  const hunks = joined(beyondImports.length > 0 ? beyondImports : ofCode, ({ start, end }) => end - start <= MAX_GAP);
  // Nor can one notice tidying that comes with a fix.
  const ofSubstance = hunks.filter((hunk) => !isCosmetic(before, after, hunk));
  return ofSubstance.length > 0 ? ofSubstance : hunks;
}

export const undone = (before: SourceLines, after: SourceLines, { oldStart, oldEnd, start, end }: LineEdit): string =>
  [...after.lines.slice(0, start), ...before.lines.slice(oldStart, oldEnd), ...after.lines.slice(end)].join('');
