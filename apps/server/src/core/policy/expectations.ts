// What one reviewer must answer for.
import type { Expectations, WaivedFinding } from '../answers/review.ts';
import { plannedTask } from '../model/pieces.ts';
import type { FindingRecord, RunRecord } from '../model/run.ts';
import type { AgentStep, Call } from '../model/steps.ts';
import { ownerOf, partsOf, tasksIn } from './plans/plan-parts.ts';
import { altersOldTests, proofAtHead } from './proof.ts';
import { blockingSeverities, earlierFindings, isBlocking, openBlockers, roundOf } from './rounds.ts';
import { waiverOf } from './waivers.ts';

/** The earlier findings that this reviewer answers for. */
export function findingsBefore(run: RunRecord, call: Call): FindingRecord[] {
  const parts = partsOf(run);
  return earlierFindings(run, roundOf(call)).filter((finding) => ownerOf(finding, parts) === call.part);
}

/** A reviewer of some tasks answers only for the criteria that those tasks serve. */
function criteriaFor(run: RunRecord, { task, part }: Call): string[] {
  const tasks = task === null ? tasksIn(part) : [task];
  if (tasks.length === 0) return run.criteria.map(({ id }) => id);
  return [...new Set(tasks.flatMap((id) => plannedTask(run, id)?.acceptance ?? []))];
}

export function expectationsOf(run: RunRecord, call: Call): Expectations {
  return {
    criteria: criteriaFor(run, call),
    mustCoverCriteria: call.lens !== 'quality' && call.lens !== 'plan',
    blockers: openBlockers(run, findingsBefore(run, call)).map(({ id }) => id),
    blockingSeverities: blockingSeverities(run),
    minConfidence: run.settings.review.minConfidence,
    asksAboutTests: call.lens !== 'plan' && altersOldTests(proofAtHead(run)),
  };
}

/** The blocking findings that this reviewer would answer for, had they not been waived. */
export function waivedBefore(run: RunRecord, { id: stepId, order }: AgentStep): WaivedFinding[] {
  const place = run.steps.findIndex(({ id }) => id === stepId);
  return findingsBefore(run, order).flatMap((finding) => {
    const waiver = isBlocking(run, finding) && waiverOf(run, finding.id);
    return waiver ? { id: finding.id, text: finding.text, briefedAsOpen: waiver.stepsBefore > place } : [];
  });
}
