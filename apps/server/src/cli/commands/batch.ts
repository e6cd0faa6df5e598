import type { Batch } from '@countersign/shared';
import { formatUsd, plural } from '@countersign/shared/wording';
import { type AddCommand, type Cli, UsageError } from '../context.ts';
import { parseNumber } from '../options.ts';
import { headingRow, styled, type Terminal } from '../terminal.ts';

const HEADINGS = ['BATCH', 'RUNS', 'COUNTED', 'LIMIT'];

function printBatches(out: Terminal, batches: Batch[]): void {
  const rows = batches.map(({ name, runs, countedUsd, limitUsd }) => [
    name,
    String(runs),
    formatUsd(countedUsd),
    limitUsd === null ? 'none' : formatUsd(limitUsd),
  ]);
  if (rows.length === 0) out.line('No batches. Start one with "countersign run --batch NAME".');
  else out.table([headingRow(HEADINGS), ...rows]);
}

/** `usd` is false for `--no-usd`. */
async function showOrLimit(cli: Cli, batch: string, usd: number | false | undefined): Promise<void> {
  const api = await cli.api();
  // This refuses a mistyped name, which would otherwise get the limit in place of the batch that was meant.
  const before = await api.digest.get.query({ batch });
  const after =
    usd === undefined ? before.batch : await api.batches.limit.mutate({ batch, usd: usd === false ? null : usd });
  cli.report(after, (out) => {
    if (!after) return;
    printBatches(out, [after]);
    const held = before.atWork.filter(({ reason }) => reason === 'batch_budget').length;
    if (after.limitUsd !== null && after.countedUsd >= after.limitUsd)
      out.line(styled('yellow', 'The limit is spent, so no run of the batch starts another call.'));
    else if (held > 0) out.line(`${plural(held, 'run goes', 'runs go')} on.`);
  });
}

export const addBatch: AddCommand = (program, cli) => {
  program
    .command('batch')
    .description("list the latest batches, or show or change one's limit")
    .argument('[name]', "a batch's name")
    .option('--usd <number>', 'its new limit in dollars, for all its runs together', parseNumber)
    .option('--no-usd', 'lift its limit')
    .action(async (name: string | undefined, { usd }: { usd?: number | false }) => {
      if (name !== undefined) return showOrLimit(cli, name, usd);
      if (usd !== undefined) throw new UsageError('Name the batch whose limit is to change.');
      const list = await (await cli.api()).batches.list.query();
      cli.report(list, (out) => printBatches(out, list.batches));
    });
};
