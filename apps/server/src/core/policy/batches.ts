// A batch is a name that runs share. Its limit and its last rest are shared facts; all else is read off its runs.
import type { Digest } from '@countersign/shared';
import { countsOf, oneLine } from '@countersign/shared/wording';
import type { RunRecord, Submission } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import type { BatchRest } from '../model/streams.ts';
import type { World } from '../model/world.ts';

/** Within a batch, a task is known by its content, or else by its key. */
export interface TaskIdentity {
  key: string | null;
  content: string;
}

export function taskIdentityOf({ repoId, folder, title, request }: Submission, digest: World['digest']): TaskIdentity {
  const { batchKey, task, acceptance = [], steps = [] } = request;
  const inPlace = (...parts: unknown[]): string => digest(JSON.stringify([repoId, folder ?? '', ...parts]));
  return {
    key: batchKey === undefined ? null : inPlace(batchKey),
    content: inPlace(title, oneLine(task), acceptance, steps),
  };
}

/** Whether the run will move without a person. */
export function goesOnByItself(run: RunRecord, runOf: World['run'], asked = new Set<string>()): boolean {
  if (asked.has(run.id) || run.operator.archived) return false;
  asked.add(run.id);
  const { state, reason } = statusOf(run);
  if (reason === 'dependency') return run.after.some((id) => goesOnByItself(runOf(id), runOf, asked));
  if (state === 'waiting') return reason !== 'batch_budget';
  return state === 'queued' || liveSteps(run).length > 0 || state === 'running';
}

export function restOf(digest: Digest, batch: string, totals: Pick<BatchRest, 'runs' | 'calls'>): BatchRest {
  return {
    type: 'batch_rest',
    batch,
    ...totals,
    counts: countsOf(digest),
    cost: digest.cost,
    limitSpent: digest.spentBatches.length > 0,
    asking: digest.needsYou.map(({ id }) => id),
  };
}

/** What an operator merges, rejects or archives in the morning is no news to them. Agents' work and new questions are. */
export const isNews = (now: BatchRest, last: BatchRest | null): boolean =>
  last === null || now.runs > last.runs || now.calls > last.calls || now.asking.some((id) => !last.asking.includes(id));
