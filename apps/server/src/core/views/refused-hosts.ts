import { MAX_REFUSED_HOSTS, type RefusedHost } from '@countersign/shared';
import { allowingLine } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';

/** Those that were refused last, since they are the likeliest to be in the run's way. */
export function refusedHostsOf({ steps }: RunRecord): RefusedHost[] {
  const byHost = new Map<string, RefusedHost>();
  for (const { id, order, result } of steps) {
    for (const host of result?.refusedHosts ?? []) {
      const agents = new Set(byHost.get(host)?.agents);
      if (order.kind === 'agent') agents.add(order.agent);
      byHost.delete(host);
      byHost.set(host, { host, line: allowingLine([host]), agents: [...agents], stepId: id });
    }
  }
  return [...byHost.values()].slice(-MAX_REFUSED_HOSTS);
}
