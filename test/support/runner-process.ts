import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { killAll } from './processes.ts';
import { until } from './until.ts';
import type { World } from './world.ts';

export interface ProcessRow {
  pid: number;
  residentMb: number;
  args: string;
}

/** A dead process that nobody has reaped is left out. */
export async function livingProcesses(): Promise<ProcessRow[]> {
  const columns = ['-A', '-ww', '-o', 'pid=,rss=,stat=,args='];
  const { stdout } = await promisify(execFile)('ps', columns, { maxBuffer: 64 << 20 });
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)].map(([, pid, kilobytes, args]) => ({
    pid: Number(pid),
    residentMb: Math.round(Number(kilobytes) / 1024),
    args,
  }));
}

export const isRunnerOf = (world: World, { args }: ProcessRow) => args.includes(`runner.js ${world.home} `);

/** The runners of this world's home. There is a second one only across an upgrade. */
export async function runnersOf(world: World): Promise<number[]> {
  return (await livingProcesses()).filter((row) => isRunnerOf(world, row)).map(({ pid }) => pid);
}

/** Says whether there was one to kill. */
export async function killRunner(world: World): Promise<boolean> {
  const pids = await runnersOf(world);
  killAll(pids);
  await until('the runner to die', async () => (await runnersOf(world)).every((pid) => !pids.includes(pid)));
  return pids.length > 0;
}

/** Every process of the world but its server, and with them the agents that still hold a line to the stage. */
export async function strays(world: World): Promise<string[]> {
  const others = (await livingProcesses()).filter(({ args }) => args.includes(`${world.folder}/`));
  const agents = world.stage.calls.filter(({ alive }) => alive);
  return [...others.map(({ args }) => args), ...agents.map(({ role, runId }) => `${role} of ${runId}`)];
}
