// What a writer is to do now, for each cause of an assignment.

import type { Revision } from '@countersign/shared';
import type { Assignment, RunRecord } from '../model/run.ts';
import { refusedPush } from '../policy/history.ts';
import type { Evidence } from './evidence.ts';
import { failedCheck } from './failed-check.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { openFindings, rejectionText } from './objections.ts';
import { revisionText } from './sections.ts';
import { answeredDispute, plannedTaskRequest } from './task-tests.ts';

const MEND_THE_CAUSE =
  'Find the cause and mend it. Do not delete, skip or weaken a test or a check to make it pass. Correct a test only if it expects what the task does not want, and say so in your summary.';

/** Several reviewers of a pull request can ask for changes at one reading. */
export const pendingRevisions = ({ operator: { revisions } }: RunRecord): Revision[] =>
  revisions.filter(({ at }) => at === revisions.at(-1)?.at);

/** What the other side of a conflict was for. */
function otherChanges({ incoming }: Evidence): BriefText {
  const tasks = [...new Set(incoming.flatMap(({ task }) => task ?? []))];
  return paragraphs(
    incoming.length > 0 &&
      paragraphs(
        'The other side comes from these commits, newest first:',
        fenced(bullets(incoming.map(({ message }) => message))),
      ),
    tasks.length > 0 &&
      paragraphs(
        'Other agents made them for these tasks, which are not yours to do:',
        ...tasks.map((task) => fenced(task)),
      ),
  );
}

function request(run: RunRecord, assignment: Assignment, evidence: Evidence): BriefText {
  const revision = run.operator.revisions.at(-1);
  const pending = pendingRevisions(run);
  switch (assignment.cause) {
    case 'task':
      return plannedTaskRequest(run, assignment);
    case 'checks':
      return paragraphs(failedCheck(run) ?? 'A check failed.', MEND_THE_CAUSE);
    case 'hook':
      return paragraphs(
        "The repository's commit hook refused your changes, which are still in the worktree. It said:",
        fenced(run.work.uncommitted?.output ?? ''),
        MEND_THE_CAUSE,
        "If it objects to the message, give one that it accepts as `commitMessage`. If it objects to the branch's name or wants a sign-off, change nothing: the operator is asked.",
      );
    case 'guard':
      return paragraphs(
        'Your changes were not committed, and are still in the worktree. These files may not go into a commit as they are:',
        fenced(run.work.uncommitted?.output ?? ''),
        'Have code read a secret from the environment or from a file that git ignores, and use made-up values in tests and docs. Do not encode or split a secret to get it past this. Delete a huge file, or add it to `.gitignore`; if the task needs it and the repository uses Git LFS, track it there. Keep the rest of the work.',
      );
    case 'push':
      return paragraphs(
        "The checks and the review pass, but the repository's pre-push hook refused the branch. It said:",
        fenced(refusedPush(run)?.output ?? run.work.uncommitted?.output ?? ''),
        MEND_THE_CAUSE,
        'Change only files. The commits that were refused are replaced for you.',
      );
    case 'ci':
      return paragraphs(
        "The checks pass here, but the pull request's own fail. Their output:",
        fenced(run.forge.pullRequest?.ciOutput ?? ''),
        MEND_THE_CAUSE,
      );
    case 'conflict':
      return paragraphs(
        'Other work has been merged into this worktree, and these files conflict:',
        bullets(run.merge.conflicts),
        otherChanges(evidence),
        'In each conflict the first side, `HEAD`, is the work on your task. Edit the files so that both changes do what they were meant to, and remove every conflict marker. Do not abort the merge; it is concluded for you.',
        'Then look at the files that merged cleanly, where one side may use what the other renamed or removed.',
        'A binary file, or one that a side deleted or moved, shows no markers. Decide on each: write it, delete it, or `touch` it to keep it as it is. Staging it decides nothing.',
        run.work.uncommitted?.status === 'unresolved' ? fenced(run.work.uncommitted.output) : null,
      );
    case 'actions':
      return 'Every part of the plan is written. Deal with each open action above. If one is needed and you cannot do it, leave it open and say why in your summary: the operator is then asked.';
    case 'review':
      return paragraphs(rejectionText(run), openFindings(run));
    case 'revision':
      return paragraphs(
        revision?.question && `The agent before you stopped to ask: ${revision.question}`,
        'The operator says:',
        ...pending.map(revisionText),
        'Do that, and finish whatever is due now and still undone.',
        failedCheck(run),
        openFindings(run),
      );
  }
}

function earlierWork({ work: { uncommitted } }: RunRecord, { cause, from }: Assignment, head: string): BriefText {
  const wasRefused = uncommitted?.status === 'refused' || uncommitted?.status === 'rejected';
  if (wasRefused && cause !== 'guard' && cause !== 'hook') {
    return paragraphs(
      'The worktree holds earlier work whose commit was refused. Go on from there, and mend this too:',
      fenced(uncommitted.output),
    );
  }
  return (
    !wasRefused &&
    head !== from &&
    'An earlier call began on this and was cut short. Its work is committed; go on from there.'
  );
}

export const requestSection = (run: RunRecord, assignment: Assignment, head: string, evidence: Evidence): BriefText =>
  section(
    'What to do now',
    request(run, assignment, evidence),
    answeredDispute(run, assignment),
    earlierWork(run, assignment, head),
  );
