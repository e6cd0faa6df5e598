import {
  applyLayer,
  type ListedTask,
  type ReadListRequest,
  type SubmitRequest,
  type SubmittedRun,
  type TaskListView,
} from '@countersign/shared';
import { useDebouncedValue } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { api } from '../../live/client.ts';
import { cacheRun } from '../../live/runs.ts';
import { discardDraft, useDraft } from '../../ui/drafts.ts';
import type { FormFailure } from '../../ui/form.tsx';
import type { Choices } from './form.ts';

const TYPING_PAUSE_MS = 300;
const DRAFT = 'new-list';

export interface ListForm {
  /** Null until the user chooses, when the latest repository is offered. */
  repo: string | null;
  source: 'text' | 'path';
  text: string;
  path: string;
  each: boolean;
  batch: string;
  /** The batch's limit, as typed. */
  batchUsd: string;
  /** Keys of tasks, so they hold while the list is edited. */
  unticked: string[];
  /** By the repository's path. */
  choices: Record<string, Choices>;
  /** The runs of a submission that failed part of the way, by repository and key. They are not started again. */
  started: Record<string, string>;
}

const EMPTY: ListForm = {
  repo: null,
  source: 'text',
  text: '',
  path: '',
  each: false,
  batch: '',
  batchUsd: '',
  unticked: [],
  choices: {},
  started: {},
};

export function useListForm(): { form: ListForm; change(changed: Partial<ListForm>): void; discard(): void } {
  const [saved, save] = useDraft(DRAFT, EMPTY);
  const form = { ...EMPTY, ...saved };
  return { form, change: (changed) => save({ ...form, ...changed }), discard: () => discardDraft(DRAFT) };
}

interface Reading {
  list: TaskListView | undefined;
  failure: FormFailure | null;
  /** What is shown belongs to what is typed now. */
  isCurrent: boolean;
}

export function useReading({ source, text, path, each }: ListForm, repo: string): Reading {
  const given = source === 'text' ? text : path.trim();
  const typed = JSON.stringify({ repo, each, [source]: given });
  const [asked] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const isGiven = repo !== '' && given.trim() !== '';
  const { data, error, isFetching } = useQuery({
    queryKey: ['list', asked],
    queryFn: ({ signal }) => api.lists.read.mutate(JSON.parse(asked) as ReadListRequest, { signal }),
    enabled: isGiven && asked === typed,
    gcTime: 0,
    staleTime: 0,
    // The file may have been edited in another window.
    refetchOnWindowFocus: true,
    placeholderData: (last) => last,
  });
  return {
    list: isGiven && !error ? data : undefined,
    failure: isGiven ? error : null,
    isCurrent: asked === typed && !isFetching,
  };
}

interface Submission {
  /** What the form gives to every task. */
  common: Pick<SubmitRequest, 'base' | 'after' | 'settings' | 'batch'>;
  /** The same for a repeat of this submission. */
  requestId: string;
  startedAs(task: ListedTask): string | undefined;
  onStarted(task: ListedTask, run: SubmittedRun): void;
}

/** `tasks` are in dependency order. */
export async function submitList(
  tasks: ListedTask[],
  { common, requestId, startedAs, onStarted }: Submission,
): Promise<void> {
  const runs = new Map<string, string>();
  for (const task of tasks) {
    const { id, key, after, request } = task;
    const start = async (): Promise<string> => {
      const run = await api.runs.submit.mutate({
        ...request,
        base: common.base ?? request.base,
        settings: applyLayer(request.settings ?? {}, common.settings ?? {}),
        after: [...(common.after ?? []), ...after.flatMap((other) => runs.get(other) ?? [])],
        ...(common.batch && { batch: common.batch, batchKey: key }),
        requestId: `${requestId}:${id}`.slice(0, 200),
      });
      cacheRun(run);
      onStarted(task, run);
      return run.id;
    };
    runs.set(id, startedAs(task) ?? (await start()));
  }
}
