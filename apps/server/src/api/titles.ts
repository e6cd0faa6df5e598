import { LRUCache } from 'lru-cache';
import type { ControlPlane } from '../runtime/control-plane.ts';

/** A title never changes, and reading a whole run for each line of a list would be slow. */
export function runTitles(plane: Pick<ControlPlane, 'run'>): (runId: string) => string {
  const titles = new LRUCache<string, string>({ max: 5000, memoMethod: (runId) => plane.run(runId).title });
  return (runId) => titles.memo(runId);
}
