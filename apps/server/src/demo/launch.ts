import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { Refusal } from '../core/model/refusal.ts';

const CLI = fileURLToPath(new URL('cli.js', import.meta.url));
const Announcement = z.object({ signInUrl: z.string() });

export interface LaunchedDemo {
  signInUrl: string;
  hasEnded(): boolean;
  stop(): Promise<void>;
}

/** Starts `countersign demo` beside this server. It cleans up after itself when this process ends, however that is. */
export async function launchDemo(env: NodeJS.ProcessEnv): Promise<LaunchedDemo> {
  // The demo's link goes to an operator, so it must not carry this server's admin token.
  const { COUNTERSIGN_TOKEN: _, ...shared } = env;
  const child = spawn(process.execPath, [CLI, 'demo'], {
    env: shared,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const { stderr } = child;
  if (!stderr) throw new Refusal('conflict', 'The demo could not be started: no file descriptor is free.');
  let errorOutput = '';
  stderr.setEncoding('utf8').on('data', (text: string) => {
    errorOutput = (errorOutput + text).slice(-2000);
  });
  const ended = once(child, 'close');
  const message = await Promise.race([once(child, 'message'), ended.then(() => null)]);
  if (!message) throw new Refusal('conflict', `The demo did not start. ${errorOutput.trim()}`);
  return {
    ...Announcement.parse(message[0]),
    hasEnded: () => child.exitCode !== null || child.signalCode !== null,
    async stop() {
      child.kill('SIGTERM');
      await ended;
    },
  };
}
