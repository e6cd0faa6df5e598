// An item of a Markdown list is known by its words, so a reworded one starts anew beside the run of its old wording.
import type { RunState, RunSummary, SubmittedRun } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import type { TaskSet } from '../task-files/task-file.ts';
import type { Api } from './client.ts';
import type { Cli } from './context.ts';

const COSTS_NO_MORE: RunState[] = ['merged', 'rejected', 'stopped'];

/** A key is the list's format, the item's own key, and the list's folder unless it was pasted. */
const MARKDOWN_KEY = /^markdown:(?<item>\w+)(?<folder>@\w+)?/;
const partsOf = (key: string | null | undefined): Record<string, string | undefined> =>
  MARKDOWN_KEY.exec(key ?? '')?.groups ?? {};

async function runsOfBatch(api: Api, batch: string, cursor?: string): Promise<RunSummary[]> {
  const { runs, nextCursor } = await api.runs.list.query({ batch, limit: 200, cursor });
  return nextCursor ? [...runs, ...(await runsOfBatch(api, batch, nextCursor))] : runs;
}

/** If a list that is given again has started a run, names the batch's runs from such a list in its folder whose items it lacks. */
export async function warnOfUnlistedRuns(cli: Cli, list: TaskSet, submitted: SubmittedRun[]): Promise<void> {
  const started = submitted.find(({ alreadyInBatch }) => !alreadyInBatch);
  // Another list that is added to the batch lacks all the items of the first.
  const isGivenAgain = submitted.some(({ alreadyInBatch }) => alreadyInBatch);
  if (list.format !== 'markdown' || !started?.batch || !isGivenAgain) return;
  const api = await cli.api();
  const items = new Set([...list.tasks.map(({ key }) => partsOf(key).item), ...(list.closedKeys ?? [])]);
  const others = (await runsOfBatch(api, started.batch)).filter(
    ({ id, repo, state }) =>
      repo === started.repo && !COSTS_NO_MORE.includes(state) && !submitted.some((run) => run.id === id),
  );
  for (const { id, title } of others) {
    const { item, folder } = partsOf((await api.runs.get.query({ id })).batchKey);
    if (item === undefined || items.has(item) || folder !== partsOf(started.batchKey).folder) continue;
    cli.warn(
      `The batch's run ${id} ("${oneLine(title)}") has no item in this list. If you reworded that item, it now has two runs. End the old one with: countersign stop ${id}`,
    );
  }
}
