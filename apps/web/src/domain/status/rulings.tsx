import type { Run } from '@countersign/shared';
import {
  actorName,
  COVER_LABELS,
  isAdjudicator,
  LENS_LABELS,
  lowerFirst,
  OUTCOME_LABELS,
} from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Badge, type StatusStyle } from '../../ui/badge.tsx';
import { Hash, Markdown } from '../../ui/text.tsx';
import { CLEARED, FINDING_STYLES, outcomeStyle, SKIPPED } from './styles.ts';

interface DecisionProps {
  who: string | null;
  label: string;
  style: StatusStyle;
  of: { head: string; voided: boolean };
  /** What it is about. */
  subject: string;
  reason: string;
  children?: ReactNode;
}

function Decision({ who, label, style, of: { head, voided }, subject, reason, children }: DecisionProps): ReactNode {
  return (
    <div className="space-y-1">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-soft text-xs">
        {who && <span className="font-semibold text-ink">{actorName(who)}</span>}
        <Badge {...(voided ? SKIPPED : style)}>{voided ? `${label}, no longer counts` : label}</Badge>
        <Hash>{head}</Hash>
        {subject}
      </div>
      <Markdown>{reason}</Markdown>
      {children}
    </div>
  );
}

export function Ruling({ ruling }: { ruling: Run['adjudications'][number] }): ReactNode {
  const { outcome, agent, lens, reasons, dismissed = [] } = ruling;
  return (
    <Decision
      who={agent}
      label={OUTCOME_LABELS[outcome]}
      style={outcomeStyle(outcome)}
      of={ruling}
      subject={`on the ${lowerFirst(LENS_LABELS[lens])}`}
      reason={reasons}
    >
      {dismissed.length > 0 && <p className="text-soft">It holds {dismissed.join(', ')} to be mistaken.</p>}
    </Decision>
  );
}

export function ClearanceText({ clearance }: { clearance: Run['clearances'][number] }): ReactNode {
  const { by, covers, lens, reason, dissent } = clearance;
  return (
    <Decision
      who={by}
      label={isAdjudicator(by) ? "Adjudicator's clearance" : 'Clearance'}
      style={isAdjudicator(by) ? outcomeStyle('cleared') : CLEARED}
      of={clearance}
      subject={`covers ${lens ? lowerFirst(LENS_LABELS[lens]) : COVER_LABELS[covers]}`}
      reason={reason}
    >
      {dissent && (
        <div className="text-soft">
          <Markdown lead="Dissent">{dissent}</Markdown>
        </div>
      )}
    </Decision>
  );
}

export function WaiverText({ waiver }: { waiver: Run['waivers'][number] }): ReactNode {
  return (
    <Decision
      who={waiver.by}
      label={isAdjudicator(waiver.by) ? 'Dismissal' : 'Waiver'}
      style={FINDING_STYLES.accepted}
      of={waiver}
      subject={`of ${waiver.findings.join(', ')}`}
      reason={waiver.reason}
    />
  );
}
