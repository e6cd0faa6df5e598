import type { RunSettings } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import type { CommitOrder } from '../model/jobs.ts';
import { currentPiece, plannedTask } from '../model/pieces.ts';
import type { Assignment, RunRecord } from '../model/run.ts';
import { type AgentStep, committedBy, isWriterStep, type Step } from '../model/steps.ts';
import { refusedPush } from '../policy/history.ts';
import { subjectsFor } from './subjects.ts';

const FOLLOW_UPS: Record<Exclude<Assignment['cause'], 'task' | 'revision'>, string> = {
  actions: 'Finish what earlier tasks left open',
  checks: 'Make the checks pass',
  conflict: 'Merge, resolving conflicts',
  ci: "Make the pull request's checks pass",
  guard: 'Keep secrets and huge files out of the commit',
  push: 'Satisfy the pre-push hook',
  hook: 'Satisfy the commit hook',
  review: 'Address the review findings',
};

/** The commit holds all that the run has written: nothing is on the branch yet, or it replaces what is. */
const isFirstCommit = (run: RunRecord): boolean => !run.work.differsFromBase || refusedPush(run)?.replaces === run.base;

/** Of the run or its piece. The second commit for one assignment, as after a stop, does not repeat the first. */
function taskTitle(run: RunRecord, assignment: Assignment | null): string {
  const id = currentPiece(run)?.id;
  const title = plannedTask(run, id)?.title ?? run.request.steps?.[Number(id) - 1]?.title ?? run.title;
  const isContinued = assignment && assignment.from !== run.head && !isFirstCommit(run);
  return isContinued ? `${title.replace(/\.$/, '')} (continued)` : title;
}

function fallbackSubjects(run: RunRecord): string[] {
  const { commitStyle, work, operator, title } = run;
  const assignment = work.writtenFor ?? work.assignment;
  const cause = assignment?.cause ?? 'task';
  const { restoring, phaseStart } = currentPiece(run) ?? {};
  if (restoring && restoring.from === phaseStart) return subjectsFor(commitStyle, 'Put back the changed tests', 'test');
  if (!assignment && !isFirstCommit(run))
    return subjectsFor(commitStyle, 'Keep changes found in the worktree', 'chore');
  if (cause === 'task' || isFirstCommit(run)) {
    if (assignment?.role !== 'write_tests') return subjectsFor(commitStyle, taskTitle(run, assignment));
    const [first, second] = subjectsFor(commitStyle, taskTitle(run, assignment), 'test');
    return [first, second].map((subject) => (subject.startsWith('test') ? subject : `${subject} (tests)`));
  }
  if (cause !== 'revision') return subjectsFor(commitStyle, FOLLOW_UPS[cause], cause === 'conflict' ? 'chore' : 'fix');
  // What the operator wrote was meant for the writer, and may not be fit to publish.
  return subjectsFor(commitStyle, `Revise (${operator.revisions.length}): ${title}`, 'fix');
}

const hasWritten = (step: Step): step is AgentStep => isWriterStep(step) && committedBy(step) !== null;

function trailersOf(run: RunRecord, writer: AgentStep | undefined): string {
  const credit = writer
    ? [
        `Countersign-Agent: ${writer.order.agent}`,
        `Countersign-Model: ${oneLine(writer.order.model ?? `${writer.order.engine} default`)}`,
      ]
    : [];
  return [`Countersign-Run: ${run.id}`, ...credit].join('\n');
}

/** The words that an earlier writer gave for what the next commit holds. */
export const standingMessage = (run: RunRecord): string | null =>
  run.work.messages.uncommitted ?? (isFirstCommit(run) ? run.work.messages.whole : null);

function operatorsMessages(run: RunRecord, by: string): Pick<CommitOrder, 'message' | 'otherMessages'> {
  const subjects = isFirstCommit(run)
    ? subjectsFor(run.commitStyle, run.title)
    : subjectsFor(run.commitStyle, `Edit by hand: ${run.title}`, 'fix');
  const trailers = `${trailersOf(run, undefined)}\nCountersign-Operator: ${oneLine(by)}`;
  const [message = '', ...otherMessages] = subjects.map((subject) => `${subject}\n\n${trailers}\n`);
  return { message, otherMessages };
}

/** The messages for a commit, unless its writer gives one. */
export function commitMessages(
  run: RunRecord,
  step: Step,
): Pick<CommitOrder, 'message' | 'otherMessages' | 'trailers' | 'isWriters'> {
  // Work that a writer left uncommitted is in the same commit, which then stays the writer's.
  if (step.order.kind === 'commit' && step.order.leftBy !== undefined && !run.work.uncommitted)
    return operatorsMessages(run, step.order.leftBy);
  const isWritersWork = (run.work.writtenFor ?? run.work.assignment) !== null;
  const trailers = trailersOf(run, isWritersWork ? run.steps.findLast(isWriterStep) : undefined);
  const standing = standingMessage(run);
  const [message = '', ...otherMessages] = [standing ?? [], fallbackSubjects(run)]
    .flat()
    .map((words) => `${words}\n\n${trailers}\n`);
  return { message, otherMessages, trailers, isWriters: standing !== null };
}

/** The subject and body for the run's whole change, without trailers: its writer's words, or else its title. */
export const runMessage = (run: RunRecord): string =>
  run.work.messages.whole ?? subjectsFor(run.commitStyle, run.title)[0];

export const mergeMessage = (run: RunRecord, subject: string): string =>
  `${subject}\n\n${run.title}\n\nCountersign-Run: ${run.id}\n`;

export const squashMessage = (run: RunRecord): string =>
  `${runMessage(run)}\n\n${trailersOf(run, run.steps.find(hasWritten))}\n`;

/** For the commit that puts the run on `into`. Linters of messages pass over "Merge … into …". */
export function landingMessage(run: RunRecord, strategy: RunSettings['merge']['strategy'], into: string): string {
  if (strategy === 'squash') return squashMessage(run);
  return `Merge "${runMessage(run).split('\n')[0]}" into ${into}\n\n${trailersOf(run, undefined)}\n`;
}
