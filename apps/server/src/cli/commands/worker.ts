import { join } from 'node:path';
import { plural } from '@countersign/shared/wording';
import { Home } from '../../home.ts';
import { type AddCommand, type Cli, UsageError } from '../context.ts';
import { collect, wholeNumber } from '../options.ts';
import { interrupted } from '../signals.ts';

interface Options {
  slots: number;
  agent?: string[];
}

async function work(cli: Cli, { slots, agent }: Options): Promise<void> {
  const { home, env } = cli;
  if (!env.COUNTERSIGN_URL || !env.COUNTERSIGN_TOKEN) {
    throw new UsageError(
      'Set COUNTERSIGN_URL to the address of the server, and COUNTERSIGN_TOKEN to a token from "countersign token create <name> --role worker".',
    );
  }
  cli.survivesClosedOutput = true;
  const ending = new AbortController();
  void interrupted().then(() => {
    cli.err.line('Ending. Steps at work are interrupted, and go on elsewhere.');
    ending.abort();
  });
  const [{ findServer }, { runWorker }, { loadConfig }, { openLog }] = await Promise.all([
    import('../client.ts'),
    import('../../execution/fleet/worker/worker.ts'),
    import('../../settings/load.ts'),
    import('../../log.ts'),
  ]);
  const server = await findServer(home, env);
  await runWorker({
    // A folder of its own, so that a worker and a server can share a home.
    home: new Home(join(home.root, 'worker')),
    env,
    server,
    slots,
    only: agent ?? null,
    own: { home, settings: (await loadConfig(home, env)).machine.fleet },
    log: openLog(env),
    signal: ending.signal,
    tell: (news) => cli.err.line(news),
    ready: ({ name, agents }) =>
      cli.report({ name, agents, slots, pid: process.pid }, (out) => {
        out.line(`The worker "${name}" works for ${server.url}, with ${plural(slots, 'slot')}.`);
        out.line(`Agents: ${agents.join(', ') || "none of the server's is installed here"}`);
      }),
  });
}

export const addWorker: AddCommand = (program, cli) => {
  program
    .command('worker')
    .description("do a server's steps on this machine, as part of its fleet")
    .option('--slots <count>', 'steps at once', wholeNumber(1, 1000), 4)
    .option('--agent <name>', 'offer only this agent; may be repeated', collect)
    .action((options: Options) => work(cli, options));
};
