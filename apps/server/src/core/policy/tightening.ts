// Rules for a caller that must not weaken review: it may change only what makes a run stricter or cheaper.
import { durationToMs, type RunSettings } from '@countersign/shared';

/** Says why a changed value is refused, or null. `settings` are those that were asked for. */
export type Tightening<Value> = (asked: Value, standing: Value, settings: RunSettings) => string | null;

export const anyValue = (): null => null;

export const unchangeable = (why: string) => (): string => why;

export const stricter =
  <Value>(...weakestFirst: Value[]): Tightening<Value> =>
  (asked, standing) =>
    weakestFirst.indexOf(asked) > weakestFirst.indexOf(standing) ? null : `it is weaker than ${standing}`;

function size(limit: number | string | null): number {
  return typeof limit === 'string' ? durationToMs(limit) : (limit ?? Number.POSITIVE_INFINITY);
}

export const lower: Tightening<number | string | null> = (asked, standing) =>
  size(asked) <= size(standing) ? null : `it is above the limit of ${standing}`;

export const isSubset = (part: string[], whole: string[]): boolean => part.every((item) => whole.includes(item));

export const moreReview: Tightening<RunSettings['review']['policy']> = (asked, standing, { deliver }) => {
  if (standing !== 'off') return asked === 'full' ? null : `it drops a lens of ${standing}`;
  return deliver === 'merge' ? 'a reviewed run would be merged without an operator' : null;
};
