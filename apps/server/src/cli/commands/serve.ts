import { plural } from '@countersign/shared/wording';
import type { ControlPlane } from '../../runtime/control-plane.ts';
import type { AddCommand, Cli } from '../context.ts';
import { parsePort } from '../options.ts';
import { printSignInLink, signInField } from '../sign-in-link.ts';
import { interrupted } from '../signals.ts';
import { styled } from '../terminal.ts';
import { printNoSandbox } from '../text/sandbox.ts';

function printStartup(cli: Cli, plane: ControlPlane, url: string, signInUrl: string): void {
  const { standard, complex } = plane.machine().tiers;
  cli.report({ url, ...signInField(cli.out, signInUrl), pid: process.pid }, (out) => {
    out.line(`Countersign is listening on ${url}`);
    if (standard.length > 0) out.line(`Agents: ${[...new Set([...standard, ...complex])].join(', ')}`);
    else out.line(styled('yellow', 'No agent was found. "countersign doctor" says how to add one.'));
    printSignInLink(out, signInUrl);
  });
  const { noSandbox } = plane.overview();
  if (noSandbox) printNoSandbox(cli.err, noSandbox);
}

function printRunsStillWorking(cli: Cli, plane: ControlPlane): void {
  const { runs } = plane.runs({ state: 'running', limit: 200 });
  if (runs.length === 0) {
    cli.err.line('Closing. No run is working.');
    return;
  }
  cli.err.line(`Closing. ${plural(runs.length, 'run')} will finish the step at hand without the server:`);
  cli.err.table(
    runs.map(({ id, agent, title }) => [id, agent ?? '', title]),
    '  ',
  );
  cli.err.line('"countersign serve" picks them up again, and "countersign shutdown" then ends the agents too.');
}

export const addServe: AddCommand = (program, cli) => {
  program
    .command('serve')
    .description('serve the dashboard and the API, and work on runs')
    .option('--host <host>', 'the address to listen on, in place of server.host')
    .option('--port <port>', 'the port, in place of server.port; 0 picks a free one', parsePort)
    .action(async (options: { host?: string; port?: number }) => {
      cli.survivesClosedOutput = true;
      const signal = interrupted().then(() => 'interrupted' as const);
      const { startServer } = await import('../../server.ts');
      const server = await startServer({ home: cli.home, env: cli.env, ...options });
      printStartup(cli, server.plane, server.url, server.signInUrl);
      if ((await Promise.race([signal, server.closed])) !== 'interrupted') return;
      printRunsStillWorking(cli, server.plane);
      await server.close({ endSteps: false });
    });
};
