import type { AddCommand } from '../context.ts';
import { parsePort } from '../options.ts';
import { printSignInLink, signInField } from '../sign-in-link.ts';
import { interrupted } from '../signals.ts';

export const addDemo: AddCommand = (program, cli) => {
  program
    .command('demo')
    .description('serve a sample repository worked by scripted agents; needs no key')
    .option('--port <port>', 'the port; unless given, a free one', parsePort)
    .action(async ({ port = 0 }: { port?: number }) => {
      cli.survivesClosedOutput = true;
      const signal = interrupted();
      // When a server launched the demo, its IPC channel closes when that server ends, even if it is killed.
      const orphaned = new Promise((resolve) => process.once('disconnect', resolve));
      const { startDemo } = await import('../../demo/demo.ts');
      const { url, signInUrl, home, repo, closed, stop } = await startDemo(cli.env, port);
      process.send?.({ signInUrl });
      if (cli.json) cli.out.json({ url, ...signInField(cli.out, signInUrl), home, repo }, 0);
      else {
        cli.out.line(
          'The agents in this demo are scripts, and their costs are made up. Git, tests and engine are real.',
        );
        cli.out.line(`For other commands: export COUNTERSIGN_HOME=${home}; cd ${repo}`);
        cli.out.line('Ctrl-C ends the demo and removes both folders.');
        printSignInLink(cli.out, signInUrl);
      }
      await Promise.race([signal, closed, orphaned]);
      await stop();
      if (process.connected) process.disconnect();
    });
};
