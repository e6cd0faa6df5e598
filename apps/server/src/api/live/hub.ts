import type { Heartbeat, LiveEvent, Overview, RunSummary } from '@countersign/shared';
import type { ControlPlane, Notice } from '../../runtime/control-plane.ts';
import { Batcher } from './batcher.ts';

export const EVENT_WINDOW_MS = 5;
const VIEW_WINDOW_MS = 20;

export interface ViewBatch {
  /** Those that changed, each in its latest version. */
  runs: RunSummary[];
  overview: Overview;
  heartbeats: Heartbeat[];
}

export const isHeartbeat = (event: LiveEvent): event is Heartbeat => event.type === 'heartbeat';

const latestBy = <Item>(items: Item[], key: (item: Item) => string): Item[] => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];

/** The engine's one watcher, which turns its notices into batches for every subscription. */
export class Hub {
  readonly events = new Batcher<LiveEvent[], LiveEvent[]>(EVENT_WINDOW_MS, (lists) => lists.flat());
  readonly views = new Batcher<Notice, ViewBatch>(VIEW_WINDOW_MS, (notices) => this.#viewsOf(notices));
  readonly #unwatch: () => void;

  constructor(private readonly plane: Pick<ControlPlane, 'watch' | 'overview'>) {
    this.#unwatch = plane.watch((notice) => {
      if (notice.events.length > 0) this.events.push(notice.events);
      const onlyActivity = notice.events.length > 0 && notice.events.every(({ type }) => type === 'activity');
      if (notice.runs.length > 0 || !onlyActivity) this.views.push(notice);
    });
  }

  close(): void {
    this.#unwatch();
    this.events.close();
    this.views.close();
  }

  #viewsOf(notices: Notice[]): ViewBatch {
    const runs = notices.flatMap((notice) => notice.runs);
    const heartbeats = notices.flatMap(({ events }) => events.filter(isHeartbeat));
    return {
      runs: latestBy(runs, ({ id }) => id),
      overview: this.plane.overview(),
      heartbeats: latestBy(heartbeats, ({ runId, stepId }) => `${runId} ${stepId}`),
    };
  }
}
