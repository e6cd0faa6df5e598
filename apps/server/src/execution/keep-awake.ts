import { type ChildProcess, spawn } from 'node:child_process';
import { findExecutable } from './executables.ts';

/** Long enough to bridge the gap between two steps of a run. */
const LINGER_MS = 10_000;

/** Each command prevents sleep while `cat` runs, which ends when this process closes its input or dies. */
const INHIBITORS = [
  ['caffeinate', '-i', 'cat'],
  ['systemd-inhibit', '--what=idle', '--who=Countersign', '--why=Agents are at work', 'cat'],
];

/** Keeps the machine from going to sleep while it is needed, where the system offers that. */
export class KeepAwake {
  private inhibitor: ChildProcess | undefined;
  private release: NodeJS.Timeout | undefined;

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  set(busy: boolean): void {
    clearTimeout(this.release);
    if (busy) this.inhibitor ??= this.start();
    else this.release = setTimeout(() => this.stop(), LINGER_MS).unref();
  }

  private start(): ChildProcess | undefined {
    for (const [name = '', ...args] of INHIBITORS) {
      const executable = findExecutable(name, this.env.PATH);
      if (!executable) continue;
      const child = spawn(executable, args, { env: this.env, stdio: ['pipe', 'ignore', 'ignore'] });
      // The system may refuse, as in a container. The machine can then sleep, and runs go on when it wakes.
      child.on('error', () => {}).stdin?.on('error', () => {});
      return child;
    }
    return undefined;
  }

  stop(): void {
    clearTimeout(this.release);
    this.inhibitor?.stdin?.end();
    this.inhibitor = undefined;
  }
}
