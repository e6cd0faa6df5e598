import type { Finding, FindingNote, Run, Severity } from '@countersign/shared';
import { FINDING_LABELS } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { useRun } from '../../live/runs.ts';
import { useHasRole } from '../../live/session.ts';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Markdown } from '../../ui/text.tsx';
import { ACTION_ICONS, beginAction } from '../actions/begin.ts';
import { MakeLesson } from '../lessons/make-lesson.tsx';
import { FindingExcerpt, FindingLink } from './finding-source.tsx';
import { Reproduction, ReproductionBadge } from './reproduction.tsx';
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
  waived: 'Waived',
  reopened: 'Reopened',
  withdrawn: 'Withdrawn',
};

export function isUnsettled({ status }: Finding): boolean {
  return status === 'open' || status === 'proposed';
}

export function unsettledFindings(run: Run): Finding[] {
  return run.findings.filter(isUnsettled);
}

interface FindingProps {
  finding: Finding;
  /** Gives the finding its Waive button, the line that it names, and a link to that in the changes of this run. */
  runId?: string;
  /** It stands at its own line, so it needs no link. */
  inDiff?: boolean;
  withStatus?: boolean;
}

function WaiveButton({ runId, finding }: { runId: string; finding: Finding }): ReactNode {
  const { data: run } = useRun(runId);
  if (!useHasRole('operator') || !run?.actions.includes('waive')) return null;
  return (
    <Button
      small
      icon={ACTION_ICONS.waive}
      aria-label={`Waive ${finding.id}`}
      className="ml-auto"
      onClick={() => beginAction('waive', [run], finding.id)}
    >
      Waive
    </Button>
  );
}

export function FindingText({ finding, runId, inDiff, withStatus }: FindingProps): ReactNode {
  const { label, tone } = SEVERITIES[finding.severity];
  const isWaived = finding.status === 'accepted' && finding.history.at(-1)?.kind === 'waived';
  const location = `${finding.file}${finding.line ? `:${finding.line}` : ''}`;
  return (
    <div className="min-w-0 space-y-1">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-soft text-xs">
        <span className="font-semibold text-ink">{finding.id}</span>
        <Badge tone={tone}>{label}</Badge>
        {withStatus && (
          <Badge {...FINDING_STYLES[finding.status]}>
            {isWaived ? NOTE_LABELS.waived : FINDING_LABELS[finding.status]}
          </Badge>
        )}
        <ReproductionBadge finding={finding} />
        {finding.criterion && <span>{finding.criterion}</span>}
        {runId && !inDiff && <FindingLink runId={runId} finding={finding} />}
        {finding.file && (!runId || inDiff) && <code className="wrap-anywhere">{location}</code>}
        {runId && withStatus && !inDiff && <MakeLesson run={runId} finding={finding.id} words={finding.text} />}
        {runId && isUnsettled(finding) && <WaiveButton runId={runId} finding={finding} />}
      </div>
      <Markdown>{finding.text}</Markdown>
      {runId && !inDiff && <FindingExcerpt runId={runId} finding={finding} />}
      {finding.remedy && (
        <div className="text-soft">
          <Markdown lead="Remedy">{finding.remedy}</Markdown>
        </div>
      )}
      <Reproduction finding={finding} />
    </div>
  );
}
