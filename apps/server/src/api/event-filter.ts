import type { EventFilter } from '@countersign/shared';
import type { ControlPlane } from '../runtime/control-plane.ts';

/** The filter of a request, with the whole id of a run that it names by a prefix. */
export function filterOf(plane: ControlPlane, { kind, runId, by }: EventFilter): EventFilter {
  return { kind, by, runId: runId && plane.run(runId).id };
}
