import { SANDBOX_RISK } from '@countersign/shared/wording';
import { Argument } from 'commander';
import type { AddCommand } from '../context.ts';
import { printNoSandbox } from '../text/sandbox.ts';

export const addSandbox: AddCommand = (program, cli) => {
  program
    .command('sandbox')
    .description("say whether the server's sandbox works, or turn it off so that agents run with your rights")
    .addArgument(new Argument('[change]', 'what to do').choices(['off']))
    .action(async (change: string | undefined) => {
      const { machine } = await cli.api();
      const { sandbox, noSandbox } = await (change ? machine.turnSandboxOff.mutate({}) : machine.overview.query());
      cli.report({ sandbox, noSandbox }, (out) => {
        if (noSandbox) printNoSandbox(out, noSandbox);
        else if (sandbox !== 'off') out.line('Agents, setup, hooks and checks run inside bubblewrap.');
        else out.line(`The sandbox is off. ${SANDBOX_RISK}\nTo turn it on, set "sandbox: auto" in config.yaml.`);
      });
    });
};
