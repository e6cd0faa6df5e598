export const RUN_ROUTE = '/runs/$id/{-$tab}';

export interface RunAddress {
  to: typeof RUN_ROUTE;
  params: { id: string; tab: string | undefined };
}

/** For a `Link` or `navigate`. The tab is always named, since the router would otherwise keep the one on show. */
export const toRun = (id: string, tab?: string): RunAddress => ({ to: RUN_ROUTE, params: { id, tab } });
