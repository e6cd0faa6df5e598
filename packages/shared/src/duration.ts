import { z } from 'zod';

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const DURATION = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/;
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;
const EXPECTED = 'expected a duration such as 90s, 20m or 1h30m';

export function durationToMs(duration: string): number {
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(PART))
    total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return Math.round(total);
}

/** The inverse of `durationToMs`, exact to the millisecond. */
export function msToDuration(ms: number): string {
  let rest = Math.round(ms);
  let text = '';
  for (const unit of ['h', 'm', 's', 'ms'] as const) {
    const count = Math.floor(rest / UNIT_MS[unit]);
    if (count > 0) text += `${count}${unit}`;
    rest -= count * UNIT_MS[unit];
  }
  return text || '0s';
}

export const Duration = z
  .string({ error: EXPECTED })
  .max(100, { error: EXPECTED, abort: true })
  .regex(DURATION, { error: EXPECTED, abort: true })
  .refine((text) => durationToMs(text) > 0, 'must be longer than zero')
  .refine((text) => durationToMs(text) <= 3650 * UNIT_MS.d, 'must be at most ten years');
