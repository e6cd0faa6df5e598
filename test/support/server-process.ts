import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './until.ts';

/** The command as it ships. It runs dist/, so build before testing. */
export const BIN = fileURLToPath(new URL('../../bin/countersign.js', import.meta.url));

/** `countersign serve` as a child process. It keeps its port from one start to the next. */
export class ServerProcess {
  url = '';
  /** Both streams of every start. */
  output = '';
  #child?: ChildProcess;

  constructor(
    private readonly home: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Undefined unless it runs. */
  get pid() {
    return this.#child?.exitCode === null && this.#child.signalCode === null ? this.#child.pid : undefined;
  }

  async start() {
    const port = this.url ? new URL(this.url).port : '0';
    const child = spawn(process.execPath, [BIN, 'serve', '--port', port], { env: this.env, cwd: this.env.HOME });
    this.#child = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.output += text;
      });
    }
    const file = join(this.home, 'server.json');
    this.url = await until('the server to listen', () => {
      if (!this.pid) throw new Error(`The server ended at its start:\n${this.output}`);
      const note = existsSync(file) && JSON.parse(readFileSync(file, 'utf8'));
      return note.pid === child.pid && (note.url as string);
    });
  }

  /** Gives the exit code, once it has ended by itself. */
  async ended() {
    if (this.#child && this.pid) await once(this.#child, 'exit');
    return this.#child?.exitCode;
  }

  kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.#child?.kill(signal);
    return this.ended();
  }

  /** A crash, and a new start. */
  async restart() {
    await this.kill();
    await this.start();
  }
}
