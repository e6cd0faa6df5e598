import { AgentTest, AgentView } from '@countersign/shared';
import { z } from 'zod';
import { once, writeOnce } from '../once.ts';
import { Nothing, Repeatable, route, router } from '../procedure.ts';

const OfAgent = Repeatable.extend({ name: z.string().min(1) });

export const agents = router({
  list: route('GET', '/agents', {
    role: 'viewer',
    summary: 'List the agents and their health',
    input: Nothing,
    output: z.object({ agents: z.array(AgentView) }),
  }).query(({ ctx }) => ({ agents: ctx.plane.overview().agents })),

  readiness: route('GET', '/agents/readiness', {
    role: 'operator',
    summary: 'Say which of the agents that runs use are missing or logged out, without calling a model',
    input: Nothing,
    output: z.object({ warnings: z.array(z.string()) }),
  }).query(async ({ ctx: { plane, host } }) => {
    await plane.refreshSettings();
    return { warnings: await host.agentWarnings(plane.machine(), plane.agentsInUse(), plane.fleet !== null) };
  }),

  reset: route('POST', '/agents/{name}/reset', {
    role: 'operator',
    summary: 'Put an agent and the rest of its account back to work, and release the runs held by them',
    input: OfAgent,
    output: AgentView,
  }).mutation((call) => {
    const { plane, caller } = call.ctx;
    return writeOnce(call, () => plane.resetAgent(call.input.name, caller.name));
  }),

  test: route('POST', '/agents/{name}/test', {
    role: 'operator',
    summary: 'Make one small real call to an agent',
    input: OfAgent,
    output: AgentTest,
  }).mutation((call) => once(call, () => call.ctx.plane.testAgent(call.input.name))),
});
