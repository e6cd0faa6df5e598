import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { clock } from '../clock.ts';
import type { Variables } from '../environment.ts';
import { endProcesses, MARKER_VARIABLE } from './end-processes.ts';
import { type LineListener, LineSplitter } from './lines.ts';
import { takePipe } from './pipes.ts';

export interface ChildOptions {
  command: string[];
  /** The sandbox's command line, if there is one. */
  confinement: string[];
  cwd: string;
  env: Variables;
  marker: string;
  maxLineBytes: number;
  stdout: LineListener;
  stderr: LineListener;
}

export interface ChildEnd {
  code: number | null;
  signal: NodeJS.Signals | null;
}

const DRAIN_MS = 1000;
const FLOOD_BYTES = 16 << 10;
/**
 * Within this time of a process's start, pids cannot have wrapped around past it, so its descendants have higher ones.
 */
const RECENT_MS = 1000;

/** A process of a step, and everything that it starts. */
export class Child {
  /** Resolves once the whole tree is dead and its output is read. */
  readonly ended: Promise<ChildEnd>;
  lastOutputAt = clock.now();
  hasExited = false;
  private readonly startedAt = clock.now();
  private ending: Promise<void> | undefined;

  /** Rejects with the system's error if the process cannot be started. */
  static async start(options: ChildOptions): Promise<Child> {
    const { confinement, cwd, env, marker } = options;
    const [command = '', ...args] = [...confinement, ...options.command];
    const pipes = [await takePipe(), await takePipe()];
    const readers = pipes.map((pipe) => pipe && new Socket({ fd: pipe.read, writable: false }));
    try {
      const child = spawn(command, args, {
        cwd,
        env: { ...env, [MARKER_VARIABLE]: marker },
        detached: true,
        stdio: ['pipe', ...pipes.map((pipe) => pipe?.write ?? 'pipe')],
      });
      const [stdout, stderr] = [readers[0] ?? child.stdout, readers[1] ?? child.stderr];
      if (child.pid === undefined || !stdout || !stderr) throw (await once(child, 'error'))[0];
      return new Child(child, child.pid, [stdout, stderr], options);
    } catch (error) {
      for (const reader of readers) reader?.destroy();
      throw error;
    } finally {
      for (const pipe of pipes) if (pipe) closeSync(pipe.write);
    }
  }

  private constructor(
    private readonly child: ChildProcess,
    readonly pid: number,
    private readonly outputs: [stdout: Readable, stderr: Readable],
    private readonly options: ChildOptions,
  ) {
    // A write fails with EPIPE if the process dies before reading its input. Its exit code and output say why it did.
    child.stdin?.on('error', () => {});
    this.ended = this.outcome([this.read(outputs[0], options.stdout), this.read(outputs[1], options.stderr)]);
  }

  /** Calls `written` once the system has taken all of the text, which it never may. */
  write(text: string, written?: () => void): void {
    const { stdin } = this.child;
    // A write that is cut off by the process's end reports no error, but finds the stream destroyed.
    if (stdin?.writable) stdin.write(text, (error) => !error && !stdin.destroyed && written?.());
  }

  endInput(): void {
    this.child.stdin?.end();
  }

  end(): void {
    if (this.hasExited) return;
    // If the process table cannot be read, the process itself is ended at least, and `ended` reports the trouble.
    this.ending ??= this.endProcesses().catch(() => void this.child.kill('SIGKILL'));
  }

  private endProcesses(): Promise<void> {
    const { marker, confinement } = this.options;
    const recent = clock.now() - this.startedAt < RECENT_MS;
    return endProcesses({ marker, root: { pid: this.pid }, recent, confined: confinement.length > 0 });
  }

  private read(stream: Readable, listener: LineListener): Promise<void> {
    const lines = new LineSplitter(this.options.maxLineBytes, listener);
    stream.on('data', (chunk: Buffer) => {
      this.lastOutputAt = clock.now();
      lines.push(chunk);
      if (chunk.length < FLOOD_BYTES || this.hasExited) return;
      // Yield to the event loop, so that one step's heavy output does not delay the other steps.
      stream.pause();
      setImmediate(() => stream.resume());
    });
    // A read error only ends the output, and `close` follows it.
    stream.on('error', () => {});
    return new Promise((resolve) => stream.once('close', resolve)).then(() => lines.end());
  }

  private async outcome(reads: Promise<void>[]): Promise<ChildEnd> {
    const [code, signal] = await once(this.child, 'exit');
    this.hasExited = true;
    await this.ending;
    await this.endProcesses();
    // A descendant that could not be found and ended may hold the pipes open for ever.
    const giveUp = (): void => {
      for (const output of this.outputs) output.destroy();
    };
    const cancelTimer = clock.after(DRAIN_MS, () => setImmediate(giveUp));
    await Promise.all(reads);
    cancelTimer();
    return { code, signal };
  }
}
