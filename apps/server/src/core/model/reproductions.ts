// What the runs of a finding's reproduction add up to.
import type { ReproductionState } from '@countersign/shared';
import type { FindingRecord } from './run.ts';

export const REPRODUCTION_LIMITS = {
  perAnswer: 5,
  /** In force at once, as each is run on every head. */
  perRun: 20,
  files: 10,
  /** Of the command and the files together. */
  characters: 32_000,
  timeMs: 5 * 60_000,
};

export type Reproduced = Pick<FindingRecord, 'status' | 'reproduce' | 'reproductionRuns'> &
  Partial<Pick<FindingRecord, 'history'>>;

const isSetAside = ({ status, history }: Reproduced): boolean =>
  status === 'accepted' || history?.at(-1)?.kind === 'withdrawn';

/**
 * The first run decides whether there is a reproduction at all. After one that failed, only a pass counts as mended, so
 * a writer gains nothing by making it hang or by removing what it runs.
 */
export function reproductionStateOf(finding: Reproduced): ReproductionState | null {
  const { reproduce, reproductionRuns: runs } = finding;
  const first = runs[0]?.outcome;
  if (first === 'inconclusive') return 'unusable';
  if (first === 'passes') return 'not_reproduced';
  if (!reproduce) return null;
  if (isSetAside(finding)) return 'set_aside';
  if (!first) return 'pending';
  return runs.at(-1)?.outcome === 'passes' ? 'mended' : 'failing';
}

export function latestReproduction({ reproductionRuns: runs }: Reproduced): 'fails' | 'passes' | null {
  if (runs[0] === undefined || runs[0].outcome === 'inconclusive') return null;
  return runs.at(-1)?.outcome === 'passes' ? 'passes' : 'fails';
}

export const isFailing = (finding: Reproduced): boolean => reproductionStateOf(finding) === 'failing';

export const failedWhenSetAside = (finding: Reproduced): boolean =>
  reproductionStateOf(finding) === 'set_aside' && latestReproduction(finding) === 'fails';

/** Whether it is run on each new head. */
export function isInForce(finding: Reproduced): boolean {
  const state = reproductionStateOf(finding);
  return state === 'pending' || state === 'failing' || state === 'mended';
}
