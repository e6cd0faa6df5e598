import type { Batch, Digest } from '@countersign/shared';
import { countsOf, formatCost } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { AssumedCost } from '../../domain/status/assumed-cost.tsx';
import { formatLimitUsd } from '../../domain/status/budget-use.ts';
import type { PartName } from './parts.tsx';

const FIGURES: [Exclude<PartName, 'takenBack'>, label: string, className?: string][] = [
  ['needsYou', 'Need you', 'text-warn'],
  ['unflagged', 'Nothing flagged', 'text-good'],
  ['flagged', 'Worth a look', 'text-warn'],
  ['landed', 'Landed'],
  ['atWork', 'Still at work'],
];

const CELL = 'min-w-0 bg-card px-3 py-2.5 sm:px-4';
const LABEL = 'block truncate text-soft text-xs';
const FIGURE = 'font-semibold text-xl tabular-nums tracking-tight';

function goTo(name: PartName): void {
  const part = document.getElementById(name);
  part?.scrollIntoView();
  part?.querySelector<HTMLElement>('a, button')?.focus({ preventScroll: true });
}

/** The night in six figures. Each count leads to its part, which on a phone may be several screens down. */
export function Figures({
  digest,
  onLimit,
}: {
  digest: Digest;
  onLimit?: ((batch: Batch) => void) | undefined;
}): ReactNode {
  const { batch, cost } = digest;
  const counts = countsOf(digest);
  const limit = batch?.limitUsd ? `of ${formatLimitUsd(batch.limitUsd)}` : null;
  return (
    <div className="card grid grid-cols-3 gap-px overflow-clip bg-line! md:grid-cols-[repeat(5,1fr)_auto]">
      {FIGURES.map(([part, label, className]) => (
        <button
          key={part}
          type="button"
          disabled={counts[part] === 0}
          onClick={() => goTo(part)}
          className={clsx(CELL, 'flex flex-col text-left -outline-offset-2 enabled:hover:bg-page')}
        >
          <span className={LABEL}>{label}</span>
          <span className={clsx(FIGURE, counts[part] > 0 ? className : 'text-soft')}>{counts[part]}</span>
        </button>
      ))}
      <div className={clsx(CELL, 'md:min-w-40 md:max-w-56')}>
        <span className={LABEL}>Cost</span>
        <span className={FIGURE}>{formatCost(cost)}</span>{' '}
        {batch && onLimit ? (
          <button
            type="button"
            title="Change the limit"
            className="link whitespace-nowrap"
            onClick={() => onLimit(batch)}
          >
            {limit ?? 'Set a limit'}
          </button>
        ) : (
          <span className="whitespace-nowrap text-soft">{limit}</span>
        )}
        <AssumedCost usd={cost.assumedUsd} />
      </div>
    </div>
  );
}
