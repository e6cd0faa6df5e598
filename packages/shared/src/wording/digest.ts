import type { SubmitRequest } from '../requests.ts';
import type { Batch, Digest, DigestCounts, DigestEntry, DigestQuestion, Fallback, Outage } from '../views/digest.ts';
import type { RunSummary, SubmittedRun } from '../views/run.ts';
import { formatCost, formatList, formatSpan, formatUsd, lowerFirst, plural } from './format.ts';
import { EXIT_LABELS } from './labels.ts';
import { runHeadline } from './status.ts';
import { oneLine } from './terminal.ts';

/** In the order in which a digest shows its parts. */
export const DIGEST_HEADINGS: Record<keyof DigestCounts, string> = {
  needsYou: 'Needs you',
  unflagged: 'Ready, nothing flagged',
  flagged: 'Ready, worth a look',
  takenBack: 'No longer on the base',
  landed: 'Landed',
  atWork: 'Still at work',
  ended: 'Stopped or rejected',
};

export const splitReady = ({ ready }: Pick<Digest, 'ready'>): Record<'unflagged' | 'flagged', DigestEntry[]> => ({
  unflagged: ready.filter(({ flags }) => flags.length === 0),
  flagged: ready.filter(({ flags }) => flags.length > 0),
});

export const canMerge = ({ actions }: RunSummary): boolean => actions.includes('merge');

export const runsOf = ({ needsYou, ready, takenBack, landed, atWork, ended }: Digest): DigestEntry[] => [
  ...needsYou,
  ...ready,
  ...takenBack,
  ...landed,
  ...atWork,
  ...ended,
];

/** Otherwise the repository's name would only be repeated on every line. */
export const spansRepositories = (digest: Digest): boolean => new Set(runsOf(digest).map(({ repo }) => repo)).size > 1;

export function countsOf(digest: Digest): DigestCounts {
  const { unflagged, flagged } = splitReady(digest);
  return {
    needsYou: digest.needsYou.length,
    unflagged: unflagged.length,
    flagged: flagged.length,
    ...(digest.takenBack.length > 0 && { takenBack: digest.takenBack.length }),
    landed: digest.landed.length,
    atWork: digest.atWork.length,
    ended: digest.ended.length,
  };
}

export function countsSentence(counts: DigestCounts): string {
  const { needsYou, unflagged, flagged, takenBack = 0, landed, atWork, ended } = counts;
  const parts = [
    needsYou > 0 && plural(needsYou, 'needs you', 'need you'),
    unflagged > 0 && `${unflagged} ready with nothing flagged`,
    flagged > 0 && `${flagged} worth a look`,
    takenBack > 0 && `${takenBack} no longer on the base`,
    landed > 0 && `${landed} landed`,
    atWork > 0 && `${atWork} unfinished`,
    ended > 0 && `${ended} stopped or rejected`,
  ];
  return parts.filter(Boolean).join(', ') || 'no runs';
}

/** Such as `$12.40 of $50.00`. */
export const costAgainstLimit = ({ cost, batch }: Digest): string =>
  `${formatCost(cost)}${batch?.limitUsd ? ` of ${formatUsd(batch.limitUsd)}` : ''}`;

export const spentLimitSentence = ({ name, limitUsd }: Batch): string =>
  `The batch ${name} has spent its ${formatUsd(limitUsd)}, and its runs wait for a higher limit.`;

export function batchSubmissionSentence(batch: string, runs: Pick<SubmittedRun, 'alreadyInBatch'>[]): string {
  const known = runs.filter(({ alreadyInBatch }) => alreadyInBatch).length;
  const rest = known > 0 ? `, which had ${plural(known, 'task')} already` : '';
  return `Added ${plural(runs.length - known, 'run')} to the batch ${batch}${rest}.`;
}

/** Ends the task of a run that was added to a batch because a checklist has grown. */
export const ONLY_NEW_BOXES =
  "\n\nAn earlier run has carried out the rest of this plan, whatever its boxes say. Do only what is in this run's checklist.";

/** Whether the request says something that the run, which its batch had for it, was never told. */
export function isEditedTask(run: SubmittedRun, { task, acceptance = [] }: SubmitRequest): boolean {
  if (!run.alreadyInBatch) return false;
  const criteria = new Set(run.acceptance.map(({ text }) => oneLine(text)));
  return (
    oneLine(run.task.replace(ONLY_NEW_BOXES, '')) !== oneLine(task) ||
    acceptance.some((text) => !criteria.has(oneLine(text)))
  );
}

export const editedTaskWarning = ({ id, title }: RunSummary): string =>
  `The batch has this task in other words, as ${id} ("${oneLine(title)}"). The new words were not submitted; a rerun can take them.`;

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

/** One cause, such as a lost login, can hold every run of the night. Its question is then shown once. */
export const groupQuestions = (questions: DigestQuestion[]): [DigestQuestion, ...DigestQuestion[]][] =>
  groupBy(questions, ({ reason, detail, evidence }) => JSON.stringify([reason, detail, evidence]));

/** Why a run that is not at rest stands where it does. */
export const progressOf = (run: RunSummary): string =>
  (run.reason === 'dependency' || run.reason === 'forge_checks' || run.state === 'queued' ? run.detail : null) ??
  runHeadline(run);

export function outageSentence(outage: Outage, now: number): string {
  const { agent, others, cause, times, durationMs, lasts, until } = outage;
  const who = others.length > 0 ? `The account of ${formatList([agent, ...others])}` : agent;
  const cure = cause === 'not_installed' ? 'It comes back once it is installed.' : 'It stays out until it is reset.';
  const how = `for ${formatSpan(durationMs)}${times > 1 ? ` in ${times} outages` : ''}: ${lowerFirst(EXIT_LABELS[cause])}.`;
  if (!lasts) return `${who} was out ${how}`;
  return `${who} has been out ${how} ${until ? `It is back in ${formatSpan(Date.parse(until) - now)}.` : cure}`;
}

export const fallbackSentence = ({ from, to, reason, runs }: Fallback): string =>
  `${to} took over from ${from} in ${plural(runs, 'run')}: ${lowerFirst(EXIT_LABELS[reason])}.`;
