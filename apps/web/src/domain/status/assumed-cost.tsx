import { assumedCostNote, formatUsd } from '@countersign/shared/wording';
import type { ReactNode } from 'react';

/** Stands below a cost, to say why its limit is nearer than the cost shows. */
export function AssumedCost({ usd = 0 }: { usd?: number | undefined }): ReactNode {
  if (usd === 0) return null;
  return (
    <p title={assumedCostNote(usd)} className="mt-1 basis-full text-soft text-xs">
      No price: limits count an estimate of {formatUsd(usd)}
    </p>
  );
}
