import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../core/model/refusal.ts';
import type { AddCommand, Cli } from '../context.ts';

const TIMEOUT_MS = 60_000;
const POLL_MS = 50;

/**
 * Waits for the process to end, so that a `serve` right afterwards can take the home's lock. A server on another
 * machine is not waited for.
 */
async function waitUntilGone(cli: Cli, pid: number): Promise<void> {
  const { runningServer } = await import('../client.ts');
  const deadline = performance.now() + TIMEOUT_MS;
  while ((await runningServer(cli.home))?.pid === pid) {
    if (performance.now() > deadline)
      throw new Refusal('conflict', `The server (process ${pid}) is still closing after a minute. See its output.`);
    await sleep(POLL_MS);
  }
}

export const addShutdown: AddCommand = (program, cli) => {
  program
    .command('shutdown')
    .description('end the server and its agents; their work is kept, and goes on at the next start')
    .option('--keep-agents', 'let live steps work on without the server')
    .action(async ({ keepAgents }: { keepAgents?: boolean }) => {
      const ending = await (await cli.api()).machine.shutdown.mutate({ endSteps: !keepAgents });
      await waitUntilGone(cli, ending.pid);
      cli.report(ending, (out) => out.line(`The server has shut down${keepAgents ? '; live steps work on' : ''}.`));
    });
};
