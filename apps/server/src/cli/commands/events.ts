import { EventKind, type StoredEvent, StoredEventType } from '@countersign/shared';
import { isRepetition, oneLine } from '@countersign/shared/wording';
import { Option } from 'commander';
import type { AddCommand, Cli } from '../context.ts';
import { wholeNumber } from '../options.ts';
import { printEvent } from '../text/run.ts';

interface EventsOptions {
  kind?: EventKind[];
  type?: StoredEvent['type'][];
  by?: string;
  limit?: number;
}

async function printHistory(cli: Cli, id: string): Promise<void> {
  const { events } = await (await cli.api()).runs.events.query({ id });
  cli.report({ events }, (out) => {
    for (const event of events) printEvent(out, event);
  });
}

async function printLatest(cli: Cli, runId: string | undefined, options: EventsOptions): Promise<void> {
  const { type, by, limit } = options;
  const kind = options.kind ?? (type ? undefined : EventKind.options);
  const page = await (await cli.api()).events.feed.query({ runId, kind, type, by, limit });
  cli.report(page, (out) => {
    if (page.events.length === 0) out.line('No such events.');
    if (page.nextBeforeSeq !== null) out.line('There are older ones. Raise --limit, or narrow the list.');
    for (const event of page.events.toReversed().filter((each) => type || !isRepetition(each)))
      printEvent(out, event, event.runId && !runId ? `${event.runId}  ${oneLine(event.title ?? '')}: ` : '');
  });
}

export const addEvents: AddCommand = (program, cli) => {
  program
    .command('events')
    .description('list what has happened in a run, or lately in all of them')
    .argument('[run]', "a run's id, or a unique prefix of it")
    .addOption(new Option('--kind <kinds...>', 'only these kinds').choices(EventKind.options))
    .addOption(new Option('--type <types...>', 'only these stored types').choices(StoredEventType.options))
    .option('--by <name>', 'only what this person did')
    .option('--limit <number>', 'only this many of the latest; without a run, 50', wholeNumber(1, 500))
    .action((id: string | undefined, options: EventsOptions) =>
      id && Object.keys(options).length === 0 ? printHistory(cli, id) : printLatest(cli, id, options),
    );
};
