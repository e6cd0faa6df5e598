import type { AddCommand } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';

export const addRecord: AddCommand = (program, cli) => {
  program
    .command('record')
    .description("print a run's record as Markdown, fit to attach to a change request")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string) => {
      const { runs } = await cli.api();
      if (cli.json) return cli.out.json(await runs.record.query({ id }));
      const { recordMarkdown } = await import('../../core/views/record.ts');
      cli.out.line(recordMarkdown(await runs.get.query({ id })).trimEnd());
    });
};
