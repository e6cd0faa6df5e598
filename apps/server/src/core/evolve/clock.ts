import { isOpen } from '../model/steps.ts';
import { movedTime } from '../model/world.ts';
import type { Changes } from './changes.ts';

export const CLOCK_CHANGES: Changes = {
  /** Moves the times that are compared with later ones. A step that has ended keeps its own, as they are history. */
  clock_set({ steps, flow, merge, operator }, { byMs }) {
    const [live] = steps.filter(isOpen);
    for (const steer of operator.steers) if (live && steer.at >= live.startedAt) steer.at = movedTime(steer.at, byMs);
    for (const step of steps) {
      if (isOpen(step)) step.startedAt = movedTime(step.startedAt, byMs);
      else step.clockChangeMs = (step.clockChangeMs ?? 0) + byMs;
    }
    if (flow.noSandbox) flow.noSandbox.triedAt = movedTime(flow.noSandbox.triedAt, byMs);
    merge.queuedAt &&= movedTime(merge.queuedAt, byMs);
    merge.turnSince &&= movedTime(merge.turnSince, byMs);
  },
};
