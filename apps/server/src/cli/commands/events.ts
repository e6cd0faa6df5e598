import type { AddCommand } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { printEvent } from '../run-text.ts';

export const addEvents: AddCommand = (program, cli) => {
  program
    .command('events')
    .description('list what has happened in a run')
    .argument(...RUN_ARGUMENT)
    .action(async (id: string) => {
      const history = await (await cli.api()).runs.events.query({ id });
      cli.report(history, (out) => {
        for (const event of history.events) printEvent(out, event);
      });
    });
};
