import { type Heartbeat, type ListRequest, RunState, type RunSummary } from '@countersign/shared';
import { clip, formatAgo, formatCost, oneLine, repoName } from '@countersign/shared/wording';
import { Option } from 'commander';
import type { AddCommand } from '../context.ts';
import { wholeNumber } from '../options.ts';
import { headingRow, type Text } from '../terminal.ts';
import { heartbeatText, outlookText, stateText } from '../text/run.ts';

const HEADINGS = ['RUN', 'STATE', 'TITLE', 'REPOSITORY', 'COST', 'UPDATED', '', ''];

const row = (run: RunSummary, beat: Heartbeat | undefined): Text[] => [
  run.id,
  stateText(run),
  clip(oneLine(run.title), 48),
  clip(oneLine(repoName(run.repo)), 20),
  formatCost(run.usage),
  formatAgo(run.updatedAt, Date.now()),
  outlookText(run),
  beat ? heartbeatText(beat) : '',
];

export const addList: AddCommand = (program, cli) => {
  program
    .command('list')
    .description('list runs, newest first')
    .addOption(new Option('--state <state>', 'only runs in this state').choices(RunState.options))
    .option('--batch <name>', 'only the runs of this batch')
    .option('--archived', 'the archived runs in place of the others')
    .option('--limit <number>', 'how many, up to 200', wholeNumber(1, 200))
    .option('--cursor <cursor>', 'go on where an earlier list ended')
    .action(async (request: ListRequest) => {
      const api = await cli.api();
      const [page, { heartbeats }] = await Promise.all([api.runs.list.query(request), api.runs.heartbeats.query()]);
      const beats = new Map(heartbeats.map((beat) => [beat.runId, beat]));
      const rows = page.runs.map((run) => row(run, beats.get(run.id)));
      cli.report(page, (out) => {
        if (page.runs.length === 0)
          out.line(
            request.batch
              ? 'No runs in that batch. "countersign batch" lists the batches.'
              : 'No runs. Submit one with "countersign run".',
          );
        else out.table([headingRow(HEADINGS), ...rows]);
        if (page.nextCursor) cli.err.line(`There are more. Add --cursor ${page.nextCursor}`);
      });
    });
};
