import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { readResetTime } from './reset-time.ts';

const SEEDED = { seed: 4717, numRuns: 400 };
const MINUTE = 60_000;
// A Monday.
const NOW = '2026-07-20T12:00:00Z';

function read(message, now = NOW, zone = 'UTC') {
  const time = readResetTime(message, Date.parse(now), zone);
  return time && new Date(time).toISOString().replace(/(:00)?\.000Z$/, '');
}

test.each([
  ['resets 10pm (America/New_York)', '2026-07-21T02:00'],
  ['resets 2:30pm (Pacific/Auckland)', '2026-07-21T02:30'],
  ['resets 12am (America/Argentina/Buenos_Aires)', '2026-07-21T03:00'],
  ['resets Oct 28, 2am (America/Denver)', '2026-10-28T08:00'],
  ['resets Oct 28 at 2am (Etc/GMT+5)', '2026-10-28T07:00'],
  ['resets 28 October 14:00 GMT+2', '2026-10-28T12:00'],
  ['resets Aug 1', '2026-08-01T00:00'],
  ['resets Wednesday 9am PT', '2026-07-22T16:00'],
  ['resets Mon 9:00am', '2026-07-27T09:00'],
  ['Your limit will reset tomorrow at noon.', '2026-07-21T12:00'],
  ['usage limit reached|1784556000', '2026-07-20T14:00'],
  ['"resets_at":1784556000,"resets_in_seconds":1', '2026-07-20T14:00'],
  ['"resets_in_seconds": 90', '2026-07-20T12:01:30'],
  ['"retryDelay":"30s"', '2026-07-20T12:00:30'],
  ['Try again at 11:31\u202fPM.', '2026-07-20T23:31'],
  ['or try again at Jul 23rd, 2026 4:15 AM.', '2026-07-23T04:15'],
  ['or try again in 5 days 22 hours 11 minutes.', '2026-07-26T10:11'],
  ['Try again in an hour and 5 minutes', '2026-07-20T13:05'],
  ['Try again in ~118 min.', '2026-07-20T13:58'],
  ['try again in less than a minute', '2026-07-20T12:01'],
  ['Your quota will reset after 8h44m7s.', '2026-07-20T20:44:07'],
  ['You will regain access on 2026-08-01 at 00:00 UTC.', '2026-08-01T00:00'],
  ['blocked until 2026-07-20T18:00:00+02:00', '2026-07-20T16:00'],
  ["You've hit your 5-hour limit", null],
  ['Please try again later.', null],
  ['resets Feb 30, 2am', null],
  ['resets 27:90', null],
  ['try again in 99999 days', null],
])('%s', (message, expected) => expect(read(message)).toBe(expected));

test("a time with no zone is in the process's own", () => {
  expect(read('Try again at 11:31 PM.', NOW, 'Asia/Kolkata')).toBe('2026-07-20T18:01');
});

test('a time that has just passed means soon, also across midnight and New Year', () => {
  expect(read('resets 11:45am')).toBe('2026-07-20T12:01');
  expect(read('resets 11:55pm', '2026-07-21T00:05:00Z')).toBe('2026-07-21T00:06');
  expect(read('resets Dec 31, 11:55pm', '2027-01-01T00:05:00Z')).toBe('2027-01-01T00:06');
  expect(read('resets 10am')).toBe('2026-07-21T10:00');
  expect(read('resets Jan 2, 3am', '2026-12-30T12:00:00Z')).toBe('2027-01-02T03:00');
});

const nows = fc
  .integer({ min: Date.parse('2026-01-01') / MINUTE, max: Date.parse('2030-01-01') / MINUTE })
  .map((minute) => minute * MINUTE);
const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone').filter((zone) => zone.includes('/')));

test.each([
  ["'resets' h:mma (z)", 22 * 60],
  ["'Try again at' h:mm a.", 22 * 60],
  ["'resets at' HH:mm z", 22 * 60],
  ["'resets' ccc h:mma (z)", 6 * 24 * 60],
  ["'resets' LLL d, h:mma (z)", 60 * 24 * 60],
  ["'try again at' LLL d'th', yyyy h:mm a.", 300 * 24 * 60],
  ["'until' yyyy-LL-dd'T'HH:mm:ssZZ", 300 * 24 * 60],
])('any time written as %s is read back, in every zone', (format, furthestMinutes) => {
  fc.assert(
    fc.property(nows, fc.integer({ min: 1, max: furthestMinutes }), zones, (now, minutes, zone) => {
      const reset = DateTime.fromMillis(now + minutes * MINUTE, { zone, locale: 'en-US' });
      fc.pre(reset.getPossibleOffsets().length === 1);
      const localZone = /z|Z/.test(format) ? 'Asia/Tokyo' : zone;
      expect(readResetTime(`Limit reached · ${reset.toFormat(format)}`, now, localZone)).toBe(reset.toMillis());
    }),
    SEEDED,
  );
});

test('any span is read back, long or short', () => {
  fc.assert(
    fc.property(nows, fc.nat(30), fc.nat(23), fc.integer({ min: 1, max: 59 }), (now, days, hours, minutes) => {
      const reset = now + ((days * 24 + hours) * 60 + minutes) * MINUTE;
      expect(readResetTime(`try again in ${days} days ${hours} hours ${minutes} minutes.`, now)).toBe(reset);
      expect(readResetTime(`will reset after ${days * 24 + hours}h${minutes}m0s.`, now)).toBe(reset);
    }),
    SEEDED,
  );
});

test('whatever the words, the answer is a time to come or none', () => {
  const word = fc.oneof(
    fc.constantFrom('resets', 'try again', 'in', 'at', 'pm', 'h', 'Feb', 'Sun', ':', '|', 'UTC+', '(No/Where)'),
    fc.nat().map(String),
    fc.nat(40).map(String),
    fc.string(),
  );
  fc.assert(
    fc.property(nows, fc.array(word, { maxLength: 12 }), fc.constantFrom(' ', ''), (now, words, gap) => {
      const time = readResetTime(`resets ${words.join(gap)}`, now, 'not a zone');
      expect(time === null || (Number.isInteger(time) && time >= now)).toBe(true);
    }),
    SEEDED,
  );
});

test.each([
  ['Usage limit reached for 5 hour. Your limit will reset at 2026-07-20 21:00:00', 'UTC', '2026-07-20T17:00'],
  ['Usage limit reached for 5 hour. Your limit will reset at 2026-07-20 21:00:00', 'US/Pacific', '2026-07-20T17:00'],
  ['Usage limit reached for 5 hour. Your limit will reset at 2026-07-20 21:00:00', 'Asia/Shanghai', '2026-07-20T13:00'],
  ['Usage limit reached for 5 hour. Your limit will reset at 2026-07-20 21:00:00', 'Pacific/Auckland', null],
  ['Five-hour limit reached, resets 3am', 'UTC', '2026-07-20T17:00'],
  ['Usage limit (5h) reached. Try again at 11:31 PM.', 'UTC', '2026-07-20T17:00'],
  ['Hourly quota exceeded until 20:30', 'UTC', '2026-07-20T13:00'],
  ['You have used your 50 requests per day. Resets 2026-07-21 19:00', 'UTC', '2026-07-21T12:00'],
  ['Your 5-hour and weekly limits are spent. Resets Jul 23, 2am', 'UTC', '2026-07-23T02:00'],
  ['5-hour limit reached, resets 9pm (UTC)', 'UTC', '2026-07-20T21:00'],
  ['5-hour limit reached, resets 2026-07-20T21:00:00Z', 'UTC', '2026-07-20T21:00'],
])('only a time with no zone is bounded by its window: "%s" in %s', (message, zone, expected) => {
  expect(read(message, NOW, zone)).toBe(expected);
});
