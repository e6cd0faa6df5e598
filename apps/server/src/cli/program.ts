import { Command } from 'commander';
import { description, version } from '../../../../package.json';
import { addServe } from './commands/serve.ts';
import type { AddCommand, Cli } from './context.ts';

/** In the order of the help. A new command is one file in `commands/` and its name here. */
const COMMANDS: Record<string, AddCommand[]> = {
  'The server:': [addServe],
};

export function createProgram(cli: Cli): Command {
  const program = new Command('countersign')
    .description(description)
    .version(version)
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for the usage.')
    .helpCommand(false)
    .exitOverride()
    .on('option:json', () => {
      cli.json = true;
    });
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, cli);
  }
  return program.helpCommand('help [command]', 'show the usage of a command');
}
