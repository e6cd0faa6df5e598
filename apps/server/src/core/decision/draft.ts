import type { Stage } from '@countersign/shared';
import { evolve } from '../evolve/evolve.ts';
import type { RunEvent, StampedEvent } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';
import { evolveShared, type SharedEvent, type StampedSharedEvent } from '../model/streams.ts';
import { isoTime, type World } from '../model/world.ts';
import type { Recorder } from './flow.ts';

/** A decision in the making: each event is applied as it is emitted, so what follows sees its effect. */
export class Draft implements Recorder {
  events: StampedEvent[] = [];
  sharedEvents: StampedSharedEvent[] = [];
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

  /** If `work` throws, its events are taken back and this one run is parked. What was emitted before it is kept. */
  orPark(work: (draft: Draft) => void): void {
    const { run, world, events, sharedEvents } = this;
    try {
      work(this);
    } catch (fault) {
      Object.assign(this, { run, world, events, sharedEvents, fault });
      if (run.flow.fault === null)
        this.emit({ type: 'run_faulted', message: fault instanceof Error ? fault.message : String(fault) });
    }
  }
}
