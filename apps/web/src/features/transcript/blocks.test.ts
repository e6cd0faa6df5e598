import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asPlainText, withEntries } from './blocks.ts';
import { indentIfJson } from './indent-json.ts';
import { partsOf, search } from './search.ts';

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

test('a search counts each occurrence of the text itself, in any case', () => {
  const { count, matchAt } = search(withEntries([], ['a.b( a.b(', 'axb(', 'A.B('].map(output), 0), 'a.b(');
  expect(count).toBe(3);
  expect([0, 1, 2, 3].map(matchAt)).toEqual([
    { block: 0, entry: 0, start: 0 },
    { block: 0, entry: 0, start: 5 },
    { block: 0, entry: 2, start: 0 },
    undefined,
  ]);
});

test('a word across a cut is found once, and marked on both sides', () => {
  const blocks = withEntries([], [output(`${'x'.repeat(6397)}needle${'x'.repeat(7000)}needle`)], 0);
  const { count, matchAt } = search(blocks, 'needle');
  expect([count, matchAt(0).block, matchAt(1).block]).toEqual([2, 0, 2]);
  const parts = slicesOf(blocks).flatMap((slice) => partsOf(slice, 'needle'));
  expect(parts.filter((part) => 'matchStart' in part).map(({ text }) => text)).toEqual(['nee', 'dle', 'needle']);
  expect(parts.map(({ text }) => text).join('')).toBe(slicesOf(blocks)[0].whole);
});

test('JSON is indented without a change to any value', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(indentIfJson(JSON.stringify({ value }))).toBe(JSON.stringify({ value }, null, 2));
    }),
  );
  expect(indentIfJson('{"id":12345678901234567891}')).toBe('{\n  "id": 12345678901234567891\n}');
});

test('the download holds each entry as it was written', () => {
  const [json, long] = ['{"id":12345678901234567891}', `x${'😀'.repeat(10_000)}`];
  const blocks = withEntries([], [{ ...output(json), kind: 'text' }, output(long), output('')], 0);
  expect(asPlainText(blocks).join('')).toBe(`2027-01-01T10:00:00Z [text] ${json}\n${long}\n\n`);
  expect(slicesOf(blocks).every(({ text }) => text.isWellFormed())).toBe(true);
});
