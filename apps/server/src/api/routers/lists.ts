import { ReadListRequest, TaskListView } from '@countersign/shared';
import { route, router } from '../procedure.ts';

export const lists = router({
  read: route('POST', '/lists/read', {
    role: 'operator',
    summary: 'Read a list of tasks as requests, without submitting them',
    input: ReadListRequest,
    output: TaskListView,
  }).mutation(async ({ ctx, input }) => {
    const { listTasks } = await import('../../task-files/listing.ts');
    return listTasks(await ctx.plane.checkoutAt(input.repo), input);
  }),
});
