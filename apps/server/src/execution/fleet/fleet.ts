import type { Readable } from 'node:stream';
import type { FleetView, WorkerView } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import type { Replies, RequestOf, Ticket, WorkerRoute } from './protocol.ts';

/** The worker repeats its request. */
export class ServerNotReady extends Refusal {
  constructor() {
    super('unavailable', 'The server is starting or closing.');
  }
}

/**
 * The routes that workers call. `worker` is the name of the caller's token. A stale ticket is refused as a `conflict`.
 */
export type WorkerApi = {
  [R in WorkerRoute]: (
    worker: string,
    request: RequestOf<R>,
  ) => Promise<R extends keyof Replies ? Replies[R] : Readable>;
} & { upload(worker: string, ticket: Ticket, bundle: Readable): Promise<void> };

/** The fleet as the API sees it. */
export interface Fleet {
  workerApi: WorkerApi;
  view(): FleetView;
  /** The ids of the running workers that would take a call of this agent now. A restart gives a worker a new one. */
  workersWith(agent: string): string[];
  drain(worker: string, draining: boolean): WorkerView;
  /** Takes a worker that is offline off the list. */
  forget(worker: string): WorkerView;
  /** Answers the requests that wait for orders, so that they do not hold a closing server open. */
  endLongPolls(): void;
}
