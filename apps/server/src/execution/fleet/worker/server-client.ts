import { openAsBlob } from 'node:fs';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { type Replies, type RequestOf, type Ticket, WORKER_API, type WorkerRoute } from '../protocol.ts';

/** The server refused the request, and repeating it would not help. */
export class RequestRefused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** For a request about a step, this means that the step is no longer this worker's. */
  get isFinal(): boolean {
    return [401, 403, 409].includes(this.status);
  }
}

class ServerUnavailable extends Error {}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const ErrorReply = z.object({ message: z.string() });

/** `fetch` reports a connection that fails or breaks off as a TypeError with a cause. */
const isOutage = (error: unknown): boolean =>
  error instanceof ServerUnavailable || (error instanceof TypeError && 'cause' in error);

/** A worker's HTTP requests to the server. Each is retried while the server is down, until its signal is aborted. */
export class ServerClient {
  private isDown = false;

  constructor(
    private readonly server: { url: string; token: string },
    private readonly tell: (message: string) => void,
  ) {}

  request<R extends keyof Replies>(route: R, request: RequestOf<R>, signal: AbortSignal): Promise<Replies[R]> {
    const read = (response: Response): Promise<Replies[R]> => response.json() as Promise<Replies[R]>;
    return this.postWithRetries(route, JSON.stringify(request), signal, read);
  }

  /** `take` starts over if the stream breaks off. */
  download<R extends Exclude<WorkerRoute, keyof Replies>>(
    route: R,
    request: RequestOf<R>,
    signal: AbortSignal,
    take: (stream: Readable) => Promise<void>,
  ): Promise<void> {
    return this.postWithRetries(route, JSON.stringify(request), signal, ({ body }) =>
      take(Readable.from(body ?? [], { objectMode: false })),
    );
  }

  async upload(ticket: Ticket, file: string, signal: AbortSignal): Promise<void> {
    const bundle = await openAsBlob(file, { type: 'application/x-git-bundle' });
    await this.postWithRetries(`upload?${new URLSearchParams(ticket)}`, bundle, signal, (response) => response.text());
  }

  private async postWithRetries<T>(
    path: string,
    body: string | Blob,
    signal: AbortSignal,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      // fetch never removes its listener from a signal, and the given signal lives long, so each attempt gets its own.
      const attempt = new AbortController();
      const abort = (): void => attempt.abort(signal.reason);
      signal.throwIfAborted();
      signal.addEventListener('abort', abort);
      try {
        const answer = await read(await this.post(path, body, attempt.signal));
        this.noteAvailability(false, `${this.server.url} answers again.`);
        return answer;
      } catch (error) {
        if (signal.aborted || !isOutage(error)) throw error;
        const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
        this.noteAvailability(
          true,
          `${this.server.url} does not answer (${code ?? message}). Trying again until it does.`,
        );
      } finally {
        signal.removeEventListener('abort', abort);
      }
      await sleep(pause, null, { signal });
    }
  }

  private async post(path: string, body: string | Blob, signal: AbortSignal): Promise<Response> {
    const { url, token } = this.server;
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url}${WORKER_API}/${path}`, { method: 'POST', headers, body, signal });
    if (response.ok) return response;
    const text = await response.text();
    if (response.status >= 502) throw new ServerUnavailable(`HTTP ${response.status}`);
    const isJson = response.headers.get('content-type')?.includes('json');
    const reason = isJson ? ErrorReply.safeParse(JSON.parse(text)).data?.message : undefined;
    throw new RequestRefused(
      response.status,
      reason ?? `${url} answered HTTP ${response.status}, and not like Countersign.`,
    );
  }

  private noteAvailability(isDown: boolean, message: string): void {
    if (isDown !== this.isDown) this.tell(message);
    this.isDown = isDown;
  }
}
