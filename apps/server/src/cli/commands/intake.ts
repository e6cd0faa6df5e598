import { plural } from '@countersign/shared/wording';
import { Argument } from 'commander';
import type { AddCommand } from '../context.ts';

export const addIntake: AddCommand = (program, cli) => {
  program
    .command('intake')
    .description('pause or resume all new work, or say which it is')
    .addArgument(new Argument('[change]', 'what to do').choices(['pause', 'resume']))
    .action(async (change: string | undefined) => {
      const { machine } = await cli.api();
      const overview = await (change
        ? machine.pauseIntake.mutate({ paused: change === 'pause' })
        : machine.overview.query());
      const { intakePaused, working, slots, queued } = overview;
      cli.report(overview, (out) =>
        out.line(
          `New work is ${intakePaused ? 'paused' : 'taken'}. ${working} of ${plural(slots, 'slot')} in use, ${queued} queued.`,
        ),
      );
    });
};
