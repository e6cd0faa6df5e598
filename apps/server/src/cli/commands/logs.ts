import { type AgentCall, type Operation, RESTING_STATES, type Run, type TranscriptEntry } from '@countersign/shared';
import { oneLine, ROLE_LABELS } from '@countersign/shared/wording';
import { Refusal } from '../../core/model/refusal.ts';
import type { Api } from '../client.ts';
import type { AddCommand, Cli } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { printQuoted } from '../quoted.ts';
import { styled, type Terminal } from '../terminal.ts';
import { clockTime, stepsInOrder } from '../text/run.ts';

type Step = AgentCall | Operation;

const stepName = (step: Step): string =>
  'role' in step ? `${ROLE_LABELS[step.role]} by ${step.agent}` : step.kind.replace('_', ' ');

function printEntry(out: Terminal, { kind, text }: TranscriptEntry): void {
  if (kind === 'text' || kind === 'output') printQuoted(out, text);
  else out.line(styled(kind === 'tool' ? 'cyan' : 'yellow', `  ${kind === 'tool' ? '›' : '!'} ${oneLine(text)}`));
}

/** Prints a run's transcripts, each time from where it left off. */
class TranscriptPrinter {
  readonly #read = new Map<string, number>();
  readonly #finished = new Set<string>();
  #current: string | undefined;

  constructor(
    readonly cli: Cli,
    /** A step's number or id. */
    readonly only: string | undefined,
  ) {}

  async catchUp(api: Api, run: Run): Promise<void> {
    const numbered = stepsInOrder(run).map((step, index) => ({ step, number: index + 1 }));
    const chosen = numbered.filter(({ step, number }) => !this.only || [step.id, `${number}`].includes(this.only));
    if (this.only && chosen.length === 0)
      throw new Refusal('not_found', `Run ${run.id} has no step ${this.only}. Its steps are 1 to ${numbered.length}.`);
    for (const { step, number } of chosen) {
      if (this.#finished.has(step.id)) continue;
      for (let more = true; more; ) {
        const offset = this.#read.get(step.id) ?? 0;
        const { entries, total } = await api.runs.transcript.query({ id: run.id, step: step.id, offset });
        for (const entry of entries) this.#print(step, number, entry);
        this.#read.set(step.id, offset + entries.length);
        more = entries.length > 0 && offset + entries.length < total;
      }
      if (step.endedAt) this.#finished.add(step.id);
    }
  }

  #print(step: Step, number: number, entry: TranscriptEntry): void {
    const { out, json } = this.cli;
    if (!json && this.#current !== step.id)
      out.line(styled('dim', `${clockTime(entry.at)}  `), styled('bold', `Step ${number}: ${stepName(step)}`));
    this.#current = step.id;
    if (json) out.json({ step: step.id, ...entry }, 0);
    else printEntry(out, entry);
  }
}

async function follow(cli: Cli, api: Api, { id }: Run, printer: TranscriptPrinter): Promise<void> {
  const { watch } = await import('../live.ts');
  const { events } = await api.runs.events.query({ id });
  await watch(cli, {
    runId: id,
    afterSeq: events.at(-1)?.seq ?? 0,
    // Activity is not replayed after a lost connection, so events only say when to read the transcripts again.
    onEvents: (batch) => batch.some(({ type }) => type !== 'heartbeat'),
    async check(connected) {
      const run = await connected.runs.get.query({ id });
      await printer.catchUp(connected, run);
      return RESTING_STATES.includes(run.state) ? run : undefined;
    },
  });
}

export const addLogs: AddCommand = (program, cli) => {
  program
    .command('logs')
    .description("print what a run's agents and checks said; with --json, one entry to a line")
    .argument(...RUN_ARGUMENT)
    .option('-f, --follow', 'go on printing until the run comes to rest')
    .option('--step <number>', 'only this step, by the number that show and logs give it')
    .action(async (id: string, options: { follow?: boolean; step?: string }) => {
      const api = await cli.api();
      const run = await api.runs.get.query({ id });
      const printer = new TranscriptPrinter(cli, options.step);
      await (options.follow ? follow(cli, api, run, printer) : printer.catchUp(api, run));
    });
};
