import type { Readable } from 'node:stream';
import type { FleetView, WorkerView } from '@countersign/shared';
import type { Call, Replies, RequestOf, Ticket } from './protocol.ts';

/** The control plane is starting or closing. The worker asks again. */
export class NotReady extends Error {}

/** What a worker can ask, by the name of its token. A ticket that no longer counts is refused as a `conflict`. */
export type Desk = {
  [C in Call]: (worker: string, request: RequestOf<C>) => Promise<C extends keyof Replies ? Replies[C] : Readable>;
} & { upload(worker: string, ticket: Ticket, bundle: Readable): Promise<void> };

/** The fleet as the API sees it. */
export interface Fleet {
  desk: Desk;
  view(): FleetView;
  drain(worker: string, draining: boolean): WorkerView;
  /** Takes a worker that is offline off the list. */
  forget(worker: string): WorkerView;
  /** Answers the requests that wait for orders, so that they do not hold a closing server open. */
  hangUp(): void;
}
