import type { Changes } from './changes.ts';
import { dropFromQueue } from './merge-queue.ts';

export const FLOW_CHANGES: Changes = {
  state_change({ flow, operator, head }, { to, reason }) {
    flow.announced = { state: to, reason };
    if (to !== 'ready') return;
    for (const each of [...operator.revisions, ...operator.takeovers])
      if (each.head === head) each.neededNoChange = true;
  },
  stage_change({ flow }, { to }) {
    flow.stage = to;
  },
  flow_moved({ flow }, { position }) {
    flow.position = position;
    flow.rootCount = position.count;
    // The logs of 0.1.0 have no `result_read`: its flows read each result as they moved.
    if (flow.unreadResults.length > 0) flow.unreadResults = [];
  },
  position_dropped({ flow }) {
    flow.position = null;
  },
  flow_reset(run) {
    const { flow, forge } = run;
    flow.position = null;
    flow.fault = null;
    flow.noSandbox = null;
    flow.series += 1;
    dropFromQueue(run);
    forge.isFresh = false;
  },
  fallback({ flow }, { role, from, to }) {
    flow.fallbacks.push({ role, from, to });
  },
  run_faulted({ flow }, { message }) {
    flow.fault = message;
  },
  retry_noted(run, { retry, at }) {
    run.retries.push({ ...retry, at });
  },
  warning_noted(run, { message }) {
    run.warnings.push(message);
  },
};
