import { openAsBlob } from 'node:fs';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { type Call, type Replies, type RequestOf, type Ticket, WORKER_API } from '../protocol.ts';

/** The control plane said no, and would again. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Of a request about a step: it is no longer this worker's. */
  get isFinal(): boolean {
    return [401, 403, 409].includes(this.status);
  }
}

class Outage extends Error {}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const Complaint = z.object({ message: z.string() });

/** `fetch` reports a connection that fails or breaks off as a TypeError with a cause. */
const isOutage = (error: unknown): boolean =>
  error instanceof Outage || (error instanceof TypeError && 'cause' in error);

/** A worker's calls to the control plane. Each outlasts an outage, until its signal ends it. */
export class Line {
  private isDown = false;

  constructor(
    private readonly server: { url: string; token: string },
    private readonly tell: (news: string) => void,
  ) {}

  ask<C extends keyof Replies>(call: C, request: RequestOf<C>, signal: AbortSignal): Promise<Replies[C]> {
    const read = (response: Response): Promise<Replies[C]> => response.json() as Promise<Replies[C]>;
    return this.persist(call, JSON.stringify(request), signal, read);
  }

  /** `take` starts over if the stream breaks off. */
  download<C extends Exclude<Call, keyof Replies>>(
    call: C,
    request: RequestOf<C>,
    signal: AbortSignal,
    take: (stream: Readable) => Promise<void>,
  ): Promise<void> {
    return this.persist(call, JSON.stringify(request), signal, ({ body }) =>
      take(Readable.from(body ?? [], { objectMode: false })),
    );
  }

  async upload(ticket: Ticket, file: string, signal: AbortSignal): Promise<void> {
    const bundle = await openAsBlob(file, { type: 'application/x-git-bundle' });
    await this.persist(`upload?${new URLSearchParams(ticket)}`, bundle, signal, (response) => response.text());
  }

  private async persist<T>(
    path: string,
    body: string | Blob,
    signal: AbortSignal,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      // fetch never takes its listener off a signal, and these live long.
      const attempt = new AbortController();
      const abort = (): void => attempt.abort(signal.reason);
      signal.throwIfAborted();
      signal.addEventListener('abort', abort);
      try {
        const answer = await read(await this.post(path, body, attempt.signal));
        this.note(false, `${this.server.url} answers again.`);
        return answer;
      } catch (error) {
        if (signal.aborted || !isOutage(error)) throw error;
        const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
        this.note(true, `${this.server.url} does not answer (${code ?? message}). Trying again until it does.`);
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
    if (response.status >= 502) throw new Outage(`HTTP ${response.status}`);
    const isJson = response.headers.get('content-type')?.includes('json');
    const said = isJson ? Complaint.safeParse(JSON.parse(text)).data?.message : undefined;
    throw new Refused(response.status, said ?? `${url} answered HTTP ${response.status}, and not like Countersign.`);
  }

  private note(isDown: boolean, news: string): void {
    if (isDown !== this.isDown) this.tell(news);
    this.isDown = isDown;
  }
}
