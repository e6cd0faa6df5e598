// The runs of a night, sorted by what a person does with them next.

import type { DigestEntry, DigestQuestion, RunSummary, TotalCost } from '@countersign/shared';
import {
  canMerge,
  clip,
  commandFor,
  failureLine,
  mergeCommand,
  oneLine,
  plural,
  quotesAgent,
} from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { rounded } from '../policy/budget.ts';
import { findingsInDispute, openBlockers } from '../policy/rounds.ts';

const EVIDENCE_LINES = 3;
const LONGEST_LINE = 240;

function commandOf(run: RunSummary): string {
  const show = `countersign show ${run.id}`;
  const [best] = run.actions;
  switch (run.state) {
    case 'needs_operator':
      // A plan has to be read before it is approved, and the cure for a missing sandbox is no action on the run.
      return !best || run.planning || best === 'approve-plan' || run.noSandbox ? show : commandFor(run, best);
    case 'ready':
      return canMerge(run) ? mergeCommand([run]) : show;
    case 'merged':
      return run.takenBack ? `countersign rerun ${run.id}` : show;
    case 'running':
      return `countersign logs ${run.id} --follow`;
    case 'paused':
    case 'stopped':
      if (run.actions.includes('hand-back')) return `countersign hand-back ${run.id}`;
      return run.actions.includes('resume') ? `countersign resume ${run.id}` : show;
    default:
      return show;
  }
}

export const entryOf = (run: RunSummary): DigestEntry => ({ ...run, command: commandOf(run) });

function disputedFindings(run: RunRecord): string[] {
  const round = run.review.rounds.at(-1);
  const lines = (round ? openBlockers(run, findingsInDispute(run, round)) : []).map(({ id, text }) => `${id}: ${text}`);
  const rest = lines.length - EVIDENCE_LINES;
  return rest > 0 ? [...lines.slice(0, EVIDENCE_LINES), `And ${plural(rest, 'more finding')}.`] : lines;
}

function evidenceOf(run: RunRecord): string[] {
  const { reason, detail, evidence } = statusOf(run);
  if (reason === 'review_ceiling') return disputedFindings(run);
  // An agent's question is its `detail` already.
  if (evidence === null || reason === 'agent_blocked') return [];
  const lines = evidence.split('\n').filter((line) => line.trim() !== '');
  const start = quotesAgent(reason) ? 0 : (failureLine(lines) ?? Math.max(0, lines.length - EVIDENCE_LINES));
  const excerpt = lines.slice(start, start + EVIDENCE_LINES);
  return excerpt.every((line) => detail?.includes(line.trim())) ? [] : excerpt;
}

/** `run` is null where it was not replayed, and the question then has no evidence. */
export const questionOf = (summary: RunSummary, run: RunRecord | null): DigestQuestion => ({
  ...entryOf(summary),
  evidence: (run ? evidenceOf(run) : []).map((line) => clip(oneLine(line), LONGEST_LINE)),
});

export function totalCostOf(runs: RunSummary[]): TotalCost {
  const sum = (amounts: number[]): number => rounded(amounts.reduce((total, amount) => total + amount, 0));
  const known = runs.flatMap(({ usage }) => usage.usd ?? []);
  return {
    usd: known.length > 0 ? sum(known) : null,
    assumedUsd: sum(runs.map(({ usage }) => usage.assumedUsd)),
    partial: runs.some(({ usage }) => usage.partial),
    estimated: runs.some(({ usage }) => usage.estimated),
  };
}
