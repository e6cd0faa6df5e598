import type { Heartbeat, Overview, RunSummary } from '@countersign/shared';
import { createStore } from 'zustand';
import { withHeartbeats, withRuns } from './board.ts';
import { api, queryClient, socket, trpc } from './client.ts';
import { board } from './runs.ts';

const RESUBSCRIBE_MS = 2000;
const LOG_REFRESH_MS = 500;

export const connection = createStore<'connecting' | 'live' | 'lost'>(() => 'connecting');
export const overview = createStore<Overview | null>(() => null);

interface Batch {
  runs: RunSummary[];
  overview: Overview;
  heartbeats: Heartbeat[];
}

let isLogRefreshDue = false;

/** The feed, the audit log and the insights grow only when something else changes. A burst of changes is one refresh. */
function refreshLogsSoon(): void {
  if (isLogRefreshDue) return;
  isLogRefreshDue = true;
  setTimeout(() => {
    isLogRefreshDue = false;
    for (const log of [trpc.events.feed.pathFilter(), trpc.audit.pathFilter(), trpc.insights.pathFilter()])
      void queryClient.invalidateQueries(log);
  }, LOG_REFRESH_MS);
}

function receive(batch: Batch): void {
  const isFirst = connection.getState() !== 'live';
  const known = isFirst ? { ...board.getState(), beats: new Map() } : board.getState();
  board.setState(withRuns(withHeartbeats(known, batch.heartbeats, Date.now()), batch.runs));
  const overviewChanged = JSON.stringify(batch.overview) !== JSON.stringify(overview.getState());
  if (overviewChanged) overview.setState(batch.overview);
  if (isFirst) {
    connection.setState('live');
    void catchUp();
  } else if (overviewChanged || batch.runs.length > 0) refreshLogsSoon();
}

/** Every change from here on arrives in a batch, so what is fetched from now on leaves no gap. */
async function catchUp(): Promise<void> {
  // What never changes is not fetched again, so it must be left to arrive.
  await queryClient.cancelQueries({ predicate: (query) => !query.isStatic() });
  await queryClient.invalidateQueries();
}

function lose(): void {
  connection.setState('lost');
  // A refused socket does not say why. If the token was revoked, this leads to the sign-in page.
  void queryClient.invalidateQueries(trpc.session.me.queryFilter(), { cancelRefetch: false });
}

/** Keeps the board and the overview current until the returned function is called. */
export function goLive(): () => void {
  let retry: ReturnType<typeof setTimeout> | undefined;
  const subscribe = (): { unsubscribe(): void } =>
    api.views.live.subscribe(undefined, { onData: receive, onError: subscribeAgain, onComplete: subscribeAgain });
  function subscribeAgain(): void {
    lose();
    clearTimeout(retry);
    retry = setTimeout(() => {
      views = subscribe();
    }, RESUBSCRIBE_MS);
  }
  let views = subscribe();
  const states = socket.connectionState.subscribe({
    next: ({ state, error }) => {
      if (state === 'connecting' && (error || connection.getState() === 'live')) lose();
    },
  });
  return () => {
    states.unsubscribe();
    views.unsubscribe();
    clearTimeout(retry);
    connection.setState('connecting');
  };
}
