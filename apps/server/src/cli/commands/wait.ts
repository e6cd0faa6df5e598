import type { AddCommand } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { printOutcome, printStatus } from '../text/run.ts';

export const addWait: AddCommand = (program, cli) => {
  program
    .command('wait')
    .description('show progress until a run comes to rest, and exit by its outcome')
    .argument(...RUN_ARGUMENT)
    .action(async (id: string) => {
      const { exitCodeFor, isResting, waitForRest } = await import('../progress.ts');
      const api = await cli.api();
      // Events are read before the run, so that a change between the two queries is replayed and not missed.
      const { events } = await api.runs.events.query({ id });
      let run = await api.runs.get.query({ id });
      if (!isResting(run)) {
        printStatus(cli.err, run);
        [run = run] = await waitForRest(cli, [run], events.at(-1)?.seq ?? 0);
      }
      cli.exitCode = exitCodeFor([run]);
      cli.report(run, (out) => printOutcome(out, run));
    });
};
