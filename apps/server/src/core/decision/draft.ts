import type { Stage } from '@countersign/shared';
import { evolve } from '../evolve/evolve.ts';
import type { RunEvent, StampedEvent } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';
import { evolveShared, type SharedEvent, type StampedSharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';
import type { Recorder } from './flow.ts';

/** What one decision adds to one run's log. */
export interface RunChange {
  before: RunRecord;
  run: RunRecord;
  events: StampedEvent[];
}

/** A decision in the making: each event is applied as it is emitted, so what follows sees its effect. */
export class Draft implements Recorder {
  events: StampedEvent[] = [];
  sharedEvents: StampedSharedEvent[] = [];
  /** By id, the other runs that were told something. */
  told: ReadonlyMap<string, RunChange> = new Map();
  /** What was thrown in `orPark`, if anything. */
  fault: unknown;

  constructor(
    public run: RunRecord,
    public world: World,
  ) {}

  emit(event: RunEvent): void {
    const stamped = { ...event, at: isoTime(this.world.now) };
    this.events = [...this.events, stamped];
    this.run = evolve(this.run, [stamped]);
  }

  emitShared(event: SharedEvent): void {
    this.sharedEvents = [...this.sharedEvents, { ...event, at: isoTime(this.world.now) }];
    this.world = { ...this.world, shared: evolveShared(this.world.shared, event) };
  }

  enter(stage: Stage): void {
    if (this.run.flow.stage !== stage) this.emit({ type: 'stage_change', from: this.run.flow.stage, to: stage });
  }

  tell(id: string, record: (other: Recorder) => void): void {
    const isOwn = id === this.run.id;
    const { run: runOf, mergeQueue } = this.world;
    const draft = isOwn ? this : new Draft(runOf(id), this.world);
    const { before, events } = this.told.get(id) ?? { before: draft.run, events: [] };
    record(draft);
    if (isOwn || draft.events.length === 0) return;
    const { run } = draft;
    this.told = new Map(this.told).set(id, { before, run, events: [...events, ...draft.events] });
    this.world = {
      ...this.world,
      run: (each) => (each === id ? run : runOf(each)),
      mergeQueue: () => mergeQueue().map((other) => (other.id === id ? run : other)),
    };
  }

  /** If `work` throws, its events are taken back and this one run is parked. What was emitted before it is kept. */
  orPark(work: (draft: Draft) => void): void {
    const { run, world, events, sharedEvents, told } = this;
    try {
      work(this);
    } catch (fault) {
      Object.assign(this, { run, world, events, sharedEvents, told, fault });
      if (run.flow.fault === null)
        this.emit({ type: 'run_faulted', message: fault instanceof Error ? fault.message : String(fault) });
    }
  }
}
