import type { Heartbeat, LiveEvent, Overview, RunSummary } from '@countersign/shared';
import type { ControlPlane, LiveUpdate } from '../../runtime/control-plane.ts';
import { Batcher } from './batcher.ts';

export const EVENT_WINDOW_MS = 5;
const VIEW_WINDOW_MS = 20;

export interface ViewBatch {
  /** Those that changed, each in its latest version. */
  runs: RunSummary[];
  /** Ids of those among them whose state changed. */
  changedState: string[];
  overview: Overview;
  heartbeats: Heartbeat[];
}

const isHeartbeat = (event: LiveEvent): event is Heartbeat => event.type === 'heartbeat';

const latestBy = <Item>(items: Item[], key: (item: Item) => string): Item[] => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];

/** Watches the control plane once, and turns its updates into batches for every subscription. */
export class Subscriptions {
  readonly events = new Batcher<LiveEvent[], LiveEvent[]>(EVENT_WINDOW_MS, (lists) => lists.flat());
  readonly views = new Batcher<LiveUpdate, ViewBatch>(VIEW_WINDOW_MS, (updates) => this.#viewsOf(updates));
  readonly #unwatch: () => void;

  constructor(private readonly plane: Pick<ControlPlane, 'watch' | 'overview'>) {
    this.#unwatch = plane.watch((update) => {
      if (update.events.length > 0) this.events.push(update.events);
      const onlyActivity = update.events.length > 0 && update.events.every(({ type }) => type === 'activity');
      if (update.runs.length > 0 || !onlyActivity) this.views.push(update);
    });
  }

  close(): void {
    this.#unwatch();
    this.events.close();
    this.views.close();
  }

  #viewsOf(updates: LiveUpdate[]): ViewBatch {
    const runs = updates.flatMap((update) => update.runs);
    const heartbeats = updates.flatMap(({ events }) => events.filter(isHeartbeat));
    const moved = updates.flatMap(({ events }) => events.filter(({ type }) => type === 'state_change'));
    return {
      changedState: [...new Set(moved.flatMap(({ runId }) => runId ?? []))],
      runs: latestBy(runs, ({ id }) => id),
      overview: this.plane.overview(),
      heartbeats: latestBy(heartbeats, ({ runId, stepId }) => `${runId} ${stepId}`),
    };
  }
}
