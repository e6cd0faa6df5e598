// Finds the tests that live inside source files.
import { type Region, type RegionFinder, scanForRegions } from './regions.ts';
import { endOfBlock, indentationOf, type SourceLines } from './source.ts';

const RUST_TEST = /^\s*(#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest)\b)|(pub )?mod tests? \{)/;
const RUST_ITEM =
  /^\s*(?:pub(?:\(\w+\))? )?(?:(?:async|const|unsafe) )*((?:fn|struct|enum|trait|mod|type|macro_rules!) \w+)/;
const PYTHON_ITEM = /^\s*(?:async )?(?:def|class) \w+/;

/** A block in braces, or a statement, that begins at `start`. */
function blockAt(source: SourceLines, start: number, key: string): Region {
  const end = endOfBlock(source, start, (line) => /[;}][,;)]*$/.test(line));
  return { key, start, end, holdsTests: true, isMovable: indentationOf(source.shape[start] ?? '') === 0 };
}

/** The first line of the unbroken run of lines before `index` that match. */
function startOfRun({ lines }: SourceLines, index: number, pattern: RegExp): number {
  let start = index;
  while (start > 0 && pattern.test(lines[start - 1] ?? '')) start--;
  return start;
}

function documentation({ lines }: SourceLines, key: string, start: number, end: number, example: RegExp): Region {
  return { key, start, end, holdsTests: lines.slice(start, end).some((line) => example.test(line)), isMovable: false };
}

function rustRegionAt(source: SourceLines, index: number): Region | null {
  const { lines, shape } = source;
  const afterComments = startOfRun(source, index, /^\s*#\[/);
  if (RUST_TEST.test(shape[index] ?? '')) {
    const block = blockAt(source, index, '');
    const item = shape.slice(index, block.end).find((line) => /^\s*[^\s#]/.test(line)) ?? '';
    const start = startOfRun(source, afterComments, /^\s*\/\/\//);
    return { ...block, start, key: `test ${RUST_ITEM.exec(item)?.[1] ?? item.trim()}` };
  }
  if (lines[index]?.startsWith('//!')) {
    const length = lines.slice(index).findIndex((line) => !line.startsWith('//!'));
    return documentation(source, 'module', index, length < 0 ? lines.length : index + length, /```/);
  }
  const item = RUST_ITEM.exec(shape[index] ?? '')?.[1];
  if (item) return documentation(source, item, startOfRun(source, afterComments, /^\s*\/\/\//), afterComments, /```/);
  return index === 0 && !/^(\/\/|#!)/.test(lines[0] ?? '') ? documentation(source, 'module', 0, 0, /```/) : null;
}

/** The docstring, with any comments, that comes before the first code from `start` on. */
function docstringAt(source: SourceLines, key: string, start: number): Region {
  let end = start;
  while (source.shape[end] === '') end++;
  return documentation(source, key, start, end, /^\s*>>> /);
}

function pythonRegions(source: SourceLines): Region[] {
  const items = scanForRegions(source, (index) => {
    const item = PYTHON_ITEM.exec(source.shape[index] ?? '')?.[0];
    const body = item ? endOfBlock(source, index, () => true) : index;
    return item && source.shape[body - 1]?.endsWith(':') ? docstringAt(source, item, body) : null;
  });
  return [docstringAt(source, 'module', source.lines[0]?.startsWith('#!') ? 1 : 0), ...items];
}

/** Finds the blocks whose first line matches. That line is their key. Only its `code` has the text of strings. */
export const blocksLike =
  (pattern: RegExp, view: 'shape' | 'code' = 'shape'): RegionFinder =>
  (source) =>
    scanForRegions(source, (index) =>
      pattern.test(source[view][index] ?? '') ? blockAt(source, index, source.code[index] ?? '') : null,
    );

const FINDERS: [RegExp, RegionFinder][] = [
  [/\.rs$/, (source) => scanForRegions(source, (index) => rustRegionAt(source, index))],
  [/\.py$/, pythonRegions],
  [/\.zig$/, blocksLike(/^\s*test\b.*\{/)],
  [/\.[cm]?[jt]sx?$/, blocksLike(/^if \(import\.meta\.vitest\)/)],
];

export const inlineTestFinder = (path: string): RegionFinder | undefined =>
  FINDERS.find(([name]) => name.test(path))?.[1];
