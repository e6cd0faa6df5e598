// The request that a rerun submits: the run's own, with what the operator changed.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyLayer, type RerunChanges, type RerunRequest, type SubmitRequest } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isTakenBack, withdrawnWork } from '../../core/policy/dependencies.ts';

interface Runs {
  get(id: string): RunRecord;
}

export function holdsRejectedWork(run: RunRecord, runs: Runs): boolean {
  if (run.operator.control === 'merged') return isTakenBack(run);
  return (
    run.operator.control === 'rejected' ||
    withdrawnWork({ run, world: { run: (id) => runs.get(id) } })?.is === 'rejected'
  );
}

export function rerunRequestOf(run: RunRecord, runs: Runs): RerunRequest {
  const { task, title = null, acceptance = [], base } = run.request;
  const amendments = run.operator.revisions.flatMap((revision) => revision.acceptance);
  const leavesOut = run.flow.announced.reason === 'dependency_rejected';
  return {
    repo: run.folder ? join(run.repo, run.folder) : run.repo,
    task,
    title,
    acceptance: acceptance.map(
      (text, place) => amendments.findLast(({ id }) => id === `AC-${place + 1}`)?.text ?? text,
    ),
    mode: run.mode,
    // The base is named, so that the new run does not follow the user's checkout to another branch.
    base: base ?? run.baseRef,
    after: run.after.filter((id) => !leavesOut || !holdsRejectedWork(runs.get(id), runs)),
  };
}

/** False for steps that came from front matter or with the request, which no edit of the text can change. */
async function areStepsInText({ task, steps }: SubmitRequest): Promise<boolean> {
  const { parseTaskFile } = await import('../../task-files/task-file.ts');
  try {
    return isDeepStrictEqual(parseTaskFile('task.md', task).steps, steps);
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/** Whatever cannot be edited, such as the scope, the outputs and the issue, is kept. */
export async function requestForRerun(run: RunRecord, runs: Runs, changes: RerunChanges): Promise<SubmitRequest> {
  const same = rerunRequestOf(run, runs);
  const { steps, reviewLevel, settings, ...kept } = run.request;
  const { task = same.task, mode = same.mode, acceptance = same.acceptance, after = same.after } = changes;
  const keepsSteps = mode === 'checklist' && (task === same.task || !(await areStepsInText(run.request)));
  return {
    ...kept,
    repo: same.repo,
    task,
    mode,
    acceptance,
    after,
    title: (changes.title ?? same.title)?.trim() || undefined,
    base: (changes.base ?? same.base)?.trim() || undefined,
    steps: keepsSteps ? steps : undefined,
    reviewLevel: mode === 'checklist' ? reviewLevel : undefined,
    settings: changes.settings ? applyLayer(settings ?? {}, changes.settings) : settings,
  };
}
