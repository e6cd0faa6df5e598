import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { Tone } from './badge.tsx';

export function toneOfUse(fraction: number): Tone {
  if (fraction >= 1) return 'bad';
  return fraction >= 0.8 ? 'warn' : 'neutral';
}

/** A bar that repeats figures written beside it, so it is hidden from screen readers. */
export function Meter({ fraction, tone, className }: { fraction: number; tone?: Tone; className?: string }): ReactNode {
  return (
    <span
      aria-hidden
      data-tone={tone ?? toneOfUse(fraction)}
      className={clsx('block h-1 shrink-0 overflow-hidden rounded-full bg-line', className)}
    >
      <span className="block h-full rounded-full bg-tone" style={{ width: `${Math.min(1, fraction) * 100}%` }} />
    </span>
  );
}
