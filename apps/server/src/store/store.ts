import type { RunSummary, StoredEvent } from '@countersign/shared';
import { eq } from 'drizzle-orm';
import type { StampedEvent } from '../core/model/events.ts';
import { replay } from '../core/model/evolve.ts';
import type { RunRecord } from '../core/model/run.ts';
import { isActive } from '../core/model/status.ts';
import { isAgentStep, isOpen } from '../core/model/steps.ts';
import { agentCallOf } from '../core/views/steps.ts';
import { summaryOf } from '../core/views/summary.ts';
import type { Database } from './database.ts';
import { EventLog, isMachineEvent } from './event-log.ts';
import { Ledger } from './ledger.ts';
import { RunIndex } from './run-index.ts';
import { machineState, receipts, viewVersions } from './tables/runs.ts';
import { Tallies } from './tallies.ts';

/** Raise this when a summary or a ledger row changes form: the views are then rebuilt from the log at the next start. */
const VIEW_VERSION = 1;

export interface Commit {
  /** Null when only the machine changes. */
  run: RunRecord | null;
  events: StampedEvent[];
  /** The request that this answers, so that a repeat finds it done. */
  receipt?: string;
}

export interface Committed {
  events: StoredEvent[];
  summary: RunSummary | null;
}

/** Events, views and receipt, always in one transaction. */
export class Store {
  readonly log: EventLog;
  readonly runs: RunIndex;
  readonly ledger: Ledger;
  readonly tallies: Tallies;
  readonly commit: (commit: Commit) => Committed;

  constructor(private readonly database: Database) {
    this.log = new EventLog(database);
    this.runs = new RunIndex(database);
    this.ledger = new Ledger(database);
    this.tallies = new Tallies(database, this.log);
    this.commit = database.$client.transaction((commit: Commit) => this.write(commit));
    const built = database.select().from(viewVersions).where(eq(viewVersions.name, 'runs')).get();
    if (built?.version !== VIEW_VERSION) database.$client.transaction(() => this.rebuildViews())();
  }

  load(runId: string): RunRecord {
    return replay(this.log.ofRun(runId));
  }

  /** The run that an earlier request with this key made or changed. */
  receipt(key: string): string | undefined {
    return this.database.select().from(receipts).where(eq(receipts.key, key)).get()?.runId;
  }

  /** The latest event for each agent and for the intake switch. */
  machineEvents(): StampedEvent[] {
    return this.database
      .select()
      .from(machineState)
      .all()
      .map(({ event }) => JSON.parse(event));
  }

  private write({ run, events, receipt }: Commit): Committed {
    const stored = this.log.append(run?.id ?? null, events);
    for (const event of events.filter(isMachineEvent)) this.keepLatest(event);
    if (!run) return { events: stored, summary: null };
    if (receipt !== undefined) this.database.insert(receipts).values({ key: receipt, runId: run.id }).run();
    this.tallies.follow(run, events);
    const finished = events.flatMap((event) => (event.type === 'step_finished' ? event.id : []));
    return { events: stored, summary: this.project(run, (stepId) => finished.includes(stepId)) };
  }

  private keepLatest(event: StampedEvent): void {
    const row = {
      key: event.type === 'agent_status' ? `agent:${event.agent}` : event.type,
      event: JSON.stringify(event),
    };
    this.database.insert(machineState).values(row).onConflictDoUpdate({ target: machineState.key, set: row }).run();
  }

  private project(run: RunRecord, isNew: (stepId: string) => boolean): RunSummary {
    const summary = summaryOf(run);
    this.runs.save(summary, isActive(run));
    for (const step of run.steps)
      if (isAgentStep(step) && !isOpen(step) && isNew(step.id)) this.ledger.record(run.id, agentCallOf(step));
    return summary;
  }

  private rebuildViews(): void {
    for (const id of this.runs.ids('all')) this.project(this.load(id), () => true);
    const row = { name: 'runs', version: VIEW_VERSION };
    this.database.insert(viewVersions).values(row).onConflictDoUpdate({ target: viewVersions.name, set: row }).run();
  }
}
