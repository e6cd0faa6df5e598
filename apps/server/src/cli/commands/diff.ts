import { type FileDiff, isBeingWritten, type Run, WORKTREE } from '@countersign/shared';
import { fileChangeNotes, hasMixedLineEnds, oneLine } from '@countersign/shared/wording';
import type { AddCommand, Cli } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { escapeCharacter, type Style, styled, type Terminal } from '../terminal.ts';

interface DiffOptions {
  from?: string;
  to?: string;
  stat?: boolean;
  raw?: boolean;
}

const LINE_STYLES: [RegExp, Style][] = [
  [/^(diff |--- |\+\+\+ )/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

/** Characters that could hide or reorder code. Other output drops them; a diff shows them as escapes. */
const INVISIBLE = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function printPatch(out: Terminal, patch: string): void {
  const text = hasMixedLineEnds(patch) ? patch : patch.replaceAll('\r\n', '\n');
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const style = LINE_STYLES.find(([pattern]) => pattern.test(line))?.[1];
    out.line(styled(style, line.replace(INVISIBLE, escapeCharacter)));
  }
}

function printFiles(cli: Cli, files: FileDiff[], { stat, raw }: DiffOptions): void {
  if (files.length === 0) cli.err.line('No changes.');
  if (stat) {
    cli.out.table(
      files.map((file) => [
        file.path,
        styled('green', `+${file.additions}`),
        styled('red', `-${file.deletions}`),
        fileChangeNotes(file).join('; '),
      ]),
    );
    return;
  }
  for (const { path, patch } of files) {
    if (patch === null) cli.err.line(`${oneLine(path)} is too large to show. Use git diff on the run's branch.`);
    else if (raw) cli.out.verbatim(patch);
    else printPatch(cli.out, patch);
  }
}

const fullHash = ({ base, heads }: Run, typed: string | undefined): string | undefined =>
  typed &&
  ([base, ...heads.flatMap((each) => [each.head, each.base])].find((commit) => commit.startsWith(typed)) ?? typed);

export const addDiff: AddCommand = (program, cli) => {
  program
    .command('diff')
    .description('print what a run has changed')
    .argument(...RUN_ARGUMENT)
    .option('--from <commit>', 'an earlier head of the run, in place of its base')
    .option(
      '--to <commit>',
      'one of its heads, or "worktree"; unless given, the worktree while a writer works, else its head',
    )
    .option('--stat', 'only the files, with the lines added and removed')
    .option('--raw', 'the exact patch, control characters included, for git apply')
    .action(async (id: string, options: DiffOptions) => {
      const api = await cli.api();
      const run = await api.runs.get.query({ id });
      const to = fullHash(run, options.to) ?? (isBeingWritten(run) ? WORKTREE : undefined);
      const diff = await api.runs.diff.query({ id: run.id, from: fullHash(run, options.from), to });
      if (to === WORKTREE && !options.to) cli.err.line('A writer is at work. This includes its edits so far.');
      cli.report(diff, () => printFiles(cli, diff.files, options));
    });
};
