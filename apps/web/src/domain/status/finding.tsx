import type { Finding, FindingNote, Run, Severity } from '@countersign/shared';
import { FINDING_LABELS } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { FINDING_STYLES } from './styles.ts';

const SEVERITIES: Record<Severity, { label: string; tone: Tone }> = {
  critical: { label: 'Critical', tone: 'bad' },
  important: { label: 'Important', tone: 'warn' },
  suggestion: { label: 'Suggestion', tone: 'neutral' },
};

export const NOTE_LABELS: Record<FindingNote['kind'], string> = {
  raised: 'Raised',
  fixed: 'Says fixed',
  disputed: 'Disputed',
  resolved: 'Resolved',
  upheld: 'Upheld',
  accepted: 'Accepted',
};

export function isUnsettled({ status }: Finding): boolean {
  return status === 'open' || status === 'proposed';
}

export function unsettledFindings(run: Run): Finding[] {
  return run.findings.filter(isUnsettled);
}

interface FindingProps {
  finding: Finding;
  /** Makes the finding's file and line a link to the changes of this run. */
  runId?: string;
  withStatus?: boolean;
}

export function FindingText({ finding, runId, withStatus }: FindingProps): ReactNode {
  const { label, tone } = SEVERITIES[finding.severity];
  const location = `${finding.file}${finding.line ? `:${finding.line}` : ''}`;
  return (
    <div className="min-w-0 space-y-1">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-soft text-xs">
        <span className="font-semibold text-ink">{finding.id}</span>
        <Badge tone={tone}>{label}</Badge>
        {withStatus && <Badge {...FINDING_STYLES[finding.status]}>{FINDING_LABELS[finding.status]}</Badge>}
        {finding.criterion && <span>{finding.criterion}</span>}
        {finding.file && runId && (
          <Link
            to="/runs/$id/{-$tab}"
            params={{ id: runId, tab: 'changes' }}
            search={{ file: finding.file }}
            hash="tabs"
            className="link wrap-anywhere font-mono"
          >
            {location}
          </Link>
        )}
        {finding.file && !runId && <code className="wrap-anywhere">{location}</code>}
      </div>
      <TextWithCode>{finding.text}</TextWithCode>
      {finding.remedy && (
        <div className="text-soft">
          <TextWithCode>{`Remedy: ${finding.remedy}`}</TextWithCode>
        </div>
      )}
    </div>
  );
}
