import type { Diff } from '@countersign/shared';
import { isWriterRole } from '@countersign/shared';
import { isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentOrder, AgentStep } from '../model/steps.ts';

export const HOUSE_RULE_FILES = ['AGENTS.md', 'CLAUDE.md'];

/** What must be read from git before a brief can be written. Each diff ends at the step's head. */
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

function lastLook(run: RunRecord, { lens, task }: AgentOrder): string | null {
  return run.rounds.findLast((round) => round.lens === lens && round.task === task)?.head ?? null;
}

export function evidenceWanted(run: RunRecord, { order, head }: AgentStep): EvidenceWanted {
  if (order.lens === 'plan' || isPlanning(run)) return { diffFrom: null, sinceFrom: null, houseRules: true };
  const start = run.pieces.find(({ id }) => id === order.task)?.from ?? run.base;
  const diffFrom = head === start ? null : start;
  if (isWriterRole(order.role))
    return {
      diffFrom: order.resume || order.role === 'resolve_conflict' ? null : diffFrom,
      sinceFrom: null,
      houseRules: false,
    };
  const looked = order.role === 'review' ? lastLook(run, order) : null;
  return { diffFrom, sinceFrom: looked === head ? null : looked, houseRules: true };
}
