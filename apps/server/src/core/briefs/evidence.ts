import type { Diff } from '@countersign/shared';
import { isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';

export const HOUSE_RULE_FILES = ['AGENTS.md', 'CLAUDE.md'];

/** Each diff ends at the step's head. */
export interface EvidenceWanted {
  diffFrom: string | null;
  sinceFrom: string | null;
  houseRules: boolean;
}

export interface Evidence {
  diff: Diff | null;
  /** Since this lens last looked. */
  since: Diff | null;
  /** By file name, as of the base. */
  houseRules: Record<string, string>;
  /** Matches the run's `testFiles`. */
  isTestFile(path: string): boolean;
}

export interface Brief {
  text: string;
  truncated: boolean;
}

/** The commit from which the work at hand starts. Null for a plan, and while nothing is written. */
export function changeStartOf(run: RunRecord, { order, head }: AgentStep): string | null {
  if (order.lens === 'plan' || isPlanning(run)) return null;
  const start = run.plan.pieces.find(({ id }) => id === order.task)?.from ?? run.base;
  return head === start ? null : start;
}
