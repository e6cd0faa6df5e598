import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { encode, type RunnerMethods, type RunnerNotice, type RunnerReply, receive } from '../runner/protocol.ts';
import { withShortPath } from '../runner/socket-path.ts';
import { nameOf } from '../step-files.ts';

/** The runner went away before it answered. */
export class LinkClosed extends Error {}

export interface LinkListener {
  notice(notice: RunnerNotice): void;
  closed(link: RunnerLink): void;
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
      const socket = await withShortPath(path, async (short) => {
        const connection = connect(short);
        await once(connection, 'connect');
        return connection;
      });
      const link = new RunnerLink(socket, listener);
      const { build, liveSteps } = await link.call('hello', env);
      link.build = build;
      for (const name of liveSteps) link.inherited.add(name);
      return link;
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      if (error instanceof LinkClosed || ['ECONNREFUSED', 'ECONNRESET', 'ENOENT', 'ENOTSOCK'].includes(code))
        return null;
      throw error;
    }
  }

  private constructor(
    private readonly socket: Socket,
    listener: LinkListener,
  ) {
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

  close(): void {
    this.socket.destroySoon();
  }
}
