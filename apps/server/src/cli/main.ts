import { CommanderError } from 'commander';
import { Cli, EXIT, UsageError } from './context.ts';
import { createProgram } from './program.ts';
import { styled } from './terminal.ts';

function reportFailure(cli: Cli, error: unknown): number {
  // Commander has already printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  cli.err.line(styled('red', 'error: '), cli.env.COUNTERSIGN_DEBUG && stack ? stack : message);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

const cli = new Cli(process.env);

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (!cli.survivesClosedOutput) process.exit(error.code === 'EPIPE' ? cli.exitCode : EXIT.failed);
  });
}

try {
  await createProgram(cli).parseAsync();
  process.exitCode = cli.exitCode;
} catch (error) {
  process.exitCode = reportFailure(cli, error);
}
