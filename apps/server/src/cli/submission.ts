import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import {
  applyLayer,
  type Mode,
  type Run,
  type RunSettingsLayer,
  SubmitRequest,
  type SubmittedRun,
} from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import { explainIssues } from '../settings/problems.ts';
import type { TaskFile } from '../task-files/task-file.ts';
import { type Api, isOutage } from './client.ts';

import { catchingInterruption } from './signals.ts';

/** The flags of `run` that become fields of the request. */
export interface RequestFlags {
  repo?: string;
  issue?: number;
  base?: string;
  title?: string;
  mode?: Mode;
  priority?: number;
  accept?: string[];
  output?: string[];
  scope?: string[];
  /** False for `--no-after`. */
  after?: string[] | false;
  batch?: string;
  requestId?: string;
}

/**
 * A task that is ready to submit. `after` holds ids of other tasks in its list; `request.after` holds ids of runs.
 */
export interface PreparedTask {
  id: string | null;
  /** As `TaskFile` has it. Null for a task that is given as text. */
  key: string | null;
  after: string[];
  request: SubmitRequest;
}

type Task = Pick<TaskFile, 'task'> & Partial<TaskFile>;

/** Flags outrank the file on a single value, and add to its lists. */
export function prepareTask(task: Task, flags: RequestFlags, settings: RunSettingsLayer): PreparedTask {
  const mode = flags.mode ?? task.mode ?? 'direct';
  const place = task.path ? `${task.path}: ` : '';
  if (mode === 'checklist' && !task.steps?.length)
    throw new Refusal(
      'invalid',
      `${place}A checklist needs steps. Give a --file that has "### Step N: Name" headings.`,
    );
  const request = SubmitRequest.safeParse({
    repo: resolve(flags.repo ?? task.repo ?? '.'),
    task: task.task,
    title: flags.title ?? task.title,
    acceptance: [...(task.acceptance ?? []), ...(flags.accept ?? [])],
    outputs: [...(task.outputs ?? []), ...(flags.output ?? [])],
    scope: [...(task.scope ?? []), ...(flags.scope ?? [])],
    after: flags.after || [],
    base: flags.base ?? task.base,
    priority: flags.priority ?? task.priority,
    mode,
    ...(mode === 'checklist' && { steps: task.steps, reviewLevel: task.reviewLevel ?? undefined }),
    settings: applyLayer(task.settings ?? {}, settings),
    tightenOnly: task.tightenOnly,
    issue: flags.issue,
    ...(flags.batch !== undefined && {
      batch: flags.batch,
      batchKey: task.key ?? (flags.issue && `issue:${flags.issue}`),
    }),
    requestId: flags.requestId,
  });
  if (!request.success) throw new Refusal('invalid', `${place}${explainIssues(request.error, SubmitRequest)}`);
  return { id: task.id ?? null, key: task.key ?? null, after: task.after ?? [], request: request.data };
}

/** A run's branch shows this much of its id. */
const SHORTEST_RUN_ID = 8;

/**
 * Looks up a single file's unfinished dependencies as runs, because the tasks that they name are not being submitted.
 */
export async function dependenciesAsRuns(api: Api, path: string, ids: string[]): Promise<string[]> {
  const refuse = (id: string, why: string): never => {
    throw new Refusal(
      'invalid',
      `${path} comes after ${id}: ${why}\nSubmit the folder that holds both, name the run with --after, or start regardless with --no-after.`,
    );
  };
  const asRun = async (id: string): Promise<Run> => {
    // A task's id, such as 1 or b, may by chance be how some run's id begins.
    if (id.length < SHORTEST_RUN_ID) refuse(id, 'That task is not being submitted.');
    return api.runs.get.query({ id }).catch((error: unknown) => {
      if (isOutage(error)) throw error;
      return refuse(id, (error as Error).message);
    });
  };
  return (await Promise.all(ids.map(asRun))).map(({ id }) => id);
}

/** `submissions` are in dependency order. Each has its own request id, so a repeat adds only what is missing. */
export async function submitInOrder(api: Api, submissions: PreparedTask[]): Promise<SubmittedRun[]> {
  const requestId = submissions[0]?.request.requestId ?? randomUUID();
  const runs = new Map<string | null, SubmittedRun>();
  const howToGoOn = (): string =>
    `${runs.size} of ${submissions.length} tasks were submitted. To add the rest, repeat the command with --request-id ${requestId}`;
  // The request under way is left to finish, so that the count is true.
  await catchingInterruption(async (interruption) => {
    for (const { id, after, request } of submissions) {
      if (interruption.aborted) throw new Refusal('invalid', `Interrupted. ${howToGoOn()}`);
      const earlier = [...(request.after ?? []), ...after.flatMap((other) => runs.get(other)?.id ?? [])];
      try {
        runs.set(id, await api.runs.submit.mutate({ ...request, after: earlier, requestId: `${requestId}:${id}` }));
      } catch (error) {
        throw new Refusal('invalid', `${id}: ${(error as Error).message}${runs.size > 0 ? `\n${howToGoOn()}` : ''}`);
      }
    }
  });
  return [...runs.values()];
}
