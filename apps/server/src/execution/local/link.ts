import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { hasCode } from '../../error-code.ts';
import { encode, type RunnerMethods, type RunnerNotice, type RunnerReply, receive } from '../runner/protocol.ts';
import { withShortPath } from '../runner/socket-path.ts';
import { nameOf } from '../step-files.ts';
import type { FreezeWatch } from './freeze-watch.ts';

/** The runner went away before it answered. */
export class LinkClosed extends Error {}

export interface LinkListener {
  notice(notice: RunnerNotice): void;
  closed(link: RunnerLink): void;
  /** Gives the watch that is told whenever the runner at `path` is heard. */
  watchForFreeze(link: RunnerLink, path: string): FreezeWatch;
}

const connectTo = (path: string): Promise<Socket> =>
  withShortPath(path, async (short) => {
    const connection = connect(short);
    await once(connection, 'connect');
    return connection;
  });

/** Whether a runner listens there, and gives no answer in this time. */
export async function isSilent(path: string, patienceMs: number): Promise<boolean> {
  // A socket that takes no connection was left by a runner that has ended.
  const socket = await connectTo(path).catch(() => null);
  if (!socket) return false;
  return new Promise<boolean>((resolve) => {
    socket.setTimeout(patienceMs, () => resolve(true));
    for (const event of ['data', 'error', 'close']) socket.on(event, () => resolve(false));
    socket.write(encode({ id: 0, method: 'ping', args: [] }));
  }).finally(() => socket.destroy());
}

/** A connection to one runner. */
export class RunnerLink {
  build = '';
  /** The steps that it was running when the link was made, and that have not ended since. */
  readonly inherited = new Set<string>();
  private readonly waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  private nextId = 0;

  /** Null if nothing listens there. */
  static async open(path: string, env: NodeJS.ProcessEnv, listener: LinkListener): Promise<RunnerLink | null> {
    try {
      const link = new RunnerLink(await connectTo(path), path, listener);
      const { build, liveSteps } = await link.call('hello', env);
      link.build = build;
      for (const name of liveSteps) link.inherited.add(name);
      return link;
    } catch (error) {
      if (error instanceof LinkClosed || hasCode(error, 'ECONNREFUSED', 'ECONNRESET', 'ENOENT', 'ENOTSOCK'))
        return null;
      throw error;
    }
  }

  private constructor(
    private readonly socket: Socket,
    path: string,
    listener: LinkListener,
  ) {
    const watch = listener.watchForFreeze(this, path);
    socket.on('data', () => watch.heard());
    receive<RunnerReply | RunnerNotice>(socket, (message) => {
      if ('event' in message) {
        if (message.event === 'finished') this.inherited.delete(nameOf(message.args[0]));
        listener.notice(message);
        return;
      }
      const caller = this.waiting.get(message.id);
      this.waiting.delete(message.id);
      if ('error' in message) caller?.reject(new Error(message.error));
      else caller?.resolve(message.value);
    });
    socket.on('close', () => {
      for (const { reject } of this.waiting.values()) reject(new LinkClosed());
      watch.stop();
      listener.closed(this);
    });
  }

  get isOpen(): boolean {
    return this.socket.writable;
  }

  call<M extends keyof RunnerMethods>(
    method: M,
    ...args: Parameters<RunnerMethods[M]>
  ): Promise<Awaited<ReturnType<RunnerMethods[M]>>> {
    if (!this.isOpen) return Promise.reject(new LinkClosed());
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.waiting.set(id, { resolve: resolve as (value: unknown) => void, reject });
      this.socket.write(encode({ id, method, args }));
    });
  }

  /** Its answer is heard like any other message. */
  ping(): void {
    if (this.isOpen) this.socket.write(encode({ id: this.nextId++, method: 'ping', args: [] }));
  }

  close(): void {
    this.socket.destroySoon();
  }
}
