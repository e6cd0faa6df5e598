import { Insights, InsightsRequest } from '@countersign/shared';
import { route, router } from '../procedure.ts';

export const insights = router({
  get: route('GET', '/insights', {
    role: 'viewer',
    summary: 'Read what pairings, rounds, escalations and waits cost and achieved',
    input: InsightsRequest.prefault({}),
    output: Insights,
  }).query(({ ctx, input }) => ctx.plane.insights(input)),
});
