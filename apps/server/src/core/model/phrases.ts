export { shortHash } from '@countersign/shared/wording';

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const times = (count: number): string => ['never', 'once', 'twice'][count] ?? `${count} times`;

export const dollars = (usd: number): string => `$${usd.toFixed(2)}`;

export const clipped = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).trimEnd()}…`;

export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
