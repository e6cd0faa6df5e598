import type { Event, EventOf, StampedEvent } from './events.ts';
import { advancePiece, changePiece, failGate, startPiece } from './evolve-pieces.ts';
import { changeLastRound, closeRound, giveReview, grantClearance, reportWork } from './evolve-review.ts';
import { changeStep, finishStep, moveHead, openStep } from './evolve-steps.ts';
import type { Added, RunRecord } from './run.ts';

export function beginRun({ submission, at }: EventOf<'run_submitted'>): RunRecord {
  return {
    ...submission,
    version: 1,
    createdAt: at,
    updatedAt: at,
    criteria: (submission.request.acceptance ?? []).map((text, index) => ({ id: `AC-${index + 1}`, text })),
    added: { usd: 0, tokens: 0, time: 0, calls: 0, turnsPerCall: 0, usdPerCall: 0, idle: 0, rounds: 0, fixes: 0 },
    priority: submission.request.priority ?? 0,
    tier: submission.settings.tier,
    control: 'active',
    controlDetail: null,
    archived: false,
    fault: null,
    position: null,
    rootCount: 0,
    announced: { state: null, reason: null },
    stage: 'prepare',
    steps: [],
    workingMs: 0,
    prepared: false,
    baseCheck: 'unchecked',
    waived: [],
    head: submission.base,
    heads: [],
    differsFromBase: false,
    assignment: null,
    assignmentBegun: false,
    written: false,
    uncommitted: null,
    blocked: null,
    concerns: [],
    verification: null,
    fixes: null,
    spec: null,
    plans: [],
    planAccepted: false,
    forgivenRounds: 0,
    pieces: [],
    changes: [],
    ticks: [],
    reviews: [],
    rounds: [],
    findings: [],
    adjudications: [],
    heard: [],
    clearances: [],
    revisions: [],
    steers: [],
    retries: [],
    warnings: [],
    mergeRequested: null,
    forkPoint: submission.base,
    inheritedObstacle: null,
    mergeQueuedAt: null,
    conflicts: [],
    pullRequest: null,
    pullRequestIsFresh: false,
    published: null,
    adopted: [],
    answeredRequests: [],
    ciFixes: 0,
    ciWaivedAt: null,
  };
}

function assignWork(run: RunRecord, { assignment }: EventOf<'work_assigned'>): Partial<RunRecord> {
  const fixes =
    assignment.role === 'fix' ? { count: (run.fixes?.count ?? 0) + 1, from: run.fixes?.from ?? run.head } : null;
  const ciFixes = run.ciFixes + Number(assignment.cause === 'ci');
  // New instructions withdraw a request to merge; mending what the merge itself turned up does not.
  const mergeRequested = assignment.cause === 'revision' ? null : run.mergeRequested;
  return {
    assignment,
    assignmentBegun: false,
    fixes,
    ciFixes,
    mergeRequested,
    blocked: null,
    ...changePiece(run, () => ({ failure: null, waived: false })),
  };
}

function extendLimits(run: RunRecord, event: EventOf<'limits_extended'>): Partial<RunRecord> {
  const added = { ...run.added };
  for (const key of Object.keys(event.added) as (keyof Added)[]) added[key] += event.added[key] ?? 0;
  return { added };
}

function voidResults(run: RunRecord, { results }: EventOf<'results_voided'>): Partial<RunRecord> {
  return {
    ...(results.includes('setup') && { prepared: false }),
    ...(results.includes('checks') && { fixes: null }),
    ...((results.includes('checks') || results.includes('verification')) && {
      verification: null,
      baseCheck: 'unchecked',
      ...changePiece(run, ({ failure, failures }) =>
        failure ? { failure: null, failures: { ...failures, [failure.gate]: failures[failure.gate] - 1 } } : {},
      ),
      uncommitted: run.uncommitted && { status: 'unknown', output: '' },
    }),
    ...(results.includes('reviews') && {
      reviews: run.reviews.map((review) => ({ ...review, voided: true })),
      rounds: run.rounds.map((round) => ({ ...round, superseded: true })),
    }),
  };
}

function reconfigure(run: RunRecord, { configuration }: EventOf<'run_reconfigured'>): Partial<RunRecord> {
  const { tier } = configuration.settings;
  return { ...configuration, tier: tier === run.settings.tier ? run.tier : tier };
}

type Changes = { [Type in Event['type']]?: (run: RunRecord, event: EventOf<Type>) => Partial<RunRecord> };

/** What each event changes. There is no policy here, so a log replays the same under every later version. */
const CHANGES: Changes = {
  state_change: (_, { to, reason }) => ({ announced: { state: to, reason } }),
  stage_change: (_, { to }) => ({ stage: to }),
  flow_moved: (_, { position }) => ({ position, rootCount: position.count }),
  flow_reset: () => ({ position: null, fault: null, mergeQueuedAt: null, pullRequestIsFresh: false }),
  run_faulted: (_, { message }) => ({ fault: message }),

  step_opened: openStep,
  step_cancelled: (run, { id, exit }) => changeStep(run, id, { cancelled: exit }),
  step_finished: finishStep,
  brief_truncated: (run, { id }) => changeStep(run, id, { truncated: true }),
  answer_refused: (run, { id, defect }) => changeStep(run, id, { defect }),
  head_moved: (run, { head, at }) => ({
    ...moveHead(run, head, null, at),
    differsFromBase: head !== run.base,
    mergeRequested: null,
  }),
  retry_noted: (run, { retry, at }) => ({ retries: [...run.retries, { ...retry, at }] }),

  work_assigned: assignWork,
  work_reported: reportWork,
  escalation: (_, { to }) => ({ tier: to }),

  spec_written: (_, { spec, criteria }) => ({ spec, criteria }),
  plan_written: (run, { plan }) => ({ plans: [...run.plans, plan], assignment: null }),
  plan_rounds_reset: (run) => ({
    forgivenRounds: run.rounds.filter(({ passed }) => !passed).length,
    ...changeLastRound(run, { stall: 'none' }),
  }),
  plan_accepted: () => ({ planAccepted: true }),
  piece_started: startPiece,
  piece_advanced: advancePiece,
  gate_failed: failGate,
  undo_ordered: (run) => changePiece(run, () => ({ undoing: true })),
  iteration_started: (run) =>
    changePiece(run, ({ iterations }) => ({
      iterations: [...iterations, { head: run.head, ticks: run.ticks.filter(Boolean).length }],
    })),
  iterations_forgotten: (run) => changePiece(run, () => ({ iterations: [] })),
  boxes_ticked: (_, { ticks }) => ({ ticks }),

  review_given: giveReview,
  round_closed: closeRound,
  round_disputed: (run) => changeLastRound(run, { superseded: true }),
  stall_noted: (run, { stall }) => changeLastRound(run, { stall }),
  adjudication: (run, { type: _, ...adjudication }) => ({ adjudications: [...run.adjudications, adjudication] }),
  hearing_closed: (run, { head }) => ({ heard: [...run.heard, head] }),
  clearance: grantClearance,

  merge_requested: (_, { head }) => ({ mergeRequested: head }),
  obstacle_inherited: (_, { obstacle }) => ({ inheritedObstacle: obstacle }),
  merge_queued: (_, { at }) => ({ mergeQueuedAt: at }),
  pull_request_read: (run, { report }) => ({
    pullRequest: report,
    ciFixes: report.ci === 'passed' && report.head === run.head ? 0 : run.ciFixes,
  }),
  change_requests_taken: (run, { ids }) => ({ answeredRequests: [...run.answeredRequests, ...ids] }),

  control_changed: (_, { control, detail }) => ({ control, controlDetail: detail }),
  limits_extended: extendLimits,
  objection_waived: (run, { reason }) => ({ waived: [...run.waived, reason] }),
  results_voided: voidResults,
  run_reconfigured: reconfigure,
  revision_requested: (run, { type: _, ...revision }) => ({
    revisions: [...run.revisions, { ...revision, head: run.head, question: run.blocked }],
  }),
  steer_queued: (run, { by, message, at }) => ({ steers: [...run.steers, { by, message, at, status: 'queued' }] }),
  steer_delivered: (run, { index }) => ({
    steers: run.steers.map((steer, place) => (place === index ? { ...steer, status: 'delivered' } : steer)),
  }),
  warning_noted: (run, { message }) => ({ warnings: [...run.warnings, message] }),
  priority_changed: (_, { priority }) => ({ priority }),
  archive_changed: (_, { archived }) => ({ archived }),
};

export function evolve(run: RunRecord, event: StampedEvent): RunRecord {
  const change = CHANGES[event.type] as ((run: RunRecord, event: StampedEvent) => Partial<RunRecord>) | undefined;
  return { ...run, ...change?.(run, event), version: run.version + 1, updatedAt: event.at };
}

export function replay([first, ...rest]: StampedEvent[]): RunRecord {
  if (first?.type !== 'run_submitted') throw new Error("A run's log must begin with its submission.");
  return rest.reduce(evolve, beginRun(first));
}
