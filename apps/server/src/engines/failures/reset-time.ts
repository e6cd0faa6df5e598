import { oneLine } from '@countersign/shared/wording';
import { type DateObjectUnits, DateTime, Info, SystemZone, type Zone } from 'luxon';
import { statedWindowMs } from './limit-window.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** A limit can outlast its stated reset time. A time that passed less than this long ago means "soon", not tomorrow. */
const LATE_MS = 30 * MINUTE;
const SOON_MS = MINUTE;
const FURTHEST_MS = 400 * DAY;

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const ZONE_ABBREVIATIONS: Record<string, string> = {
  PT: 'America/Los_Angeles',
  MT: 'America/Denver',
  CT: 'America/Chicago',
  ET: 'America/New_York',
  PST: 'UTC-8',
  PDT: 'UTC-7',
  MST: 'UTC-7',
  MDT: 'UTC-6',
  CST: 'UTC-6',
  CDT: 'UTC-5',
  EST: 'UTC-5',
  EDT: 'UTC-4',
  BST: 'UTC+1',
  CET: 'UTC+1',
  CEST: 'UTC+2',
  IST: 'UTC+5:30',
  JST: 'UTC+9',
  KST: 'UTC+9',
  AEST: 'UTC+10',
  AEDT: 'UTC+11',
};

const RESET_WORDS =
  /\b(?:resets?|try again|retry(?:ing)?|regain access|available again|renews?|refresh(?:es)?|until|wait)\b/gi;
const EPOCH = /(?:\||resets?_?at\W{1,4})(\d{13}|\d{10})\b/i;
const SECONDS = /(?:resets?_?(?:in|after)_?seconds|retry-after|retry_?delay)\W{1,5}(\d+(?:\.\d+)?)s?\b/i;
const SPAN_PART =
  /^[\s,~]*(?:and )?(\d+(?:\.\d+)?|an?(?= )) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])/i;
const SPAN_OPENING = /^:? ?(?:(?:in|after|for) )?(?:(?:about|approximately|less than|under) )?/i;
const UNIT_MS: Record<string, number> = { s: 1000, m: MINUTE, h: 60 * MINUTE, d: DAY, w: 7 * DAY };
const ISO_DATE =
  /\b(\d{4})-(\d\d)-(\d\d)(?:(?:T| | at )(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?(Z\b|[+-]\d\d(?::?\d\d)?))?)?/;
const MONTH = `(?<month>${MONTHS.join('|')})[a-z]*\\.?`;
const DAY_OF_MONTH = '(?<day>\\d{1,2})(?:st|nd|rd|th)?';
const YEAR = '(?:,? (?<year>\\d{4}))?';
const DATES = [
  new RegExp(`\\b${MONTH} ${DAY_OF_MONTH}\\b(?!:)${YEAR}`, 'i'),
  new RegExp(`\\b${DAY_OF_MONTH} ${MONTH}${YEAR}`, 'i'),
];
const WEEKDAY = /\b(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?day)?\b/i;
const CLOCK = /\b(\d{1,2})(?::(\d\d))?(?::\d\d)? ?([ap])\.?m\b|\b(\d{1,2}):(\d\d)\b|\b(noon|midnight)\b/i;
const ZONE = /\b(?:[A-Z][A-Za-z]+(?:\/[\w+-]+){1,2}|(?:UTC|GMT)(?:[+-]\d\d?(?::\d\d)?)?|[A-Z]{1,3}T\b)/g;

function zoneIn(text: string): Zone | undefined {
  return [...text.matchAll(ZONE)]
    .map(([name]) => Info.normalizeZone(ZONE_ABBREVIATIONS[name] ?? name.replace(/^GMT/, 'UTC')))
    .find((zone) => zone.isValid);
}

/** `8h44m7s`, `in 5 days 22 hours`, `in ~12 min`. */
function spanAtStart(text: string): number | null {
  let rest = text.replace(SPAN_OPENING, '');
  let total: number | null = null;
  for (let part = SPAN_PART.exec(rest); part; part = SPAN_PART.exec(rest)) {
    const [whole, amount = '', unit = ''] = part;
    const unitMs = /^(ms|milli)/i.test(unit) ? 1 : (UNIT_MS[unit.charAt(0).toLowerCase()] ?? 0);
    total = (total ?? 0) + (/^a/i.test(amount) ? 1 : Number(amount)) * unitMs;
    rest = rest.slice(whole.length);
  }
  return total;
}

function isoTime(text: string, zone: Zone): DateTime | null {
  const found = ISO_DATE.exec(text);
  if (!found) return null;
  const [, year, month, day, hour = '00', minute = '00', second = '00', offset = ''] = found;
  return DateTime.fromISO(`${year}-${month}-${day}T${hour}:${minute}:${second}${offset}`, { zone });
}

function clockTime(text: string): DateObjectUnits | null {
  const found = CLOCK.exec(text);
  if (!found) return null;
  const [, hour12, minute12, half, hour24, minute24, word] = found;
  if (word) return { hour: word.toLowerCase() === 'noon' ? 12 : 0, minute: 0 };
  if (half)
    return { hour: (Number(hour12) % 12) + (half.toLowerCase() === 'p' ? 12 : 0), minute: Number(minute12 ?? 0) };
  return { hour: Number(hour24), minute: Number(minute24) };
}

/** The days that the text may mean, earliest first. */
function possibleDays(text: string, today: DateTime, hasClock: boolean): DateObjectUnits[] {
  const date = DATES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (date) {
    const month = MONTHS.indexOf(date.month?.toLowerCase() ?? '') + 1;
    const years = date.year ? [Number(date.year)] : [today.year - 1, today.year, today.year + 1];
    return years
      .map((year) => ({ year, month, day: Number(date.day) }))
      .filter((day) => date.year || DateTime.fromObject(day, { zone: today.zone }).diff(today).as('days') > -3);
  }
  const weekday = WEEKDAYS.indexOf(WEEKDAY.exec(text)?.[1]?.toLowerCase() ?? '') + 1;
  const tomorrow = /\btomorrow\b/i.test(text);
  if (!hasClock && !weekday && !tomorrow) return [];
  return (tomorrow ? [1] : [-1, 0, 1, 2, 3, 4, 5, 6, 7])
    .map((days) => today.plus({ days }))
    .filter((day) => tomorrow || !weekday || day.weekday === weekday)
    .map(({ year, month, day }) => ({ year, month, day }));
}

/** `10pm (America/New_York)`, `Oct 28, 2am`, `Jul 23rd, 2026 4:15 AM`, `Monday 14:30 UTC`. */
function calendarTime(text: string, now: number, localZone: Zone): number | null {
  const zone = zoneIn(text) ?? localZone;
  const exact = isoTime(text, zone);
  if (exact) return exact.isValid ? exact.toMillis() : null;
  const clock = clockTime(text);
  const times = possibleDays(text, DateTime.fromMillis(now, { zone }), clock !== null)
    .map((day) => DateTime.fromObject({ ...day, ...clock }, { zone }))
    .filter((time) => time.isValid)
    // When the clocks go back, one time of day comes twice.
    .flatMap((time) => time.getPossibleOffsets().map((reading) => reading.toMillis()))
    .sort((a, b) => a - b);
  const next = times.find((time) => time > now - LATE_MS);
  const dated = DATES.some((pattern) => pattern.test(text));
  return (dated ? times[0] : next) ?? null;
}

const namesZone = (text: string): boolean => zoneIn(text) !== undefined || ISO_DATE.exec(text)?.[7] !== undefined;

/**
 * A time with no zone may be by the provider's clock, hours ahead of ours or behind. A limit cannot outlast its window,
 * and a time that is long past by our clock says nothing about when it ends.
 */
function withinWindow(time: number, now: number, windowMs: number | null): number | null {
  if (windowMs === null) return time;
  return time < now - LATE_MS ? null : Math.min(time, now + windowMs);
}

function statedTime(message: string, now: number, localZone: Zone): number | null {
  const epoch = EPOCH.exec(message)?.[1];
  if (epoch) return Number(epoch.padEnd(13, '0'));
  const seconds = SECONDS.exec(message)?.[1];
  if (seconds) return now + Number(seconds) * 1000;
  for (const cue of message.matchAll(RESET_WORDS)) {
    const rest = message.slice(cue.index + cue[0].length).slice(0, 90);
    const span = spanAtStart(rest);
    if (span !== null) return now + span;
    const time = calendarTime(rest, now, localZone);
    if (time !== null) return namesZone(rest) ? time : withinWindow(time, now, statedWindowMs(message));
  }
  return null;
}

/** Turns a time in the past into a minute from now, and one too far ahead to be believed into null. */
export function plausibleResetTime(epochMs: number, now: number): number | null {
  if (!(epochMs < now + FURTHEST_MS)) return null;
  return epochMs > now ? Math.round(epochMs) : now + SOON_MS;
}

/**
 * When a provider's message says to come back, in epoch milliseconds. A time with no zone is in `localZone`, the TZ
 * of the process that printed it, and no further off than the limit's window.
 */
export function readResetTime(message: string, now: number, localZone?: string): number | null {
  const named = Info.normalizeZone(localZone?.replace(/^:/, ''));
  const time = statedTime(oneLine(message), now, named.isValid ? named : SystemZone.instance);
  return time === null ? null : plausibleResetTime(time, now);
}
