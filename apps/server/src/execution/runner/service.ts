import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import type { Home } from '../../home.ts';
import type { StepObserver } from '../executor.ts';
import { StepHost } from '../jobs/host.ts';
import { KeepAwake } from '../keep-awake.ts';
import { encode, type RunnerMethods, type RunnerNotice, type RunnerRequest, receive } from './protocol.ts';
import { withShortPath } from './socket-path.ts';

/** How long a new runner waits for the server that started it. */
const FIRST_CONNECTION_MS = 10_000;
/** A server with this much unread data is sent only results. It can read the transcripts from disk. */
const BACKLOG_BYTES = 4 << 20;

function methodsFor(host: StepHost, build: string): RunnerMethods {
  let env: NodeJS.ProcessEnv = {};
  return {
    hello(serverEnv) {
      env = serverEnv;
      return { build, liveSteps: host.liveSteps };
    },
    ping: () => {},
    launch: (launch) => host.launch({ ...launch, env }),
    attach: (key) => host.attach(key, env),
    cancel: (key, exit) => host.cancel(key, exit),
    setLimits: (key, limits) => host.setLimits(key, limits),
    steer: (key, message) => host.steer(key, message),
  };
}

async function answer(methods: RunnerMethods, { id, method, args }: RunnerRequest): Promise<string> {
  try {
    return encode({ id, value: await Reflect.apply(methods[method], methods, args) });
  } catch (error) {
    return encode({ id, error: (error as Error).message });
  }
}

function broadcaster(servers: Set<Socket>, afterFinish: () => void): StepObserver {
  const tell = (notice: RunnerNotice): void => {
    for (const socket of servers) {
      if (notice.event === 'finished' || socket.writableLength < BACKLOG_BYTES) socket.write(encode(notice));
    }
  };
  return {
    activity: (...args) => tell({ event: 'activity', args }),
    progress: (...args) => tell({ event: 'progress', args }),
    statusFile: (...args) => tell({ event: 'statusFile', args }),
    finished: (...args) => {
      tell({ event: 'finished', args });
      afterFinish();
    },
  };
}

export interface RunnerService {
  /** Resolves when there are no steps and no server, or when the steps have ended after `interrupt`. */
  done: Promise<void>;
  interrupt(): void;
}

/** Offers a `StepHost` on a unix socket. Resolves once that listens. */
export async function serveRunner(home: Home, socketPath: string, build: string): Promise<RunnerService> {
  const servers = new Set<Socket>();
  const awake = new KeepAwake(process.env);
  const listener = createServer();
  let interrupted = false;

  const closeIfIdle = (): void => {
    const busy = host.liveSteps.length > 0;
    awake.set(busy);
    if (busy || !listener.listening || (servers.size > 0 && !interrupted)) return;
    rmSync(socketPath, { force: true });
    listener.close();
    for (const socket of servers) socket.destroySoon();
  };
  const host = await StepHost.open(home, broadcaster(servers, closeIfIdle));

  listener.on('connection', (socket) => {
    const methods = methodsFor(host, build);
    servers.add(socket);
    socket.on('close', () => {
      servers.delete(socket);
      closeIfIdle();
    });
    receive<RunnerRequest>(socket, async (request) => {
      // This runner is closing. The server gets no answer, and repeats the request to the next runner.
      if (!listener.listening) return;
      socket.write(await answer(methods, request));
      closeIfIdle();
    });
  });
  await withShortPath(socketPath, (path) => once(listener.listen(path), 'listening'));
  chmodSync(socketPath, 0o600);
  setTimeout(closeIfIdle, FIRST_CONNECTION_MS).unref();

  return {
    done: once(listener, 'close').then(() => {}),
    interrupt() {
      interrupted = true;
      host.interruptAll();
      closeIfIdle();
    },
  };
}
