import { setImmediate } from 'node:timers/promises';
import type { AnyMessage, ClientApp, ClientConnection, ClientContext } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { readEvent } from '../stream/events.ts';

/** The SDK checks the rest. It would answer other output with errors, and an agent may log to stdout. */
const Envelope = z.looseObject({ jsonrpc: z.literal('2.0') });

/** Joins the SDK, which wants a pair of streams, to the runner, which gives and takes lines. */
export class AcpConnection {
  readonly agent: ClientContext;
  private readonly connection: ClientConnection;
  private readonly incoming: WritableStreamDefaultWriter<AnyMessage>;
  private lastRead: Promise<void> = Promise.resolve();

  constructor(client: ClientApp, send: (message: AnyMessage) => void) {
    const { readable, writable } = new TransformStream<AnyMessage, AnyMessage>();
    this.incoming = writable.getWriter();
    this.connection = client.connect({ readable, writable: new WritableStream({ write: send }) });
    this.agent = this.connection.agent;
  }

  receive(line: string): void {
    const message = readEvent(line, Envelope);
    // A write fails only once the connection is closed, and its requests then report that.
    if (message) this.lastRead = this.incoming.write(message as AnyMessage).catch(() => {});
  }

  /** Resolves once the SDK has passed on every message that was received. */
  async caughtUp(): Promise<void> {
    await this.lastRead;
    await setImmediate();
  }

  close(): void {
    this.connection.close();
  }
}
