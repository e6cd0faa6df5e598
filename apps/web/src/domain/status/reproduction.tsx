import type { Finding, ReproductionRun, ReproductionState } from '@countersign/shared';
import { REPRODUCTION_LABELS } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { Hash } from '../../ui/text.tsx';

const TONES: Record<ReproductionState, Tone> = {
  pending: 'neutral',
  failing: 'bad',
  mended: 'good',
  not_reproduced: 'neutral',
  unusable: 'neutral',
  set_aside: 'warn',
};

const OUTCOMES: Record<ReproductionRun['outcome'], string> = {
  fails: 'Fails',
  passes: 'Passes',
  inconclusive: 'No result',
};

export function ReproductionBadge({ finding: { reproductionState: state } }: { finding: Finding }): ReactNode {
  return state && <Badge tone={TONES[state]}>{REPRODUCTION_LABELS[state]}</Badge>;
}

/** What a reviewer gave to show the defect, and what it did at each commit. */
export function Reproduction({ finding }: { finding: Finding }): ReactNode {
  const { id, reproduce, reproductionState, reproductionRuns: runs } = finding;
  if (!reproductionState) return null;
  const shown = runs.findLast(({ outcome }) => outcome !== 'passes') ?? runs.at(-1);
  return (
    <Disclosure summary={`The reproduction of ${id}`} className="gap-1! text-soft text-xs">
      <div className="mt-1 space-y-2 text-ink text-xs">
        {reproduce && (
          <Part title="Command">
            <Output label={`Command of ${id}`}>{reproduce.command}</Output>
          </Part>
        )}
        {Object.entries(reproduce?.files ?? {}).map(([path, text]) => (
          <Part key={path} title={<code>{path}</code>}>
            <Output label={`${path} of ${id}`}>{text}</Output>
          </Part>
        ))}
        <ol className="space-y-2">
          {runs.map((run) => (
            <li key={run.stepId}>
              <Part
                title={
                  <>
                    {OUTCOMES[run.outcome]} at <Hash>{run.head}</Hash>
                  </>
                }
              >
                {run === shown && (
                  <Output label={`Output of ${id}`} openAt="failure">
                    {run.output}
                  </Output>
                )}
              </Part>
            </li>
          ))}
        </ol>
      </div>
    </Disclosure>
  );
}

function Part({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="space-y-1">
      <p className="wrap-anywhere text-soft">{title}</p>
      {children}
    </div>
  );
}
