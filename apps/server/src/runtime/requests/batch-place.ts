// Finds out whether a batch has a task already.
import type { RunRecord, Submission } from '../../core/model/run.ts';
import { type TaskIdentity, taskIdentityOf } from '../../core/policy/batches.ts';
import { isSameTask, withOnlyNewBoxes } from '../../core/policy/repeated-tasks.ts';
import { digest } from '../../hash.ts';
import type { Runtime } from '../runtime.ts';

/** The id of the batch's latest run of the task, or else what to submit. */
export async function placeInBatch(
  { store, runs, repositories }: Pick<Runtime, 'store' | 'runs' | 'repositories'>,
  batch: string,
  submission: Submission,
): Promise<string | Submission> {
  const sharing = (part: keyof TaskIdentity, task: Submission): RunRecord[] => {
    const value = taskIdentityOf(task, digest)[part];
    return value === null ? [] : store.runs.ofTask(batch, part, value).map((id) => runs.get(id));
  };
  const own = (found: RunRecord[]): Promise<RunRecord[]> => repositories.ownAmong(submission.repo, found);

  // The same words count before the same key, since a list may be numbered anew.
  const withWords = (await own(sharing('content', submission))).at(-1);
  // A rerun in other words keeps the key, and takes the place of the run that has the list's words.
  if (withWords) return (sharing('key', withWords).at(-1) ?? withWords).id;

  // Each further task that comes with one key is stored under that key and its number.
  for (let number = 1, task = submission; ; number++) {
    const withKey = sharing('key', task);
    if (withKey.length === 0) return task;
    const earlier = await own(withKey);
    const latest = earlier.at(-1);
    if (latest && earlier.some((run) => isSameTask(run, task))) return withOnlyNewBoxes(task, earlier) ?? latest.id;
    task = { ...task, request: { ...task.request, batchKey: `${submission.request.batchKey}#${number + 1}` } };
  }
}
