import type { Changes } from './changes.ts';

export const DELIVERY_CHANGES: Changes = {
  merge_requested({ merge }, { head }) {
    merge.requested = head;
  },
  flagged_work_noted({ merge }, { flaggedWork }) {
    merge.flaggedWork = flaggedWork;
  },
  obstacle_inherited({ merge, after }, { obstacle }) {
    // It names its run by title alone, so it stands until each run that this one comes after is merged or ready.
    const title = /"(.*)"/s.exec(obstacle)?.[1] ?? '';
    merge.flaggedWork = after.map((id) => ({ id, title, codes: [], obstacle }));
  },
  pull_request_read({ forge, merge, head }, { report }) {
    forge.pullRequest = report;
    if (report.landedAs) merge.landedAs = report.landedAs;
    if (report.ci === 'passed' && report.head === head) forge.ciFixes = 0;
  },
  issue_labelled({ forge }, { standing }) {
    forge.issueStanding = standing;
  },
  change_requests_taken({ forge }, { ids }) {
    forge.answeredRequests.push(...ids);
  },
};
