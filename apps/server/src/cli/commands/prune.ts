import type { PrunedRun, PruneReport } from '@countersign/shared';
import { oneLine, plural } from '@countersign/shared/wording';
import type { AddCommand } from '../context.ts';
import type { Terminal } from '../terminal.ts';

const freed = ({ worktree, transcripts }: PrunedRun): string =>
  [worktree && 'worktree', transcripts > 0 && plural(transcripts, 'transcript')].filter(Boolean).join(', ');

function print(out: Terminal, { dryRun, runs, checkouts, caches }: PruneReport): void {
  const pruned = runs.filter(freed);
  if (pruned.length === 0 && checkouts + caches === 0) out.line(dryRun ? 'Nothing is due.' : 'Nothing was freed.');
  else out.line(dryRun ? 'Due, though a worktree with work of its own will stay:' : 'Freed:');
  out.table(
    pruned.map((run) => [run.id, freed(run), run.title]),
    '  ',
  );
  if (checkouts > 0) out.line(`  Unused clean checkouts and saved installs: ${checkouts}`);
  if (caches > 0) out.line(`  Repositories with unused package caches: ${caches}`);
  for (const { id, movedTo } of runs) if (movedTo) out.line(`Your files from the worktree of ${id} are in ${movedTo}`);
  for (const { id, kept } of runs) if (kept !== null) out.line(`The worktree of ${id} stays: ${oneLine(kept)}`);
}

export const addPrune: AddCommand = (program, cli) => {
  program
    .command('prune')
    .description('free the worktrees and transcripts of runs that have rested long enough')
    .option('--worktrees <duration>', 'how long is enough for a worktree, in place of retention.worktrees')
    .option('--transcripts <duration>', 'how long is enough for transcripts, in place of retention.transcripts')
    .option('--dry-run', 'only say what is due')
    .action(async (options: { worktrees?: string; transcripts?: string; dryRun?: boolean }) => {
      const report = await (await cli.api()).machine.prune.mutate(options);
      cli.report(report, (out) => print(out, report));
    });
};
