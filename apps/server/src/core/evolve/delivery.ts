import type { Changes } from './changes.ts';

export const DELIVERY_CHANGES: Changes = {
  merge_requested({ merge }, { head }) {
    merge.requested = head;
  },
  obstacle_inherited({ merge }, { obstacle }) {
    merge.inheritedObstacle = obstacle;
  },
  pull_request_read({ forge, head }, { report }) {
    forge.pullRequest = report;
    if (report.ci === 'passed' && report.head === head) forge.ciFixes = 0;
  },
  issue_labelled({ forge }, { standing }) {
    forge.issueStanding = standing;
  },
  change_requests_taken({ forge }, { ids }) {
    forge.answeredRequests.push(...ids);
  },
};
