// A hundred talking agents: how late their lines reach ten clients, and what they cost in memory.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { EVENT_WINDOW_MS } from '../../apps/server/src/api/live/subscriptions.ts';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';
import { withBareServer } from './bare.ts';
import { commandAgent, type Figure, percentile, rosterOf } from './figures.ts';

const AGENTS = 100;
const CLIENTS = 10;
const SETTLE_MS = 3000;
const SAMPLE_MS = 10_000;
// Each line holds the time at which it was written. An agent leaves by itself after two minutes.
const TALK = [
  '/usr/bin/perl',
  '-MTime::HiRes=time,sleep',
  '-e',
  '$|=1; sleep rand 0.1; for (1..1200) { printf qq({"type":"text","text":"%.3f"}\\n), time * 1000; sleep 0.1 }',
];

async function p99Of(sockets: WebSocket[]) {
  await sleep(SETTLE_MS);
  const delays = [];
  const listener = (frame) => {
    const now = performance.timeOrigin + performance.now();
    for (const [, sent] of String(frame).matchAll(/"text":"([\d.]+)"/g)) delays.push(now - Number(sent));
  };
  for (const socket of sockets) socket.on('message', listener);
  await sleep(SAMPLE_MS);
  for (const socket of sockets) socket.off('message', listener);
  if (delays.length < (0.8 * AGENTS * CLIENTS * SAMPLE_MS) / 100)
    throw new Error(`Only ${delays.length} lines arrived.`);
  return percentile(delays, 0.99);
}

/** Resident memory of a process, and of the runner that it started, if any. */
function megabytesOf(pid: number) {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,rss=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/));
  const ours = rows.filter(
    ([own, parent, , ...args]) => Number(own) === pid || (Number(parent) === pid && /runner\.js /.test(args.join(' '))),
  );
  return ours.reduce((sum, [, , kilobytes]) => sum + Number(kilobytes) / 1024, 0);
}

async function relayBaseline({ port }) {
  const sockets = Array.from({ length: CLIENTS }, () => new WebSocket(`ws://127.0.0.1:${port}`));
  await Promise.all(sockets.map((socket) => once(socket, 'open')));
  const p99 = await p99Of(sockets);
  for (const socket of sockets) socket.terminate();
  return p99;
}

export async function measureLive(world: World): Promise<Figure[]> {
  const stack = await withBareServer(['stack'], ({ pid }) => sleep(SETTLE_MS).then(() => megabytesOf(pid)));
  const relay = await withBareServer(['relay', AGENTS, EVENT_WINDOW_MS, ...TALK], relayBaseline);

  await world.start({ ...rosterOf(commandAgent(...TALK)), concurrency: AGENTS });
  await sleep(SETTLE_MS);
  const idle = megabytesOf(world.server.pid);
  for (let run = 0; run < AGENTS; run++) await world.submit();
  await until(
    'every agent to start',
    async () => (await world.admin.trpc.machine.overview.query()).agents[0].working === AGENTS,
    60_000,
  );
  const sockets = await Promise.all(Array.from({ length: CLIENTS }, () => world.admin.connect()));
  for (const socket of sockets) {
    socket.on('message', (frame) => frame.length === 4 && socket.send('PONG'));
    socket.send(JSON.stringify({ id: 1, method: 'subscription', params: { path: 'events.live', input: {} } }));
  }
  return [
    {
      name: `An agent's line to a client, p99, with ${AGENTS} agents`,
      unit: 'ms',
      ours: await p99Of(sockets),
      baseline: relay,
      target: 2,
    },
    { name: 'Memory of server and runner, idle', unit: 'MB', ours: idle, baseline: stack, target: 3 },
    {
      name: `Memory with ${AGENTS} live agents`,
      unit: 'MB',
      ours: megabytesOf(world.server.pid),
      baseline: stack,
      target: 4,
    },
  ];
}
