import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export function isRunning(pid: number): boolean {
  return signal(pid, 0);
}

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
    throw error;
  }
}

/** The given processes, those whose arguments name the folder (as a detached runner's do), and all their descendants. */
export async function processesOf(folder: string, pids: number[] = []): Promise<number[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { maxBuffer: 64 << 20 });
  const rows = [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s(.*)$/gm)].map(([, pid, parent, args]) => ({
    pid: Number(pid),
    parent: Number(parent),
    args,
  }));
  const found = new Set([...pids, ...rows.filter(({ args }) => args.includes(`${folder}/`)).map(({ pid }) => pid)]);
  // A set's iterator also visits what is added meanwhile.
  for (const pid of found) for (const row of rows) if (row.parent === pid) found.add(row.pid);
  return [...found];
}

export function killAll(pids: number[]) {
  for (const pid of pids) signal(pid, 'SIGKILL');
}
