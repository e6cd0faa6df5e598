// The sections of a run's record. Every line stands alone, so that a section can be cut after any of them.

import type { Finding, Lens, Run } from '@countersign/shared';
import {
  amendmentSentences,
  andItsGroup,
  COVER_LABELS,
  checkLabel,
  clip,
  FINDING_LABELS,
  formatCallCost,
  formatCallTokens,
  formatElapsed,
  handoffStanding,
  isAdjudicator,
  LENS_LABELS,
  OUTCOME_LABELS,
  proofSentences,
  REPRODUCTION_LABELS,
  ROLE_LABELS,
  reviewersPart,
  shortHash,
  taskNoteLead,
  verdictLabel,
  warningsBesideFlags,
} from '@countersign/shared/wording';
import { code, prose, table } from './escaped-markdown.ts';

const CRITERION_LABELS = { met: 'Met', partial: 'Partly met', not_met: 'Not met', advisory: 'Advisory' } as const;

const commit = (hash: string): string => code(shortHash(hash));
const saying = (words: string | null): string => (words?.trim() ? `: ${prose(words)}` : '');
const ifVoided = (voided: boolean): string => (voided ? ', no longer counts' : '');
const amendments = ({ plan }: Run): string[] =>
  (plan?.amendments ?? []).flatMap(amendmentSentences).map((sentence) => `- ${prose(sentence)}`);
const gateNotes = ({ plan }: Run): string[] =>
  (plan?.tasks ?? []).flatMap(({ id, notes }) =>
    notes.map((note) => `- ${prose(`${id}: ${taskNoteLead(note)}`)}${saying(note.text)}`),
  );
const handoffs = ({ plan }: Run): string[] =>
  (plan?.handoffs ?? []).flatMap((each) => [
    `- ${code(each.id)} ${prose(handoffStanding(each))}${saying(each.text)}`,
    ...(each.outcome?.note ? [`  - ${prose(each.outcome.note)}`] : []),
  ]);
const lensOf = ({ lens, task }: { lens: Lens; task: string | null }): string =>
  `${LENS_LABELS[lens]}${task ? ` of ${code(task)}` : ''}`;

/** A report on an earlier commit, or on one task, says nothing about the head. */
function criteria(run: Run): string[] {
  const reports = run.reviews
    .filter(({ head, task, voided }) => head === run.head && task === null && !voided)
    .flatMap(({ round, criteria, waivedCriteria }) =>
      criteria.map((report) => ({ ...report, round, waived: waivedCriteria.includes(report.id) })),
    );
  return run.acceptance.map(({ id, text }) => {
    const all = reports.filter((report) => report.id === id);
    const latest = all.filter(({ round }) => round === all.at(-1)?.round);
    const report = latest.find(({ status }) => status !== 'met') ?? latest.at(-1);
    const status = report ? CRITERION_LABELS[report.status] : 'Not reviewed at the head';
    return `- ${code(id)} **${status}${report?.waived ? ', waived' : ''}**${saying(text)}`;
  });
}

const commits = (run: Run): string[] =>
  run.heads.map(({ head, stepId }) => {
    const call = run.steps.find(({ id }) => id === stepId);
    if (!call) return `- ${commit(head)}`;
    const escalated = call.escalated ? ', escalated' : '';
    return `- ${commit(head)} ${ROLE_LABELS[call.role]} by ${code(call.agent)}${escalated}${saying(call.summary)}`;
  });

const checks = (run: Run): string[] =>
  run.checks.map(({ head, mergedWith, command, flaky, durationMs, ...check }) => {
    const note = flaky ? ', flaky' : '';
    const merged = mergedWith === null ? '' : ` merged with ${code(mergedWith)}${andItsGroup(check)}`;
    return `- ${commit(head)}${merged} **${checkLabel(check)}** ${code(command)} (${formatElapsed(durationMs)}${note})`;
  });

const verdicts = (run: Run): string[] =>
  run.reviews.map((review) => {
    const notes = `${reviewersPart(review)}${review.truncated ? ', on a shortened diff' : ''}`;
    const sure = review.confidence === 'low' ? ', low confidence' : '';
    const place = review.standsInFor ? `, standing in for ${code(review.standsInFor)}` : '';
    const who = `by ${code(review.agent)}${place}${notes} (${lensOf(review)}, round ${review.round}${sure})`;
    return `- ${commit(review.head)} **${verdictLabel(review)}** ${who}${saying(review.summary)}`;
  });

const uncountedAnswers = (run: Run): string[] =>
  run.steps.flatMap(({ role, head, agent, lens, task, round, unusable }) =>
    role === 'review' && lens && unusable
      ? `- ${commit(head)} by ${code(agent)} (${lensOf({ lens, task })}, round ${round})${saying(unusable)}`
      : [],
  );

function reproduction({ reproduce, reproductionState, reproductionRuns }: Finding): string[] {
  if (reproductionState === null) return [];
  const runs = reproductionRuns.map(({ head, outcome }) => `${commit(head)} ${outcome}`).join(', ');
  const what = reproduce ? `: ${code(clip(reproduce.command, 200))}` : saying(reproductionRuns[0]?.output ?? null);
  return [`  - **${REPRODUCTION_LABELS[reproductionState]}**${what}${reproduce && runs ? ` (${runs})` : ''}`];
}

function finding(each: Finding): string[] {
  const { id, severity, status, file, line, text, history } = each;
  const place = file ? ` in ${code(line === null ? file : `${file}:${line}`)}` : '';
  return [
    `- ${code(id)} **${FINDING_LABELS[status]}**, ${severity}${place}${saying(text)}`,
    ...reproduction(each),
    ...history.map(({ kind, by, round, note }) => `  - Round ${round}, ${kind} by ${code(by)}${saying(note)}`),
  ];
}

const adjudications = (run: Run): string[] =>
  run.adjudications.map(({ head, outcome, agent, lens, reasons, voided }) => {
    const who = agent ? ` by ${code(agent)}` : '';
    return `- ${commit(head)} **${OUTCOME_LABELS[outcome]}${ifVoided(voided)}**${who} (${LENS_LABELS[lens]})${saying(reasons)}`;
  });

const clearances = (run: Run): string[] =>
  run.clearances.flatMap(({ head, by, covers, lens, task, reason, dissent, at, voided }) => {
    const what = covers === 'lens' && lens ? lensOf({ lens, task }) : COVER_LABELS[covers];
    return [
      `- ${commit(head)} **Cleared${ifVoided(voided)}** by ${code(by)} at ${at} (${what})${saying(reason)}`,
      ...(dissent ? [`  - Dissent${saying(dissent)}`] : []),
    ];
  });

const waivers = (run: Run): string[] =>
  run.waivers.map(({ head, by, findings, reason, at, voided }) => {
    const what = `**${isAdjudicator(by) ? 'Dismissed' : 'Waived'}${ifVoided(voided)}**`;
    return `- ${commit(head)} ${what} by ${code(by)} at ${at} (${findings.map(code).join(', ')})${saying(reason)}`;
  });

const revisions = (run: Run): string[] =>
  run.revisions.flatMap(({ head, by, message, comments, acceptance, spec }) => [
    `- ${commit(head)} by ${code(by)}${saying(message)}`,
    ...comments.map(({ file, line, text }) => `  - ${code(line ? `${file}:${line}` : file)}${saying(text)}`),
    ...acceptance.flatMap(({ id, was, text }) => [
      `  - ${code(id)} read${saying(was)}`,
      `  - ${code(id)} was amended to${saying(text)}`,
    ]),
    ...(spec === null ? [] : [`  - The spec was amended to${saying(spec)}`]),
  ]);

const cost = (run: Run): string[] =>
  table(
    ['Call', 'Agent', 'Model', 'Tokens in', 'Tokens out', 'Cost'],
    run.steps.map((call) => [
      call.lens && call.role === 'review' ? LENS_LABELS[call.lens] : ROLE_LABELS[call.role],
      code(call.agent),
      code(call.model ?? ''),
      formatCallTokens([call], 'inputTokens'),
      formatCallTokens([call], 'outputTokens'),
      code(formatCallCost(call)),
    ]),
  );

export const RECORD_SECTIONS: { title: string; lines: (run: Run) => string[] }[] = [
  { title: 'Proof', lines: (run) => proofSentences(run.proof).map((sentence) => `- ${prose(sentence)}`) },
  { title: 'Warnings', lines: (run) => warningsBesideFlags(run).map((warning) => `- ${prose(warning)}`) },
  { title: 'Acceptance criteria', lines: criteria },
  { title: "The planner's amendments to the spec", lines: amendments },
  { title: "At the tasks' gates", lines: gateNotes },
  { title: 'Left for later tasks', lines: handoffs },
  { title: 'Commits', lines: commits },
  { title: "The writers' concerns", lines: (run) => run.concerns.map((concern) => `- ${prose(concern)}`) },
  { title: 'Checks', lines: checks },
  { title: 'Verdicts', lines: verdicts },
  { title: "Reviewers' answers that did not count", lines: uncountedAnswers },
  { title: 'Findings', lines: (run) => run.findings.flatMap(finding) },
  { title: 'Revisions asked for', lines: revisions },
  { title: 'Adjudication', lines: adjudications },
  { title: 'Waivers', lines: waivers },
  { title: 'Clearance', lines: clearances },
  { title: 'Lessons given', lines: (run) => run.lessons.map(({ id, text }) => `- ${code(id)}${saying(text)}`) },
  { title: 'Cost', lines: cost },
];
