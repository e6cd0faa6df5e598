import type { ActionPreview, ActionReceipt, ActionRequest, RunSummary } from '@countersign/shared';
import { procedureOf, startsNewRun } from '@countersign/shared';
import { useThrottledValue } from '@mantine/hooks';
import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useStore } from 'zustand';
import { createSavedStore } from '../ui/saved-store.ts';
import { api, newRequestId } from './client.ts';
import { cacheRun, runCache } from './runs.ts';

/** An action, and its run as the operator saw it. */
export interface Intent {
  seen: RunSummary;
  request: ActionRequest;
}

interface Attempt {
  key: string;
  identity: { requestId: string; seen: number };
}

const ATTEMPTS_KEPT = 20;
const PREVIEW_INTERVAL_MS = 300;

/** Requests that have not succeeded, as far as this page knows. One whose reply was lost has. */
const unconfirmed = createSavedStore<Attempt[]>('unconfirmed-actions', []);

/** The same request for the same version of a run is a repeat. So is the same steer, rerun or follow-up, whose page follows the run. */
function attemptAt({ seen, request }: Intent): Attempt {
  const version = request.action === 'steer' || startsNewRun(request.action) ? null : seen.version;
  const key = JSON.stringify([seen.id, request, version]);
  const { value } = unconfirmed.getState();
  const earlier = value.find((attempt) => attempt.key === key);
  if (earlier) return earlier;
  const attempt = { key, identity: { requestId: newRequestId(), seen: seen.version } };
  unconfirmed.setState({ value: [...value, attempt].slice(-ATTEMPTS_KEPT) });
  return attempt;
}

/** Every action goes through here: it names the version that was seen, and is carried out once however often it is sent. */
export async function sendAction(intent: Intent): Promise<ActionReceipt> {
  const { action, ...body } = intent.request;
  const { key, identity } = attemptAt(intent);
  const procedure = api.runs[procedureOf(action)];
  // `ActionRequest` pairs each action with its body, but the compiler loses the pairing once they are apart.
  const receipt: ActionReceipt = await procedure.mutate({ id: intent.seen.id, ...body, ...identity } as never);
  unconfirmed.setState(({ value }) => ({ value: value.filter((attempt) => attempt.key !== key) }));
  cacheRun(receipt);
  return receipt;
}

/** The words of a reason or message change nothing about the effect, so a preview need not wait for them or follow them. */
function withoutProse(request: ActionRequest): object {
  return { ...request, ...('reason' in request && { reason: '…' }), ...('message' in request && { message: '…' }) };
}

/** What the actions would do, one after the other. The server is asked again whenever one of their runs changes. */
export function usePreviews(intents: Intent[]): UseQueryResult<ActionPreview[]> {
  const versions = useStore(runCache, ({ runs }) => intents.map(({ seen }) => runs.get(seen.id)?.version).join());
  const actions = intents.map(({ seen, request }) => ({ ...withoutProse(request), id: seen.id, seen: seen.version }));
  const asked = useThrottledValue(JSON.stringify({ actions, versions }), PREVIEW_INTERVAL_MS);
  const input: Parameters<typeof api.runs.preview.mutate>[0] = { actions: JSON.parse(asked).actions };
  return useQuery({
    queryKey: ['preview', asked],
    queryFn: async ({ signal }) => (await api.runs.preview.mutate(input, { signal })).previews,
    enabled: input.actions.length > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
