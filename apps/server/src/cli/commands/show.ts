import type { Finding, FindingSource, Heartbeat, RelatedRuns, Run, RunSummary } from '@countersign/shared';
import {
  ALLOWING_HOSTS,
  actorName,
  agentName,
  amendmentSentences,
  andItsGroup,
  assumedCostNoteFor,
  CHECK_LABELS,
  checkLabel,
  checkName,
  clip,
  costByAgent,
  EXIT_LABELS,
  FINDING_LABELS,
  formatCallCost,
  formatCallTokens,
  formatCost,
  formatElapsed,
  formatUsd,
  handoffStanding,
  LENS_LABELS,
  MODE_LABELS,
  OUTCOME_LABELS,
  oneLine,
  plural,
  proofSentences,
  RAN_UNCONFINED,
  REFUSED_HOSTS,
  REPRODUCTION_LABELS,
  ROLE_LABELS,
  reviewersPart,
  STAGE_LABELS,
  STEER_LABELS,
  shortHash,
  taskNoteLead,
  taskStatusLabel,
  verdictLabel,
  warningsBesideFlags,
  whoWasRefused,
  whyNotLanded,
} from '@countersign/shared/wording';
import { isUnsettled } from '../../core/model/run.ts';
import type { AddCommand } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import type { Text } from '../terminal.ts';
import { styled, type Terminal } from '../terminal.ts';
import { printPlan } from '../text/plan.ts';
import {
  asksForApproval,
  heartbeatText,
  printFailure,
  printFlags,
  printStatus,
  printWaysOn,
  stateText,
  stepNumbers,
} from '../text/run.ts';

function summaryRows(run: Run): string[][] {
  const { usage, budget } = run;
  const limit = budget.usd === null ? '' : ` of ${formatUsd(budget.usd)}`;
  const ended = run.steps.filter(({ exit }) => exit !== null);
  const tokens = `${formatCallTokens(ended, 'inputTokens')} tokens in, ${formatCallTokens(ended, 'outputTokens')} out`;
  return [
    ['Repository', run.repo],
    ['Folder', run.folder ?? ''],
    ['Branch', `${run.branch}${run.branchDeleted ? ' (deleted)' : ''}`],
    ['Follows up', run.followsUp ? `${run.followsUp.id}  ${run.followsUp.title}` : ''],
    ['Base', `${run.base}${run.baseRef ? ` (${run.baseRef})` : ''}`],
    ['Head', run.head],
    ['Landed as', run.landedAs ?? ''],
    ['Left the queue', run.leftMergeQueue?.detail ?? ''],
    ['Mode', MODE_LABELS[run.mode]],
    ['Plan', run.plan?.hash ?? ''],
    // Where there is an obstacle, the run's `detail` has named it.
    ['Not merged', run.mergeObstacle ? '' : (whyNotLanded(run) ?? '')],
    ['Pull request', run.pullRequest?.url ?? ''],
    ['Pushed', run.pushed ? `${shortHash(run.pushed.head)} to ${run.pushed.remote}` : ''],
    ['Merge request', run.pushed?.link ?? ''],
    ['Checks', run.verification ? CHECK_LABELS[run.verification.status] : ''],
    ['Cost', `${formatCost(usage)}${limit}; ${plural(usage.calls, 'call')}; ${tokens}`],
    ['No price', assumedCostNoteFor(run.steps)],
    ['Resumes', run.resumeAt ? new Date(run.resumeAt).toLocaleString() : ''],
    ['Version', String(run.version)],
    ['Actions', run.actions.join(', ')],
  ].filter(([, value]) => value);
}

function findingRow({ id, severity, status, file, line, text }: Finding): string[] {
  return [id, severity, FINDING_LABELS[status], [file, line].filter(Boolean).join(':'), text];
}

function reproductionRows({ id, reproduce, reproductionState: state, reproductionRuns }: Finding): string[][] {
  const what = reproduce?.command ?? reproductionRuns[0]?.output ?? '';
  return state ? [[id, REPRODUCTION_LABELS[state], clip(oneLine(what), 200)]] : [];
}

const runRow = (run: RunSummary): Text[] => [run.id, stateText(run), clip(oneLine(run.title), 80)];

/** What is fetched besides the run itself. */
interface Surroundings {
  related: RelatedRuns;
  heartbeats: Heartbeat[];
  sources: FindingSource[];
}

function openLineRows({ findings }: Run, sources: FindingSource[]): string[][] {
  const open = findings.filter(isUnsettled);
  return sources
    .filter(({ finding }) => open.some(({ id }) => id === finding))
    .flatMap(({ finding, path, line, excerpt }) =>
      excerpt.filter((each) => each.line === line).map(({ text }) => [finding, `${path}:${line}`, `│ ${text}`]),
    );
}

function sections(run: Run, { related, heartbeats, sources }: Surroundings): Record<string, Text[][]> {
  const numbers = stepNumbers(run);
  return {
    'At work': heartbeats
      .filter(({ runId }) => runId === run.id)
      .map((beat) => [
        `${numbers.get(beat.stepId)}`,
        beat.agent ?? beat.lastTool ?? STAGE_LABELS[beat.stage],
        heartbeatText(beat),
      ]),
    'Comes after': related.dependencies.map(runRow),
    'Comes before': related.dependants.map(runRow),
    'Acceptance criteria': run.acceptance.map(({ id, text }) => [id, text]),
    Plan: (run.plan?.tasks ?? []).map(({ id, phase, title }) => [id, taskStatusLabel(phase, run.state), title]),
    "At the tasks' gates": (run.plan?.tasks ?? []).flatMap(({ id, notes }) =>
      notes.map((note) => [id, [taskNoteLead(note), oneLine(note.text)].filter(Boolean).join(': ')]),
    ),
    "The planner's amendments to the spec": (run.plan?.amendments ?? []).flatMap((amendment) =>
      amendmentSentences(amendment).map((sentence) => [amendment.agent, sentence]),
    ),
    Checklist: run.checklist.map(({ step, done, text }) => [`${step}`, done ? '[x]' : '[ ]', text]),
    'Agent calls': run.steps.map((call) => [
      `${numbers.get(call.id)}`,
      call.lens && call.role === 'review' ? LENS_LABELS[call.lens] : ROLE_LABELS[call.role],
      agentName({ agent: call.agent, standsInFor: call.fallbackFrom }),
      call.exit ? EXIT_LABELS[call.exit] : 'Working',
      call.exit ? formatCallCost(call) : '',
      clip(oneLine(call.failure?.message ?? call.unusable ?? call.summary ?? ''), 80),
    ]),
    'Cost by agent': costByAgent(run.steps.filter(({ exit }) => exit !== null)).map((cost) => [
      cost.agent,
      formatCost(cost),
      plural(cost.calls, 'call'),
    ]),
    Steers: run.steers.map(({ status, by, message }) => [STEER_LABELS[status], by, clip(oneLine(message), 80)]),
    'Checks at the head': run.checks
      .filter(({ head }) => head === run.head)
      .map(({ mergedWith, flaky, durationMs, command, ...check }) => [
        `${checkLabel(check)}${flaky ? ' (flaky)' : ''}`,
        formatElapsed(durationMs),
        `${checkName(command)}${mergedWith === null ? '' : ` (merged with ${mergedWith}${andItsGroup(check)})`}`,
      ]),
    Proof: proofSentences(run.proof).map((sentence) => [sentence]),
    Reviews: run.reviews.map((review) => [
      `${LENS_LABELS[review.lens]} ${review.round}`,
      shortHash(review.head),
      `${agentName(review)}${reviewersPart(review)}`,
      verdictLabel(review),
    ]),
    Findings: run.findings.map(findingRow),
    Reproductions: run.findings.flatMap(reproductionRows),
    'The lines of open findings': openLineRows(run, sources),
    Adjudications: run.adjudications.map(({ head, outcome, reasons }) => [
      shortHash(head),
      OUTCOME_LABELS[outcome],
      reasons,
    ]),
    Waivers: run.waivers.map(({ findings, by, reason }) => [findings.join(', '), actorName(by), reason]),
    Clearances: run.clearances.map(({ head, by, reason }) => [shortHash(head), actorName(by), reason]),
    "The writer's concerns": run.concerns.map((text) => [text]),
    'Left for later tasks': (run.plan?.handoffs ?? []).map((each) => [each.id, handoffStanding(each), each.text]),
    'Lessons given': run.lessons.map(({ id, text }) => [id, text]),
    Warnings: [...(run.unconfined ? [RAN_UNCONFINED] : []), ...warningsBesideFlags(run)].map((text) => [text]),
  };
}

function printRefusedHosts(out: Terminal, { refusedHosts }: Run): void {
  if (refusedHosts.length === 0) return;
  out.line('\n', styled('bold', REFUSED_HOSTS));
  out.table(
    refusedHosts.map((refused) => [refused.host, whoWasRefused(refused), refused.line]),
    '  ',
  );
  out.line('  ', styled('dim', ALLOWING_HOSTS));
}

function printFailingReproductions(out: Terminal, { findings }: Run): void {
  for (const { id, reproductionState, reproductionRuns } of findings) {
    const output = reproductionRuns.at(-1)?.output;
    if (reproductionState !== 'failing' || !output) continue;
    out.line('\n', styled('bold', `Output of the reproduction of ${id}`));
    printFailure(out, output);
  }
}

/** Unless the run's question has already quoted it. */
function printFailedCheck(out: Terminal, { checks, head, evidence }: Run): void {
  const last = checks.findLast((check) => check.head === head);
  if (!last?.output || last.output === evidence || (last.status !== 'failed' && last.status !== 'error')) return;
  out.line('\n', styled('bold', `Output of ${oneLine(last.command)}`));
  printFailure(out, last.output);
}

function printOldTestsFailure(out: Terminal, { proof }: Run): void {
  if (proof?.oldTests !== 'failed') return;
  out.line('\n', styled('bold', "Output of the base's tests on the new code"));
  printFailure(out, proof.output.oldTests);
}

function printRun(out: Terminal, run: Run, surroundings: Surroundings): void {
  printStatus(out, run);
  printWaysOn(out, run);
  printFlags(out, run);
  out.line();
  out.table(summaryRows(run).map(([name = '', value = '']) => [styled('dim', name), value]));
  for (const [heading, rows] of Object.entries(sections(run, surroundings))) {
    if (rows.length === 0) continue;
    out.line('\n', styled('bold', heading));
    out.table(rows, '  ');
  }
  printRefusedHosts(out, run);
  printFailedCheck(out, run);
  printOldTestsFailure(out, run);
  printFailingReproductions(out, run);
  if (asksForApproval(run)) return;
  // The overview of a plan with no tasks is the planner's reason, which an open question has quoted.
  if (!run.plan || (run.plan.approved && run.plan.tasks.length > 0) || run.plan.overview === run.evidence) return;
  out.line();
  printPlan(out, run);
}

export const addShow: AddCommand = (program, cli) => {
  program
    .command('show')
    .description("show a run's state, calls, checks, reviews and findings")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string) => {
      const { runs } = await cli.api();
      const run = await runs.get.query({ id });
      const [related, { heartbeats }, { sources }] = await Promise.all([
        runs.related.query({ id: run.id }),
        runs.heartbeats.query(),
        runs.findingSources.query({ id: run.id }),
      ]);
      cli.report(run, (out) => printRun(out, run, { related, heartbeats, sources }));
    });
};
