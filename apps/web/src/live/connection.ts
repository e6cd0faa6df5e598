import type { Heartbeat, Overview, RunSummary } from '@countersign/shared';
import { createStore } from 'zustand';
import { api, queryClient, socket, trpc } from './client.ts';
import { withHeartbeats, withRuns } from './run-cache.ts';
import { runCache } from './runs.ts';

const RESUBSCRIBE_MS = 2000;
const LOG_REFRESH_MS = 500;
/** How many times as long as a fetch took the server is left alone before the next. */
const REST_PER_FETCH = 4;
const LONGEST_REST_MS = 5000;

export const connection = createStore<'connecting' | 'live' | 'lost'>(() => 'connecting');
export const overview = createStore<Overview | null>(() => null);
/** The runs of the latest batch that changed their state before the page had loaded them. */
export const changedUnseen = createStore<{ runs: RunSummary[] }>(() => ({ runs: [] }));

interface LiveBatch {
  runs: RunSummary[];
  changedState: string[];
  overview: Overview;
  heartbeats: Heartbeat[];
}

/** These have no live updates, so they are fetched again once after a burst of changes. */
const NOT_LIVE = [
  trpc.events.feed,
  trpc.audit,
  trpc.digest,
  trpc.batches,
  trpc.insights,
  trpc.runs.related,
  trpc.runs.groups,
  trpc.runs.mergeQueues,
];

/** Gives a function that has `refresh` called soon. A slow one, such as a digest of thousands of runs, is called less often. */
function paced(refresh: () => Promise<void>): () => void {
  let [isDue, isBusy] = [false, false];
  async function refreshWhileDue(): Promise<void> {
    isBusy = true;
    for (let tookMs = 0; isDue; ) {
      const restMs = Math.min(Math.max(LOG_REFRESH_MS, REST_PER_FETCH * tookMs), LONGEST_REST_MS);
      await new Promise((done) => setTimeout(done, restMs));
      isDue = false;
      const start = performance.now();
      await refresh();
      tookMs = performance.now() - start;
    }
    isBusy = false;
  }
  return () => {
    isDue = true;
    if (!isBusy) void refreshWhileDue();
  };
}

const logRefreshes = NOT_LIVE.map((log) => paced(() => queryClient.invalidateQueries(log.pathFilter())));

function refreshLogsSoon(): void {
  for (const refreshSoon of logRefreshes) refreshSoon();
}

function applyBatch(batch: LiveBatch): void {
  const isFirst = connection.getState() !== 'live';
  const known = isFirst ? { ...runCache.getState(), heartbeats: new Map() } : runCache.getState();
  runCache.setState(withRuns(withHeartbeats(known, batch.heartbeats, Date.now()), batch.runs));
  const changed = new Set(batch.changedState);
  const unseen = batch.runs.filter(({ id }) => changed.has(id) && !known.runs.has(id));
  if (unseen.length > 0) changedUnseen.setState({ runs: unseen });
  const overviewChanged = JSON.stringify(batch.overview) !== JSON.stringify(overview.getState());
  if (overviewChanged) overview.setState(batch.overview);
  if (isFirst) {
    connection.setState('live');
    void refetchQueries();
  } else if (overviewChanged || batch.runs.length > 0) refreshLogsSoon();
}

/** Called once the socket is live, to fetch what changed while it was not. Later changes arrive in batches. */
async function refetchQueries(): Promise<void> {
  // A static query is never refetched, so cancelling it would leave it without data.
  await queryClient.cancelQueries({ predicate: (query) => !query.isStatic() });
  await queryClient.invalidateQueries();
}

function markConnectionLost(): void {
  connection.setState('lost');
  // A refused socket does not say why. If the token was revoked, this leads to the sign-in page.
  void queryClient.invalidateQueries(trpc.session.me.queryFilter(), { cancelRefetch: false });
}

/** Starts a subscription, and starts it again whenever it ends, until the returned function is called. */
export function staySubscribed(
  subscribe: (onEnd: { onError(): void; onComplete(): void }) => { unsubscribe(): void },
  onLost?: () => void,
): () => void {
  let retry: ReturnType<typeof setTimeout> | undefined;
  const start = (): { unsubscribe(): void } => subscribe({ onError: startAgain, onComplete: startAgain });
  function startAgain(): void {
    onLost?.();
    clearTimeout(retry);
    retry = setTimeout(() => {
      subscription = start();
    }, RESUBSCRIBE_MS);
  }
  let subscription = start();
  return () => {
    subscription.unsubscribe();
    clearTimeout(retry);
  };
}

/** Keeps the run cache and the overview current until the returned function is called. */
export function startLiveUpdates(): () => void {
  const unsubscribe = staySubscribed(
    (onEnd) => api.views.live.subscribe(undefined, { onData: applyBatch, ...onEnd }),
    markConnectionLost,
  );
  const states = socket.connectionState.subscribe({
    next: ({ state, error }) => {
      if (state === 'connecting' && (error || connection.getState() === 'live')) markConnectionLost();
    },
  });
  return () => {
    states.unsubscribe();
    unsubscribe();
    connection.setState('connecting');
  };
}
