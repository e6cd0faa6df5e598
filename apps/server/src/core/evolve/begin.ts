import type { EventOf } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';

export function beginRun({ submission, at }: EventOf<'run_submitted'>): RunRecord {
  const { request, settings, base } = submission;
  return {
    ...submission,
    version: 1,
    createdAt: at,
    updatedAt: at,
    criteria: (request.acceptance ?? []).map((text, index) => ({ id: `AC-${index + 1}`, text })),
    head: base,
    steps: [],
    workingMs: 0,
    retries: [],
    warnings: [],
    operator: {
      control: 'active',
      controlDetail: null,
      archived: false,
      priority: request.priority ?? 0,
      added: { usd: 0, tokens: 0, time: 0, calls: 0, turnsPerCall: 0, usdPerCall: 0, idle: 0, rounds: 0, fixes: 0 },
      waived: [],
      revisions: [],
      steers: [],
      steersRevised: 0,
    },
    flow: {
      position: null,
      rootCount: 0,
      series: 0,
      unreadResults: [],
      fault: null,
      announced: { state: null, reason: null },
      stage: 'prepare',
    },
    work: {
      prepared: false,
      heads: [],
      differsFromBase: false,
      uncommitted: null,
      tier: settings.tier,
      assignment: null,
      assignmentBegun: false,
      mustChange: null,
      written: false,
      blocked: null,
      concerns: [],
    },
    checks: { base: 'unchecked', verification: null, fixes: null },
    plan: { spec: null, versions: [], accepted: false, forgivenRounds: 0, pieces: [], changes: [], ticks: [] },
    review: { verdicts: [], rounds: [], findings: [], adjudications: [], adjudicatedHeads: [], clearances: [] },
    merge: { requested: null, forkPoint: base, included: [], inheritedObstacle: null, queuedAt: null, conflicts: [] },
    forge: {
      pullRequest: null,
      isFresh: false,
      published: null,
      adopted: [],
      answeredRequests: [],
      ciFixes: 0,
      ciWaivedAt: null,
    },
  };
}
