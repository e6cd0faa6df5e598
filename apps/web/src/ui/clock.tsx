import { formatAgo, formatSpan } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { createStore, useStore } from 'zustand';

const clock = createStore(() => Date.now());
setInterval(() => clock.setState(Date.now()), 1000);

/** The time, ticking each second. While not `ticking` it causes no renders. */
export function useNow(ticking = true): number {
  useStore(clock, (now) => ticking && now);
  return Date.now();
}

export function Ago({ at, className }: { at: string; className?: string }): ReactNode {
  const text = useStore(clock, (now) => formatAgo(at, now));
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()} className={className}>
      {text}
    </time>
  );
}

export function Countdown({ until }: { until: string }): ReactNode {
  const text = useStore(clock, (now) => formatSpan(Date.parse(until) - now));
  return (
    <time dateTime={until} title={new Date(until).toLocaleString()} className="tabular-nums">
      {text}
    </time>
  );
}

const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export function timeOfDay(at: string | number): string {
  return TIME_OF_DAY.format(new Date(at));
}
