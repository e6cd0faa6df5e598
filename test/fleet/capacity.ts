// npm run bench:fleet: what each kind of work costs the one server. It reads /proc, so it needs Linux.
import { existsSync, readFileSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandAgent, rosterOf } from '../bench/figures.ts';
import { until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { Temporal } from './temporal.ts';
import { TestFleet } from './test-fleet.ts';

const RUNS = 30;
const LIVE_AGENTS = 40;
const WINDOW_S = 15;
const TICK_MS = 10;
const PATIENCE_MS = 600_000;

/** CPU time, unlike wall time, says the same on a busy machine. The children's is that of the gits it has started. */
function cpuOf(pid: number) {
  const [user, system, childUser, childSystem] = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .split(') ')[1]
    .split(' ')
    .slice(11, 15)
    .map(Number);
  return { own: (user + system) * TICK_MS, children: (childUser + childSystem) * TICK_MS };
}

const memoryOf = (pid: number) =>
  `${Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024)} MB`;

const temporal = new Temporal();
const world = await new World('off').open();
const fleet = new TestFleet(world, temporal);

/** `work` gives how many units it did. */
async function measure(name: string, work: () => Promise<number>) {
  const sample = () => {
    const server = cpuOf(world.server.pid);
    return [server.own, server.children, cpuOf(temporal.pid).own];
  };
  const before = sample();
  const units = await work();
  const costs = sample().map((ms, n) => `${((ms - before[n]) / units).toFixed(2)} ms`);
  console.log(`| ${name} | ${costs.join(' | ')} |`);
}

async function complete(count: number) {
  const runs = [];
  for (let n = 0; n < count; n++) runs.push(await world.submit({ settings: { verify: ['true'], checkBase: false } }));
  const isDone = async () => {
    await sleep(500);
    const { working, queued } = await world.admin.trpc.machine.overview.query();
    return working + queued === 0;
  };
  await until('the runs', isDone, PATIENCE_MS);
  for (const run of runs) await run.reach('ready');
  return count;
}

try {
  await temporal.start('--db-filename', join(world.folder, 'temporal.db'));
  const [live, talk] = [join(world.folder, 'live'), join(world.folder, 'talk')];
  const line = JSON.stringify({ type: 'text', text: 'x'.repeat(200) });
  const script = `cat >/dev/null; echo $$ > a
    while [ -e ${live} ]; do if [ -e ${talk} ]; then echo '${line}'; fi; sleep 0.5; done; echo Done`;
  const slots = ['--slots', String(LIVE_AGENTS / 2)];
  const roster = rosterOf(commandAgent('sh', '-c', script));
  const [worker] = await fleet.start({ one: slots, two: slots }, { ...roster, concurrency: LIVE_AGENTS });

  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}\n`);
  console.log('| CPU time for | Server | Its git processes | Temporal |\n|---|---|---|---|');
  const aWhile = (unitsPerSecond: number) => () => sleep(WINDOW_S * 1000, unitsPerSecond * WINDOW_S);
  await complete(5);
  await measure('One run of five steps', () => complete(RUNS));
  await measure('One second of an idle worker', aWhile(2));
  const idle = [world.server.pid, worker.pid, temporal.pid].map(memoryOf);

  world.repo.write({ '../live': '' });
  for (let n = 0; n < LIVE_AGENTS; n++) await world.submit();
  const atWork = async () =>
    (await fleet.view()).workers.flatMap(({ name, steps }) =>
      steps.filter(({ runId }) =>
        existsSync(join(fleet.workers.find((each) => each.name === name).worktree(runId), 'a')),
      ),
    );
  await until('the agents', async () => (await atWork()).length === LIVE_AGENTS, PATIENCE_MS);
  await measure('One second of a silent step', aWhile(LIVE_AGENTS));

  const steps = await atWork();
  const linesSoFar = async () => {
    const ask = ({ runId, stepId }) => world.admin.trpc.runs.transcript.query({ id: runId, step: stepId, limit: 1 });
    return (await Promise.all(steps.map(ask))).reduce((sum, { total }) => sum + total, 0);
  };
  const before = await linesSoFar();
  await world.admin.listen();
  world.repo.write({ '../talk': '' });
  await measure('One line of a transcript, to one client', async () => {
    await sleep(WINDOW_S * 1000);
    return (await linesSoFar()) - before;
  });
  console.log(`\nMemory of the server, a worker and Temporal: ${idle.join(', ')}.`);
  console.log(`The server with ${LIVE_AGENTS} live steps: ${memoryOf(world.server.pid)}.`);
} finally {
  await fleet.close();
  await temporal.stop();
  await world.close();
}
