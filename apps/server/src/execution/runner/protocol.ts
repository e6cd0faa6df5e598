// The protocol between server and runner: lines of JSON over a unix socket. After an upgrade the new server talks to
// the old runner until its steps end. So fields and methods may be added, but never renamed or changed.
import type { Socket } from 'node:net';
import type { StepKey, StepLimits } from '../../core/model/jobs.ts';
import type { StepObserver } from '../executor.ts';
import type { StepOwner } from '../jobs/host.ts';
import type { Launch } from '../jobs/step.ts';
import { LineSplitter } from '../processes/lines.ts';

export interface RunnerMethods {
  /** The first call on a connection. `env` is the server's environment, for the steps that it will launch. */
  hello(env: NodeJS.ProcessEnv): { build: string; liveSteps: string[] };
  /** A runner of 0.1.0 answers with an error, which shows as well that it is not frozen. */
  ping(): void;
  launch(launch: Omit<Launch, 'env'>): Promise<StepOwner>;
  attach(key: StepKey): Promise<StepOwner>;
  cancel(key: StepKey, exit: 'stopped' | 'interrupted'): void;
  setLimits(key: StepKey, limits: StepLimits): void;
  steer(key: StepKey, message: string): boolean;
}

export interface RunnerRequest {
  id: number;
  method: keyof RunnerMethods;
  args: unknown[];
}

export type RunnerReply = { id: number; value: unknown } | { id: number; error: string };

export type RunnerNotice = {
  [E in keyof StepObserver]: { event: E; args: Parameters<StepObserver[E]> };
}[keyof StepObserver];

export const encode = (message: RunnerRequest | RunnerReply | RunnerNotice): string => `${JSON.stringify(message)}\n`;

/** Both ends are Countersign's own, so a message is trusted to have its type. What is not JSON ends the connection. */
export function receive<Message>(socket: Socket, handle: (message: Message) => void): void {
  const lines = new LineSplitter(Number.POSITIVE_INFINITY, (line) => {
    let message: Message;
    try {
      message = JSON.parse(line);
    } catch (error) {
      socket.destroy(error as Error);
      return;
    }
    handle(message);
  });
  socket.on('data', (chunk: Buffer) => lines.push(chunk));
  // `close` follows every error, and both ends act on that.
  socket.on('error', () => {});
}
