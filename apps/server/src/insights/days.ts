// Days are the server's own, as they are for `dailyUsd`.

const DAY_MS = 86_400_000;

export function localDay(time: string | number): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The `count` days that end with `last`, in order. */
export function daysUntil(last: string, count: number): string[] {
  const first = Date.parse(last) - (count - 1) * DAY_MS;
  return Array.from({ length: count }, (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10));
}
