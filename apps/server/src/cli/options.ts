import { readNumber } from '@countersign/shared/wording';
import { InvalidArgumentError } from 'commander';
import { UsageError } from './context.ts';

export const RUN_ARGUMENT = ['<run>', "a run's id, or a unique prefix of it"] as const;

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function numberIn(text: string, whole: boolean): number {
  const { value, problem } = readNumber(text, { whole });
  if (problem !== undefined) throw new InvalidArgumentError(`It ${problem}`);
  return value;
}

export const parseNumber = (text: string): number => numberIn(text, false);
export const parseWholeNumber = (text: string): number => numberIn(text, true);

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export const parsePort = wholeNumber(0, 65_535);

export const SHORTEST_HASH = 7;

/** A short hash is completed only if it is the current one, so that the server still refuses one that has gone stale. */
export function completeHash(typed: string, current: string | undefined): string {
  if (typed.length < SHORTEST_HASH) throw new UsageError(`Give at least ${SHORTEST_HASH} digits of the hash.`);
  return current?.startsWith(typed) ? current : typed;
}
