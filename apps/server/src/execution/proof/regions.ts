// For files that hold both code and tests: puts the tests of one version into the code of another.
import type { SourceLines } from './source.ts';

/** Lines that hold tests or test settings, or the place where they would be. */
export interface Region {
  /** Is the same for this region in both versions of the file. */
  key: string;
  start: number;
  end: number;
  /** False for a mere place, such as a docstring without examples. */
  holdsTests: boolean;
  /** It means the same at the end of the file. */
  isMovable: boolean;
}

/** Gives regions in order. They do not overlap. */
export type RegionFinder = (source: SourceLines) => Region[];

export interface Mixture {
  text: string;
  /** Some tests are left out, as the code lacks what they are attached to. */
  lacksTests: boolean;
}

/** Asks `regionAt` about each line that is not inside an earlier region. */
export function scanForRegions({ lines }: SourceLines, regionAt: (index: number) => Region | null): Region[] {
  const regions: Region[] = [];
  for (let index = 0; index < lines.length; index++) {
    const region = regionAt(index);
    if (!region || region.start < (regions.at(-1)?.end ?? 0)) continue;
    regions.push(region);
    index = Math.max(index, region.end - 1);
  }
  return regions;
}

/** Regions with the same key are told apart by their order. */
function byKey(regions: Region[]): Map<string, Region> {
  const counts = new Map<string, number>();
  return new Map(
    regions.map((region) => {
      counts.set(region.key, (counts.get(region.key) ?? 0) + 1);
      return [`${counts.get(region.key)} ${region.key}`, region];
    }),
  );
}

const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
const textOf = ({ lines }: SourceLines, { start, end }: Region): string => ended(lines.slice(start, end).join(''));

/** Changes only if the file's tests do. */
export const testsIn = (source: SourceLines, find: RegionFinder): string[] =>
  find(source).flatMap((region) => (region.holdsTests ? textOf(source, region).trim() : []));

export function withTestsOf(code: SourceLines, tests: SourceLines, find: RegionFinder): Mixture {
  const unplaced = byKey(find(tests));
  let [text, next] = ['', 0];
  for (const [key, region] of byKey(find(code))) {
    const other = unplaced.get(key);
    unplaced.delete(key);
    if (!region.holdsTests && !other?.holdsTests) continue;
    text += code.lines.slice(next, region.start).join('') + (other ? textOf(tests, other) : '');
    next = region.end;
  }
  text += code.lines.slice(next).join('');
  const left = [...unplaced.values()].filter(({ holdsTests }) => holdsTests);
  for (const region of left) if (region.isMovable) text = ended(text) + textOf(tests, region);
  return { text, lacksTests: left.some(({ isMovable }) => !isMovable) };
}
