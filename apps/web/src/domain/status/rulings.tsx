import type { Adjudication, Clearance } from '@countersign/shared';
import { actorName, COVER_LABELS, LENS_LABELS, lowerFirst, OUTCOME_LABELS } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Badge } from '../../ui/badge.tsx';
import { Hash, TextWithCode } from '../../ui/text.tsx';
import { CLEARED, outcomeStyle } from './styles.ts';

const BYLINE = 'flex flex-wrap items-center gap-x-2 gap-y-1 text-soft text-xs';

export function Ruling({ ruling: { outcome, agent, head, reasons } }: { ruling: Adjudication }): ReactNode {
  return (
    <div className="space-y-1">
      <div className={BYLINE}>
        {agent && <span className="font-semibold text-ink">{agent}</span>}
        <Badge {...outcomeStyle(outcome)}>{OUTCOME_LABELS[outcome]}</Badge>
        <Hash>{head}</Hash>
      </div>
      <TextWithCode>{reasons}</TextWithCode>
    </div>
  );
}

export function ClearanceText({
  clearance: { by, head, covers, lens, reason, dissent },
}: {
  clearance: Clearance;
}): ReactNode {
  return (
    <div className="space-y-1">
      <div className={BYLINE}>
        <span className="font-semibold text-ink">{actorName(by)}</span>
        <Badge {...CLEARED}>Clearance</Badge>
        <Hash>{head}</Hash>
        covers {lens ? lowerFirst(LENS_LABELS[lens]) : COVER_LABELS[covers]}
      </div>
      <TextWithCode>{reason}</TextWithCode>
      {dissent && (
        <div className="text-soft">
          <TextWithCode>{`Dissent: ${dissent}`}</TextWithCode>
        </div>
      )}
    </div>
  );
}
