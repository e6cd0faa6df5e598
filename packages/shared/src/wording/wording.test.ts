import { describe, expect, test } from 'vitest';
import {
  clip,
  eventSentence,
  formatAgo,
  formatCallTokens,
  formatCost,
  formatSpan,
  formatTokens,
  formatUsd,
  stripEscapes,
} from './index.ts';

describe('stripEscapes', () => {
  test.each([
    ['colour', '\u001b[1;31mred\u001b[0m', 'red'],
    ['a window title', '\u001b]0;owned\u0007text', 'text'],
    ['a hyperlink', '\u001b]8;;http://a.invalid\u001b\\link\u001b]8;;\u001b\\', 'link'],
    ['an unfinished sequence', 'a\u001b]52;c;xyz\nb', 'a\nb'],
    ['an eight-bit sequence', '\u009b2Jclean', 'clean'],
    ['overwriting', 'one\rtwo\b\r\nthree', 'one\ntwo\nthree'],
    ['reordering', 'a\u202eb', 'ab'],
  ])('removes %s', (_, text, expected) => expect(stripEscapes(text)).toBe(expected));

  test('keeps tabs, markup and other scripts', () => {
    expect(stripEscapes('\t<b>é 漢 🙂</b>\n')).toBe('\t<b>é 漢 🙂</b>\n');
  });
});

test('money never passes off an unknown or tiny cost as zero', () => {
  expect([null, 0, 0.001, 1234.5].map(formatUsd)).toEqual(['unknown', '$0.00', '<$0.01', '$1,234.50']);
  expect(formatCost({ usd: 2, partial: true, estimated: true })).toBe('~$2.00+');
  expect(formatCost({ usd: 0.001, partial: false, estimated: true })).toBe('<$0.01');
  expect(formatCost({ usd: null, partial: true, estimated: false })).toBe('unknown');
});

test('spans and counts are short', () => {
  expect([-5, 59_999, 60_000, 3_725_000, 90_000_000].map(formatSpan)).toEqual(['0s', '59s', '1m', '1h 2m', '1d 1h']);
  expect([950, 12_340, 2_000_000].map(formatTokens)).toEqual(['950', '12.3k', '2M']);
  expect(formatAgo('2027-01-01T10:00:00Z', Date.parse('2027-01-01T12:30:00Z'))).toBe('2h ago');
});

test('an event is one safe line without codes', () => {
  const base = { runId: 'r', at: '2027-01-01T10:00:00Z', seq: 1 };
  expect(eventSentence({ ...base, type: 'fallback', role: 'fix', from: 'a', to: 'b', reason: 'unknown_model' })).toBe(
    'b took over from a to fix: unknown model',
  );
  expect(
    eventSentence({ ...base, type: 'verify_step', head: 'abcdef012', command: 'a\n\u001b[2Jb', status: 'failed' }),
  ).toBe('Check failed at abcdef0: a b');
});

test('clip keeps within its length, and cuts no character in half', () => {
  expect([clip('short', 5), clip('two words', 5), clip('ab🙂🙂', 4)]).toEqual(['short', 'two…', 'ab…']);
});

test('tokens that an agent did not report are not shown as zero', () => {
  const call = (inputTokens, costUsd) => ({ inputTokens, cachedTokens: 0, outputTokens: 0, costUsd });
  const lists = [[call(0, null)], [call(0, 1), call(2000, 1)], [call(0, 0)], []];
  expect(lists.map((calls) => formatCallTokens(calls, 'inputTokens'))).toEqual(['unknown', '2k+', '0', '0']);
});
