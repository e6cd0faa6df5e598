import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { z } from 'zod';

/** Identifies a process by its pid and start time, as a pid alone may have been reused. */
export const ProcessId = z.object({ pid: z.int(), started: z.string() });
export type ProcessId = z.infer<typeof ProcessId>;

export interface ProcessRow extends ProcessId {
  parent: number;
  group: number;
  /** Its processor time so far. On Linux, with that of its children that have ended. */
  cpuMs: number;
  /** Whether the environment that it started with holds the text. */
  environmentIncludes(text: string): boolean;
  commandIncludes(text: string): boolean;
  /** `busy`: it runs, or waits for a processor or the disk. `stopped`: by a signal. */
  state: 'busy' | 'stopped' | 'asleep';
}

const STATES: Record<string, ProcessRow['state']> = { R: 'busy', D: 'busy', U: 'busy', T: 'stopped' };
const stateOf = (code = ''): ProcessRow['state'] => STATES[code.charAt(0)] ?? 'asleep';

/** Lists living processes. Zombies count as dead. */
export interface ProcessTable {
  /** With `since`, the pid of a process started moments ago, older processes may be left out. */
  list(since?: number): Promise<ProcessRow[]>;
  identify(pid: number): Promise<ProcessId | null>;
  find(pid: number): Promise<ProcessRow | null>;
}

const MS_PER_TICK = 10;

/** A process may end at any moment, and another user's cannot be read. */
function unlessGone<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

function procRow(pid: number): ProcessRow | null {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  if (!stat) return null;
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const threads = Number(fields[17]);
  if (fields[0] === 'X' || (fields[0] === 'Z' && threads <= 1)) return null;
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    cpuMs: MS_PER_TICK * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0),
    started: fields[19] ?? '',
    environmentIncludes: (text) => unlessGone(() => readFileSync(`/proc/${pid}/environ`).includes(text)) ?? false,
    commandIncludes: (text) => unlessGone(() => readFileSync(`/proc/${pid}/cmdline`).includes(text)) ?? false,
    state: stateOf(fields[0]),
  };
}

export const procTable: ProcessTable = {
  async list(since = 0) {
    // The last field of /proc/loadavg is the newest pid. If it is lower than `since`, pids have wrapped around.
    const newest =
      since > 0
        ? Number(
            unlessGone(() => readFileSync('/proc/loadavg', 'latin1'))
              ?.split(' ')
              .at(-1),
          )
        : 0;
    const first = newest >= since ? since : 0;
    const pids = readdirSync('/proc')
      .map(Number)
      .filter((pid) => pid >= first);
    return pids.flatMap((pid) => procRow(pid) ?? []);
  },
  async identify(pid) {
    const row = procRow(pid);
    return row && { pid, started: row.started };
  },
  find: async (pid) => procRow(pid),
};

const PS_LINE = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+([^Z\s]\S*)\s+(\S+)\s+(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm;

async function ps(selection: string[]): Promise<ProcessRow[]> {
  const withEnvironment = process.platform === 'darwin' ? '-Eww' : 'eww';
  const args = [withEnvironment, ...selection, '-o', 'pid=,ppid=,pgid=,stat=,time=,lstart=,command='];
  const options = { env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 1 << 28 };
  const { stdout } = await promisify(execFile)('ps', args, options).catch((error) => {
    // Exit code 1 means that no process matched.
    if (error.code === 1) return { stdout: '' };
    throw error;
  });
  return [...stdout.matchAll(PS_LINE)].map(([, pid, parent, group, state, time = '', started = '', line = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    cpuMs: 1000 * time.split(/[-:]/).reduce((seconds, part) => seconds * 60 + Number(part), 0),
    started,
    environmentIncludes: (text) => line.includes(text),
    commandIncludes: (text) => line.includes(text),
    state: stateOf(state),
  }));
}

export const psTable: ProcessTable = {
  list: () => ps(['-A']),
  async identify(pid) {
    const [row] = await ps(['-p', String(pid)]);
    return row ? { pid, started: row.started } : null;
  },
  find: async (pid) => (await ps(['-p', String(pid)]))[0] ?? null,
};

export const processTable: ProcessTable = existsSync('/proc/self/stat') ? procTable : psTable;

export async function isAlive({ pid, started }: ProcessId): Promise<boolean> {
  return (await processTable.identify(pid))?.started === started;
}
