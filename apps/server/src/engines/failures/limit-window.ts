const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** By the first letters of a unit, or of its adjective. */
const UNITS: [string, number][] = [
  ['mi', MINUTE],
  ['h', HOUR],
  ['d', DAY],
  ['w', 7 * DAY],
  ['mo', 31 * DAY],
];
const NUMBERS = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten', 'eleven', 'twelve'];

const COUNT = `(?<count>\\d{1,3}|${NUMBERS.join('|')})[ _-]?`;
const UNIT = '(?<unit>min(?:ute)?s?|h(?:ou)?rs?|h|days?|d|weeks?|months?)';
const LIMIT = '(?:limit|quota|cap|allowance|window|period|usage)s?';

const WINDOWS = [
  // "5-hour limit", "five_hour usage window"
  `\\b${COUNT}${UNIT}(?:[ _][a-z]+){0,2}[ _]${LIMIT}\\b`,
  // "limit reached for 5 hour", "limit (5h)"
  `\\b${LIMIT}(?: [a-z]+){0,3}(?: (?:for|of|over|within)(?: the| this| your)?(?: last| past| current| rolling)? | ?\\()${COUNT}${UNIT}\\b`,
  // "50 requests per day", "every 3 hours"
  `\\b(?:per|every|each)[ _-](?:${COUNT})?${UNIT}\\b`,
  '\\b(?<unit>hourly|daily|weekly|monthly)\\b',
].map((source) => new RegExp(source, 'g'));

function lengthOf({ count = '1', unit = '' }: Record<string, string | undefined>): number {
  const unitMs = UNITS.find(([start]) => unit.startsWith(start))?.[1] ?? 0;
  return (NUMBERS.indexOf(count) + 1 || Number(count)) * unitMs;
}

/** The length of the period that a message says its limit counts over. Of several, the longest. */
export function statedWindowMs(message: string): number | null {
  const text = message.toLowerCase();
  const lengths = WINDOWS.flatMap((pattern) => [...text.matchAll(pattern)].map(({ groups = {} }) => lengthOf(groups)));
  return Math.max(0, ...lengths) || null;
}
