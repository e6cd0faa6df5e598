import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { until } from '../support/until.ts';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real `temporal server start-dev` on loopback. It keeps its port from one start to the next, and nothing else. */
export class Temporal {
  port = 0;
  #child?: ChildProcess;
  #home = '';

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  get pid() {
    return this.#child?.pid;
  }

  async start(...flags: string[]) {
    const program = findExecutable('temporal', process.env.PATH);
    if (!program)
      throw new Error("These tests need Temporal's CLI on PATH: the package temporalio-cli of conda-forge.");
    this.port ||= await freePort();
    this.#home = mkdtempSync(join(tmpdir(), 'temporal-'));
    const env = { HOME: this.#home, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
    const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(this.port), ...flags];
    const child = spawn(program, args, { env });
    this.#child = child;
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
      });
    }
    await until('Temporal to start', () => {
      if (child.exitCode !== null) throw new Error(`Temporal ended at its start:\n${output}`);
      return output.includes(`:${this.port}`) && output.includes('Metrics');
    });
  }

  async stop() {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'exit');
    rmSync(this.#home, { recursive: true, force: true });
  }
}
