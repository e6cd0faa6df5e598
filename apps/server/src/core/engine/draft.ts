import type { Stage } from '@countersign/shared';
import type { Event, StampedEvent } from '../model/events.ts';
import { evolve } from '../model/evolve.ts';
import type { RunRecord } from '../model/run.ts';
import { isoTime, type World } from '../model/world.ts';

/** A decision in the making: each event is applied as it is emitted, so what follows sees its effect. */
export class Draft {
  readonly events: StampedEvent[] = [];

  constructor(
    public run: RunRecord,
    public world: World,
  ) {}

  emit(event: Event): void {
    const stamped = { ...event, at: isoTime(this.world.now) };
    this.events.push(stamped);
    if (event.type !== 'agent_status') {
      this.run = evolve(this.run, stamped);
      return;
    }
    const { status, until, cause, message, backoffMs } = event;
    this.world = {
      ...this.world,
      health: { ...this.world.health, [event.agent]: { status, until, cause, message, backoffMs } },
    };
  }

  enter(stage: Stage): void {
    if (this.run.stage !== stage) this.emit({ type: 'stage_change', from: this.run.stage, to: stage });
  }
}
