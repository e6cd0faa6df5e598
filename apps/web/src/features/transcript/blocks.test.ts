import fc from 'fast-check';
import { expect, test } from 'vitest';
import { search, withEntries } from './blocks.ts';

const output = (text) => ({ kind: 'output' as const, text, at: '2027-01-01T10:00:00Z' });
const slicesOf = (blocks) => blocks.flatMap(({ slices }) => slices);

test('however long an entry is, its blocks are small and hold all of it', () => {
  const line = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.nat(20_000).map((length) => 'x'.repeat(length + 1)),
  );
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 200, size: 'max' }), (lines) => {
      const blocks = withEntries([], [output(lines.join('\n'))], 0);
      expect(
        slicesOf(blocks)
          .map(({ text }) => text.replaceAll('\n', ''))
          .join(''),
      ).toBe(lines.join(''));
      expect(Math.max(...blocks.map((block) => block.lines))).toBeLessThan(80);
    }),
    { numRuns: 20 },
  );
});

test('entries that come one by one give the same blocks as one page', () => {
  const entries = Array.from({ length: 100 }, (_, index) => output(`line ${index}\n\nmore\n`));
  expect(entries.reduce((blocks, entry, index) => withEntries(blocks, [entry], index), [])).toEqual(
    withEntries([], entries, 0),
  );
});

test('a search is for the text itself, in any case', () => {
  const blocks = withEntries([], ['a.b(', 'axb(', 'A.B('].map(output), 0);
  expect(search(blocks, 'a.b(').map(({ key }) => key)).toEqual(['0.0', '2.0']);
});
