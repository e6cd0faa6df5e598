import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter, Tail } from './lines.ts';

function split(bytes: Buffer, chunkSize: number, maxBytes: number) {
  const lines = [];
  const splitter = new LineSplitter(maxBytes, (text, cutBytes) => lines.push([text, cutBytes]));
  for (let at = 0; at < bytes.length; at += chunkSize) splitter.push(bytes.subarray(at, at + chunkSize));
  splitter.end();
  return lines;
}

test('lines come out the same wherever the reads end', () => {
  const property = fc.property(
    fc.array(fc.string({ unit: 'grapheme' })),
    fc.integer({ min: 1, max: 9 }),
    (lines, size) => {
      const bytes = Buffer.from(lines.map((line) => `${line}\r\n`).join(''));
      expect(split(bytes, size, 1000)).toEqual(lines.map((line) => [line, 0]));
    },
  );
  fc.assert(property, { seed: 1 });
});

test('an overlong line gives its start and what was cut, and the next is whole', () => {
  for (const size of [1, 3, 100]) {
    expect(split(Buffer.from('0123456789\nabcd'), size, 4)).toEqual([
      ['0123', 6],
      ['abcd', 0],
    ]);
  }
});

test('a tail keeps the end, and says that it is one', () => {
  const tail = new Tail(8);
  for (let n = 100; n <= 200; n++) tail.add(String(n));
  expect(tail.text).toBe('[earlier output was cut]\n199\n200');
});
