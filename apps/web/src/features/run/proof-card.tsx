import type { Run } from '@countersign/shared';
import { flagLabels, hasAllFlags, NOTHING_FLAGGED, WORTH_A_LOOK } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { FlagsAndProof } from '../../domain/status/proof.tsx';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Panel } from '../../ui/layout.tsx';

export function showsProofCard(run: Run): boolean {
  const asksAboutWork = run.state === 'needs_operator' && run.head !== run.base && run.flags.length > 0;
  return hasAllFlags(run) || asksAboutWork || (run.proof !== null && run.proof.oldTests !== 'skipped');
}

function titleOf(run: Run): string {
  if (run.flags.length > 0) return WORTH_A_LOOK;
  return hasAllFlags(run) ? NOTHING_FLAGGED : 'Proof';
}

export function ProofCard({ run }: { run: Run }): ReactNode {
  const labels = (
    <div className="flex flex-wrap gap-1.5">
      {flagLabels(run).map((label) => (
        <Badge key={label} tone="warn">
          {label}
        </Badge>
      ))}
    </div>
  );
  return (
    <Panel title={titleOf(run)} aside={labels}>
      <div className="flex flex-col items-stretch gap-2 px-4 py-3">
        <FlagsAndProof key={run.head} run={run} flags="with" detailed />
        {run.proof?.stepId && (
          <p className="text-xs">
            <TabLink runId={run.id} tab="transcript" step={run.proof.stepId}>
              Read every try of the probes
            </TabLink>
          </p>
        )}
      </div>
    </Panel>
  );
}
