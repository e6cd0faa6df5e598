import type { ControlPlane } from '../runtime/control-plane.ts';

const REMEMBERED = 5000;

/** A title never changes, and reading a whole run for each line of a list would be slow. */
export function runTitles(plane: Pick<ControlPlane, 'run'>): (runId: string) => string {
  const titles = new Map<string, string>();
  return (runId) => {
    if (titles.size >= REMEMBERED) titles.clear();
    const title = titles.get(runId) ?? plane.run(runId).title;
    titles.set(runId, title);
    return title;
  };
}
