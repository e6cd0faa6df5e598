import type { FleetView, WorkerStatus, WorkerView } from '@countersign/shared';
import { formatAgo, plural } from '@countersign/shared/wording';
import type { AddCommand, Cli } from '../context.ts';
import { headingRow, type Style, styled, type Terminal, type Text } from '../terminal.ts';

const HEADINGS = ['WORKER', 'HOST', 'STATUS', 'STEPS', 'AGENTS', 'LAST SEEN'];
const STATUS_STYLES: Record<WorkerStatus, Style> = {
  online: 'green',
  draining: 'yellow',
  drained: 'dim',
  offline: 'red',
};
const NAME = ['<name>', "the worker's name"] as const;

const row = ({ name, host, status, steps, slots, agents, lastSeenAt }: WorkerView): Text[] => [
  name,
  host,
  styled(STATUS_STYLES[status], status),
  `${steps.length} of ${slots}`,
  agents.join(', '),
  formatAgo(lastSeenAt, Date.now()),
];

function printWorkers(out: Terminal, workers: WorkerView[]): void {
  out.table([headingRow(HEADINGS), ...workers.map(row)]);
}

function printFleet(out: Terminal, { enabled, workers, waiting, problem }: FleetView): void {
  if (!enabled) out.line('There is no fleet: steps run on the server\'s machine. The setting "fleet" changes that.');
  else if (workers.length === 0) out.line('No worker has joined. Start one with "countersign worker".');
  else printWorkers(out, workers);
  if (waiting > 0) out.line(styled('yellow', `Waiting for a worker: ${plural(waiting, 'step')}.`));
  if (problem) out.line(styled('red', problem));
}

async function setDraining(cli: Cli, name: string, draining: boolean): Promise<void> {
  const worker = await (await cli.api()).workers.drain.mutate({ name, draining });
  cli.report(worker, (out) => printWorkers(out, [worker]));
}

export const addWorkers: AddCommand = (program, cli) => {
  const workers = program.command('workers').description("list and drain the fleet's workers");
  workers
    .command('list', { isDefault: true })
    .description('list the workers and what they are doing')
    .action(async () => {
      const fleet = await (await cli.api()).workers.list.query();
      cli.report(fleet, (out) => printFleet(out, fleet));
    });
  workers
    .command('drain')
    .description('let a worker finish its steps, and move its runs to others')
    .argument(...NAME)
    .action((name: string) => setDraining(cli, name, true));
  workers
    .command('resume')
    .description('give a drained worker steps again')
    .argument(...NAME)
    .action((name: string) => setDraining(cli, name, false));
  workers
    .command('forget')
    .description('take a worker that is offline off the list')
    .argument(...NAME)
    .action(async (name: string) => {
      const worker = await (await cli.api()).workers.forget.mutate({ name });
      cli.report(worker, (out) => out.line(`Forgot "${worker.name}". Its token is valid until you revoke it.`));
    });
};
