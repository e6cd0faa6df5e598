import type { StoredEvent } from '@countersign/shared';
import type { Logger } from 'pino';
import { replay } from '../core/evolve/evolve.ts';
import type { StampedEvent } from '../core/model/events.ts';
import type { RunRecord } from '../core/model/run.ts';
import { evolveShared, NO_SHARED_FACTS, type SharedFacts, type StampedSharedEvent } from '../core/model/streams.ts';
import type { Database } from './database.ts';
import { Ledger } from './derived/ledger.ts';
import { RunIndex } from './derived/run-index.ts';
import { Tallies } from './derived/tallies.ts';
import { DerivedViews } from './derived/views.ts';
import { EventLog, type LogEntry } from './event-log.ts';
import { Outbox } from './outbox.ts';
import { type Receipt, Receipts } from './receipts.ts';
import { WriteQueue } from './write-queue.ts';

export interface Commit {
  /** Each run as it is after its new events. */
  runs: { run: RunRecord; events: StampedEvent[] }[];
  sharedEvents: StampedSharedEvent[];
  /** Of the request that this answers, so that a repeat finds it done. */
  receipt?: Receipt;
  /** The machine's clock was set by this much, and notifications that wait move with it. */
  clockChangeMs?: number;
}

export class Store {
  readonly log: EventLog;
  readonly receipts: Receipts;
  readonly runs: RunIndex;
  readonly ledger: Ledger;
  readonly tallies: Tallies;
  readonly views: DerivedViews;
  private readonly outbox: Outbox;
  /** Stores events of any number of logs, their views and the receipt in one transaction. Gives the public events. */
  readonly commit: (commit: Commit) => StoredEvent[];

  constructor(
    database: Database,
    logger: Logger,
    readonly writes: WriteQueue = new WriteQueue(logger),
  ) {
    this.log = new EventLog(database);
    this.receipts = new Receipts(database, writes);
    this.outbox = new Outbox(database);
    this.runs = new RunIndex(database);
    this.ledger = new Ledger(database);
    this.tallies = new Tallies(database, this.log);
    this.views = new DerivedViews(database, this.log, [this.runs, this.ledger, this.tallies], writes, logger);
    this.commit = database.$client.transaction((commit: Commit) => this.write(commit));
  }

  load(runId: string): RunRecord {
    return replay(this.log.ofRun(runId));
  }

  loadShared(): SharedFacts {
    return this.log.shared().reduce<SharedFacts>(evolveShared, NO_SHARED_FACTS);
  }

  private write({ runs, sharedEvents, receipt, clockChangeMs }: Commit): StoredEvent[] {
    const ofRuns = runs.flatMap(({ run, events }) =>
      events.map((event): LogEntry => ({ stream: 'run', key: run.id, at: event.at, event })),
    );
    const published = this.log.append([...sharedEvents, ...ofRuns]);
    for (const { run, events } of runs) this.views.update(run, events);
    if (receipt) this.receipts.save(receipt);
    if (clockChangeMs) this.outbox.moveAll(clockChangeMs);
    return published;
  }
}
