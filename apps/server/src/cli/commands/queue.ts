import type { MergeQueue, QueuePlace } from '@countersign/shared';
import { clip, oneLine, QUEUE_STATUS_LABELS, shortHash } from '@countersign/shared/wording';
import type { AddCommand } from '../context.ts';
import { headingRow, type Style, styled, type Terminal, type Text } from '../terminal.ts';

const HEADINGS = ['PLACE', 'RUN', 'HEAD', 'STATUS', 'TITLE', ''];
const STYLES: Record<QueuePlace['status'], Style> = {
  landing: 'green',
  checking: 'cyan',
  resolving: 'yellow',
  waiting: 'dim',
};

function row(place: string, status: Text, run: Pick<QueuePlace, 'id' | 'head' | 'title' | 'note'>): Text[] {
  return [place, run.id, shortHash(run.head), status, clip(oneLine(run.title), 48), clip(oneLine(run.note ?? ''), 200)];
}

function printQueue(out: Terminal, { repo, runs, step, left }: MergeQueue): void {
  out.line(styled('bold', repo));
  out.table([
    headingRow(HEADINGS),
    ...runs.map((run, place) => row(`${place + 1}`, styled(STYLES[run.status], QUEUE_STATUS_LABELS[run.status]), run)),
    ...left.map((run) => row('', styled('red', 'Left'), { ...run, note: run.detail })),
  ]);
  if (step) out.line(styled('dim', `For the group's output: countersign logs ${step.runId} --follow`));
}

export const addQueue: AddCommand = (program, cli) => {
  program
    .command('queue')
    .description('show the merge queue of each repository, and why runs left it')
    .action(async () => {
      const result = await (await cli.api()).runs.mergeQueues.query();
      cli.report(result, (out) => {
        if (result.queues.length === 0) out.line('No run waits to be merged.');
        for (const [index, queue] of result.queues.entries()) {
          if (index > 0) out.line('');
          printQueue(out, queue);
        }
      });
    });
};
