import type { RunSummary, Stage } from '@countersign/shared';
import { basisLabel, LENS_LABELS, STAGE_LABELS } from '@countersign/shared/wording';
import clsx from 'clsx';
import { Circle } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { CLEARED, GOOD, outcomeStyle, SKIPPED, STATE_STYLES } from './styles.ts';

const PHASES = ['Prepare', 'Plan', 'Write', 'Checks', 'Review', 'Ready'] as const;
type Phase = (typeof PHASES)[number];

const PHASE_OF: Record<Stage, Phase> = {
  prepare: 'Prepare',
  spec: 'Plan',
  plan: 'Plan',
  write_tests: 'Write',
  implement: 'Write',
  verify: 'Checks',
  fix: 'Checks',
  review: 'Review',
  rework: 'Review',
  adjudicate: 'Review',
  approval: 'Review',
  deliver: 'Ready',
  done: 'Ready',
};

export function currentPhase(run: RunSummary): Phase {
  if (run.state === 'ready' || run.state === 'merged') return 'Ready';
  const phase = PHASE_OF[run.stage];
  if (!run.planning || phase === 'Prepare') return phase;
  return run.mode === 'planned' ? 'Plan' : 'Write';
}

function positionOf(run: RunSummary): { phases: Phase[]; at: number } {
  const phases = PHASES.filter((phase) => phase !== 'Plan' || run.mode === 'planned');
  return { phases, at: phases.indexOf(currentPhase(run)) };
}

/** The run's phases as a row of segments, filled up to the current one. */
export function PhaseBar({ run }: { run: RunSummary }): ReactNode {
  const { phases, at } = positionOf(run);
  return (
    <span
      role="img"
      aria-label={`Stage ${at + 1} of ${phases.length}: ${STAGE_LABELS[run.stage]}`}
      data-tone={STATE_STYLES[run.state].tone}
      className="flex w-20 gap-0.5"
    >
      {phases.map((phase, index) => (
        <span
          key={phase}
          title={phase}
          className={clsx('h-1.5 grow rounded-full', index > at ? 'bg-line' : index === at ? 'bg-tone' : 'bg-tone/40')}
        />
      ))}
    </span>
  );
}

/** The icon of a phase that is over. Checks and review get a tick only if they passed, not if skipped or cleared. */
function pastPhaseStyle(run: RunSummary, phase: Phase): StatusStyle & { label: string } {
  const checks = run.verification?.status;
  const isWaived = phase === 'Checks' ? checks !== 'passed' && checks !== 'skipped' : run.clearedBy !== null;
  const isSkipped = phase === 'Checks' ? checks === 'skipped' : run.flags.some(({ code }) => code === 'unreviewed');
  if (phase !== 'Checks' && phase !== 'Review') return { ...GOOD, label: 'Done' };
  // Someone merged the head by hand before it had come through.
  const wasOvertaken = run.state === 'merged' && run.basis === null;
  if (wasOvertaken && (phase === 'Review' || run.verification?.head !== run.head))
    return { ...SKIPPED, label: 'Not passed' };
  if (isSkipped) return { ...SKIPPED, label: 'Skipped' };
  if (!isWaived) return { ...GOOD, label: 'Passed' };
  if (run.clearedBy === null) return { ...SKIPPED, label: 'Not passed' };
  if (phase === 'Checks' || run.clearedBy === 'operator') return { ...CLEARED, label: 'Cleared' };
  return {
    ...(run.clearedBy === 'adjudicator' ? outcomeStyle('cleared') : CLEARED),
    label: basisLabel('cleared', run),
  };
}

export function PhaseList({ run }: { run: RunSummary }): ReactNode {
  const { phases, at } = positionOf(run);
  return (
    <ol aria-label="Stages" className="flex items-center justify-between gap-2 text-xs">
      {phases.map((phase, index) => (
        <li
          key={phase}
          aria-current={index === at ? 'step' : undefined}
          className="flex items-center gap-1.5 text-soft aria-[current]:font-semibold aria-[current]:text-ink max-sm:flex-col max-sm:gap-1 sm:not-last:grow"
        >
          {index < at && <StatusIcon {...pastPhaseStyle(run, phase)} />}
          {index === at && <StatusIcon {...STATE_STYLES[run.state]} />}
          {index > at && <Circle className="text-edge" />}
          {phase}
          {index < phases.length - 1 && <span className="ml-0.5 grow border-t max-sm:hidden" />}
        </li>
      ))}
    </ol>
  );
}

const MAX_DOTS = 5;

/** How many rounds of the current review asked for changes, out of the limit. */
export function RoundsUsed({ rounds: { lens, used, limit } }: Pick<RunSummary, 'rounds'>): ReactNode {
  const dots = Array.from({ length: limit > MAX_DOTS ? 0 : limit }, (_, index) => index);
  return (
    <span
      title={`${lens ? LENS_LABELS[lens] : 'Review'}: changes asked for in ${used} of ${limit} rounds`}
      className="inline-flex items-center gap-1.5 whitespace-nowrap text-soft text-xs tabular-nums"
    >
      <span className="flex gap-0.5 empty:hidden">
        {dots.map((dot) => (
          <span key={dot} className={clsx('size-1.5 rounded-full', dot < used ? 'bg-warn' : 'bg-edge')} />
        ))}
      </span>
      {used} of {limit}
      <span className="sr-only"> review rounds used</span>
    </span>
  );
}
