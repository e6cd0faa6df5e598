import type { Command } from 'commander';
import { Home } from '../home.ts';
import type { Api } from './client.ts';
import { styled, Terminal } from './terminal.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, needsOperator: 3, ended: 4 } as const;

/** The command line itself is wrong, as opposed to what it asks for. */
export class UsageError extends Error {}

/**
 * What every command gets: the home, the environment and the outputs. Results go to `out`; progress, warnings and
 * errors to `err`.
 */
export class Cli {
  readonly home: Home;
  readonly out: Terminal;
  readonly err: Terminal;
  json = false;
  exitCode: number = EXIT.done;
  /** Set by commands that serve, which keep running when stdout or stderr is closed. Other commands exit. */
  survivesClosedOutput = false;

  constructor(readonly env: NodeJS.ProcessEnv) {
    this.home = Home.from(env);
    this.out = new Terminal(process.stdout, env);
    this.err = new Terminal(process.stderr, env);
  }

  async api(): Promise<Api> {
    const { connect, findServer } = await import('./client.ts');
    return connect(await findServer(this.home, this.env));
  }

  warn(text: string): void {
    this.err.line(styled('yellow', 'warning: '), text);
  }

  /** Prints `value` under `--json`, and otherwise calls `describe`. */
  report(value: unknown, describe: (out: Terminal) => void): void {
    if (this.json) this.out.json(value);
    else describe(this.out);
  }
}

/** Adds one command to the program. It imports anything heavy only once it runs. */
export type AddCommand = (program: Command, cli: Cli) => void;
