import { AgentStatus, RunState, Trouble } from '@countersign/shared';
import type { FastifyInstance } from 'fastify';
import type { ControlPlane } from '../../runtime/control-plane.ts';

type Sample = [value: number, labels?: Record<string, string>];
type Family = [name: string, type: 'Gauge' | 'Counter', help: string, samples: Sample[]];

function measure(plane: ControlPlane, sockets: number): Family[] {
  const { agents, ...overview } = plane.overview();
  const counts = plane.countByState();
  const { user, system } = process.cpuUsage();
  const runs = RunState.options.map((state): Sample => [counts[state] ?? 0, { state }]);
  const calls = agents.map(({ name, working }): Sample => [working, { agent: name }]);
  const health = agents.flatMap((agent) =>
    AgentStatus.options.map((status): Sample => [Number(agent.status === status), { agent: agent.name, status }]),
  );
  const troubles = Trouble.shape.subject.options.map(
    (subject): Sample => [Number(overview.troubles.some((each) => each.subject === subject)), { subject }],
  );
  const dailyLimit: Sample[] = overview.dailyUsd === null ? [] : [[overview.dailyUsd]];
  return [
    ['countersign_runs', 'Gauge', 'Runs in each state.', runs],
    ['countersign_slots', 'Gauge', 'Runs that may work at once.', [[overview.slots]]],
    ['countersign_slots_used', 'Gauge', 'Runs working now.', [[overview.working]]],
    ['countersign_intake_paused', 'Gauge', '1 while new work is paused.', [[Number(overview.intakePaused)]]],
    ['countersign_trouble', 'Gauge', '1 while it holds runs up.', troubles],
    ['countersign_agent_status', 'Gauge', "1 for each agent's present status.", health],
    ['countersign_agent_calls', 'Gauge', 'Live calls of each agent.', calls],
    ['countersign_spent_today_usd', 'Gauge', 'Known spend today.', [[overview.spentTodayUsd]]],
    [
      'countersign_assumed_today_usd',
      'Gauge',
      'What dailyUsd counts for tokens with no known price.',
      [[overview.assumedTodayUsd]],
    ],
    ['countersign_daily_limit_usd', 'Gauge', 'The setting dailyUsd, if it is set.', dailyLimit],
    ['countersign_events_total', 'Counter', "The latest stored event's seq.", [[plane.latestSeq()]]],
    ['countersign_sockets', 'Gauge', 'Open websockets.', [[sockets]]],
    ['process_resident_memory_bytes', 'Gauge', "The server's resident memory.", [[process.memoryUsage.rss()]]],
    ['process_cpu_seconds_total', 'Counter', "The server's CPU time.", [[(user + system) / 1e6]]],
  ];
}

/** Everything is read at the scrape, so a server that nobody scrapes pays nothing, not even to load the library. */
export function serveMetrics(app: FastifyInstance, plane: ControlPlane): void {
  app.get('/metrics', async (_request, reply) => {
    const { default: prometheus } = await import('prom-client');
    const registry = new prometheus.Registry();
    for (const [name, type, help, samples] of measure(plane, app.websocketServer.clients.size)) {
      if (samples.length === 0) continue;
      const labelNames = Object.keys(samples[0]?.[1] ?? {});
      const metric = new prometheus[type]({ name, help, labelNames, registers: [registry] });
      for (const [value, labels = {}] of samples) metric.inc(labels, value);
    }
    reply.type(registry.contentType);
    return registry.metrics();
  });
}
