import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveEvent } from '@countersign/shared';
import { createTRPCClient, createWSClient, isTRPCClientError, wsLink } from '@trpc/client';
import { WebSocket } from 'ws';
import type { AppRouter } from '../api/router.ts';
import { type Api, connect, findServer, isOutage, type ServerAddress, Unreachable } from './client.ts';
import type { Cli } from './context.ts';

const RETRY_MS = 500;
const PATIENCE_MS = 15_000;

export interface Watcher<T> {
  /** Unless given, every run's events arrive. */
  runId?: string | undefined;
  /** Stored events after this one are replayed, across reconnections with no gap or repeat. */
  afterSeq: number;
  /** Ends the watch, which then rejects. */
  signal?: AbortSignal;
  /** Returns whether `check` should be called again. */
  onEvents(events: LiveEvent[]): boolean;
  /** Called on each connection and whenever `onEvents` asks, never twice at once. Returning a value ends the watch. */
  check(api: Api): Promise<T | undefined>;
}

function openSocket({ url, token }: ServerAddress, onClose: () => void): ReturnType<typeof createWSClient> {
  class SignedSocket extends WebSocket {
    constructor(address: string) {
      super(address, { headers: { authorization: `Bearer ${token}` }, handshakeTimeout: PATIENCE_MS });
    }
  }
  return createWSClient({
    url: `${url.replace(/^http/, 'ws')}/trpc`,
    // tRPC uses only what `ws` shares with the browser's class.
    WebSocket: SignedSocket as unknown as typeof globalThis.WebSocket,
    keepAlive: { enabled: true, intervalMs: PATIENCE_MS, pongTimeoutMs: PATIENCE_MS },
    onClose,
    onError: onClose,
  });
}

/** Watches over a single connection. Rejects with `Unreachable` if the connection ends before the watch does. */
async function watchOnce<T>(address: ServerAddress, watcher: Watcher<T>, position: { seq: number }): Promise<T> {
  const api = connect(address);
  // A refused websocket gives no reason, so a plain query goes first to report a bad token or address.
  await api.session.me.query();
  let failure: Error | undefined;
  let due = false;
  let wake = (): void => undefined;
  const fail = (error: Error): void => {
    failure ??= error;
    wake();
  };
  const requestCheck = (): void => {
    due = true;
    wake();
  };
  const lost = (): void => fail(new Unreachable('The connection to the server ended.'));
  watcher.signal?.throwIfAborted();
  watcher.signal?.addEventListener('abort', lost);
  const socket = openSocket(address, lost);
  const subscription = createTRPCClient<AppRouter>({ links: [wsLink({ client: socket })] }).events.live.subscribe(
    { runId: watcher.runId, lastEventId: String(position.seq) },
    {
      onStarted: requestCheck,
      onData({ data: events }) {
        for (const event of events) if ('seq' in event) position.seq = event.seq;
        if (watcher.onEvents(events)) requestCheck();
      },
      onError: (error) => (isTRPCClientError(error) && error.data ? fail(error) : lost()),
      onComplete: lost,
    },
  );
  try {
    while (!failure) {
      if (due) {
        due = false;
        const result = await watcher.check(api);
        if (result !== undefined) return result;
      } else await new Promise<void>((resolve) => (wake = resolve));
    }
    throw failure;
  } finally {
    watcher.signal?.removeEventListener('abort', lost);
    subscription.unsubscribe();
    await socket.close();
  }
}

/** Follows the server's events for as long as it takes. A restarted server is looked up afresh, as its port may differ. */
export async function watch<T>(cli: Cli, watcher: Watcher<T>): Promise<T> {
  const position = { seq: watcher.afterSeq };
  let disconnected = false;
  const check = (api: Api): Promise<T | undefined> => {
    if (disconnected) cli.err.line('The server is back.');
    disconnected = false;
    return watcher.check(api);
  };
  for (;;) {
    try {
      return await watchOnce(await findServer(cli.home, cli.env), { ...watcher, check }, position);
    } catch (error) {
      if (watcher.signal?.aborted || !isOutage(error)) throw error;
      if (!disconnected) cli.err.line('Lost the server. Waiting for it to come back; Ctrl-C leaves the run as it is.');
      disconnected = true;
      await sleep(RETRY_MS);
    }
  }
}
