import { FleetView, WorkerView } from '@countersign/shared';
import { z } from 'zod';
import { Refusal } from '../../core/model/refusal.ts';
import type { Fleet } from '../../execution/fleet/fleet.ts';
import type { Context } from '../context.ts';
import { writeOnce } from '../once.ts';
import { Nothing, Repeatable, route, router } from '../procedure.ts';

const OfWorker = Repeatable.extend({ name: z.string().min(1) });
const NO_FLEET: FleetView = { enabled: false, workers: [], waiting: 0, problem: null };

function fleetOf({ plane }: Context): Fleet {
  if (plane.fleet) return plane.fleet;
  throw new Refusal('not_found', 'This server has no fleet, and so no workers.');
}

export const workers = router({
  list: route('GET', '/workers', {
    role: 'viewer',
    summary: "List the fleet's workers",
    input: Nothing,
    output: FleetView,
  }).query(({ ctx }) => ctx.plane.fleet?.view() ?? NO_FLEET),

  drain: route('POST', '/workers/{name}/drain', {
    role: 'operator',
    summary: 'Give a worker no new steps, or with draining false put it back to work',
    input: OfWorker.extend({ draining: z.boolean().default(true) }),
    output: WorkerView,
  }).mutation((call) =>
    writeOnce(call, () => {
      const { ctx, input } = call;
      const worker = fleetOf(ctx).drain(input.name, input.draining);
      ctx.plane.recordAction(input.draining ? 'drain_worker' : 'resume_worker', ctx.caller.name, input.name);
      return worker;
    }),
  ),

  forget: route('POST', '/workers/{name}/forget', {
    role: 'operator',
    summary: 'Take a worker that is offline off the list',
    input: OfWorker,
    output: WorkerView,
  }).mutation((call) =>
    writeOnce(call, () => {
      const { ctx, input } = call;
      const worker = fleetOf(ctx).forget(input.name);
      ctx.plane.recordAction('forget_worker', ctx.caller.name, input.name);
      return worker;
    }),
  ),
});
