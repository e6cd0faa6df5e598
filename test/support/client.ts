import { once } from 'node:events';
import type { AppRouter } from '@countersign/server/router';
import type { LiveEvent, StoredEvent } from '@countersign/shared';
import { createTRPCClient, httpLink } from '@trpc/client';
import { WebSocket } from 'ws';
import { until } from './until.ts';

/** One subscription on a socket of its own, spoken by hand so that a test sees the frames and can misbehave. */
export class Subscription<Batch> {
  readonly batches: Batch[] = [];
  /** The id of the latest tracked batch. */
  lastEventId?: string;
  error?: { message: string; data: { code: string } };
  started = false;

  constructor(readonly socket: WebSocket) {
    socket.on('message', (frame) => {
      if (String(frame) === 'PING') return socket.send('PONG');
      const { result, error } = JSON.parse(String(frame));
      this.error ??= error;
      this.started ||= result?.type === 'started';
      if (result?.type !== 'data') return;
      this.lastEventId = result.id;
      this.batches.push(result.id === undefined ? result.data : result.data.data);
    });
  }

  get closed() {
    return this.socket.readyState === WebSocket.CLOSED;
  }
}

export class Listener extends Subscription<LiveEvent[]> {
  get events() {
    return this.batches.flat();
  }

  get stored() {
    return this.events.filter((event): event is StoredEvent => 'seq' in event);
  }
}

/** The three ways into the API, with one caller's headers. */
export class Client {
  readonly trpc;
  readonly #sockets: WebSocket[] = [];

  constructor(
    private readonly server: { url: string },
    private readonly headers: Record<string, string>,
  ) {
    // The server's address is known only once it has started.
    const link = httpLink({ url: '/trpc', headers, fetch: (path, init) => fetch(`${server.url}${path}`, init) });
    this.trpc = createTRPCClient<AppRouter>({ links: [link] });
  }

  /** For any path of the server. */
  fetch(path: string, init: RequestInit = {}) {
    return fetch(`${this.server.url}${path}`, { ...init, headers: { ...this.headers, ...init.headers } });
  }

  /** For a path under /api/v1. */
  async rest(method: string, path: string, body?: object) {
    const response = await this.fetch(`/api/v1${path}`, { method, body: body && JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  }

  /** Signs in as the dashboard does, and gives the headers that carry the session. */
  async signIn(token: string) {
    const reply = await this.fetch('/session', { method: 'POST', body: JSON.stringify({ token }) });
    return { 'countersign-session': (await reply.json()).session as string };
  }

  /** Rejects, with the status in its message, if the upgrade is refused. */
  async connect(headers: Record<string, string> = {}) {
    const url = `${this.server.url.replace('http', 'ws')}/trpc`;
    const socket = new WebSocket(url, { headers: { ...this.headers, ...headers } });
    this.#sockets.push(socket);
    await once(socket, 'open');
    // A server that is killed resets the connection, which `Subscription.closed` shows.
    return socket.on('error', () => socket.terminate());
  }

  async subscribe<Batch>(path: string, input?: object) {
    return begin(new Subscription<Batch>(await this.connect()), path, input);
  }

  /** Follows `events.live`. */
  async listen(input: { runId?: string; lastEventId?: string } = {}) {
    return begin(new Listener(await this.connect()), 'events.live', input);
  }

  close() {
    for (const socket of this.#sockets) socket.terminate();
  }
}

async function begin<S extends Subscription<unknown>>(subscription: S, path: string, input?: object) {
  subscription.socket.send(JSON.stringify({ id: 1, method: 'subscription', params: { path, input } }));
  await until(`${path} to start`, () => subscription.started || subscription.error);
  return subscription;
}
