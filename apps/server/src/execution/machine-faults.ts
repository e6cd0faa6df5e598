// Tells the machine's faults from the code's. What a command prints is never enough, as a test may print anything.
import { accessSync, constants, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Its message names the fault. No agent could mend it. */
export class MachineFault extends Error {}

const FAULTS: Record<string, string> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk is full: its quota is used up',
  EROFS: 'The disk has become read-only',
  EIO: 'The disk gives input/output errors',
  ENFILE: 'The machine has too many open files',
  EMFILE: 'The runner has too many open files',
  ENOMEM: 'The machine is out of memory',
};

const SAYS_FULL = /ENOSPC|EDQUOT|no space left|not enough space|disk is full|disk full|quota exceeded/i;
const SAYS_KILLED = /\bKilled\b|SIGKILL|signal:? 9\b|signal: killed/;
const KILLED = 137;
/** With less than this, nothing can be expected to work. */
const FULL_BYTES = 1 << 20;
const FULL_INODES = 16;
/** A tool that runs out of room often frees what it wrote before it says so. */
const NEARLY_FULL = { share: 0.05, bytes: 1 << 30, inodes: 10_000 };
const SAMPLE_EVERY_MS = 200;
const PROBE_BYTES = 256 << 10;

/** Names the fault behind an error of one of our own system calls, if it is the machine's. */
export function faultBehind(error: unknown): string | null {
  if (error instanceof MachineFault) return error.message;
  const { code = '', syscall = '', message } = error as NodeJS.ErrnoException;
  if (code === 'EAGAIN' && syscall.startsWith('spawn')) return `The machine can start no more processes (${message}).`;
  return Object.hasOwn(FAULTS, code) ? `${FAULTS[code]} (${message}).` : null;
}

interface Shortage {
  isFull: boolean;
  fault: string;
}

/** Null if the folder's disk has room, or does not say. */
function shortageAt(folder: string): Shortage | null {
  try {
    const { bsize, blocks, bfree, bavail, files, ffree } = statfsSync(folder);
    const free = bsize * (process.getuid?.() === 0 ? bfree : bavail);
    const { share, bytes, inodes } = NEARLY_FULL;
    if (files > 0 && ffree < Math.min(inodes, files * share))
      return { isFull: ffree < FULL_INODES, fault: `The disk is full: it has no inodes left for files in ${folder}.` };
    if (blocks === 0 || free >= Math.max(FULL_BYTES, Math.min(bytes, bsize * blocks * share))) return null;
    return { isFull: free < FULL_BYTES, fault: `The disk is full: it has no space left for ${folder}.` };
  } catch {
    // The folder is gone, which is for whatever needs it to report.
    return null;
  }
}

function faultOf(attempt: () => void): string | null {
  try {
    attempt();
    return null;
  } catch (error) {
    return faultBehind(error);
  }
}

/** A quota shows only when something is written. */
function tryToWrite(folder: string): void {
  const file = join(folder, 'disk-probe');
  try {
    writeFileSync(file, Buffer.alloc(PROBE_BYTES, 1));
  } finally {
    rmSync(file, { force: true });
  }
}

/** How many processes Linux has killed for want of memory. 0 elsewhere. */
function memoryKills(): number {
  try {
    return Number(/^oom_kill (\d+)/m.exec(readFileSync('/proc/vmstat', 'latin1'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/** The folders that a step writes in. A probe may be written in the first. */
export type Folders = [own: string, ...others: string[]];

/** What is wrong with the disks now. `output` is that of whatever has just failed. */
export function diskFault(folders: Folders, output = ''): string | null {
  const saysFull = SAYS_FULL.test(output);
  for (const folder of folders) {
    const shortage = shortageAt(folder);
    const fault =
      shortage && (shortage.isFull || saysFull) ? shortage.fault : faultOf(() => accessSync(folder, constants.W_OK));
    if (fault) return fault;
  }
  return saysFull ? faultOf(() => tryToWrite(folders[0])) : null;
}

/** Watches the machine while one command runs, since a fault may be over by the time that the command has failed. */
export class MachineWatch {
  private readonly killsBefore = memoryKills();
  private readonly timer = setInterval(() => this.sample(), SAMPLE_EVERY_MS).unref();
  private shortage: Shortage | null = null;
  private complaint = '';

  constructor(private readonly folders: Folders) {}

  saw(line: string): void {
    if (this.complaint || !SAYS_FULL.test(line)) return;
    this.complaint = line;
    this.sample();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** The fault that explains the command's failure, if any. */
  faultBehind({ exitCode, output }: { exitCode: number | null; output: string }): string | null {
    if (this.complaint && this.shortage) return this.shortage.fault;
    if ((exitCode === KILLED || SAYS_KILLED.test(output)) && memoryKills() > this.killsBefore)
      return 'The machine ran out of memory, and killed a process.';
    return diskFault(this.folders, this.complaint);
  }

  private sample(): void {
    for (const folder of this.folders) this.shortage ??= shortageAt(folder);
  }
}
