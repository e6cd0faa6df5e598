import { Command } from 'commander';
import { description, version } from '../../../../package.json';
import { addActions } from './commands/actions.ts';
import { addAgents } from './commands/agents.ts';
import { addBackup } from './commands/backup.ts';
import { addBatch } from './commands/batch.ts';
import { addConfig } from './commands/config.ts';
import { addDemo } from './commands/demo.ts';
import { addDiff } from './commands/diff.ts';
import { addDigest } from './commands/digest.ts';
import { addDoctor } from './commands/doctor.ts';
import { addEvents } from './commands/events.ts';
import { addInit } from './commands/init.ts';
import { addInsights } from './commands/insights.ts';
import { addIntake } from './commands/intake.ts';
import { addLessons } from './commands/lessons.ts';
import { addList } from './commands/list.ts';
import { addLogs } from './commands/logs.ts';
import { addMcp } from './commands/mcp.ts';
import { addOpen } from './commands/open.ts';
import { addPrune } from './commands/prune.ts';
import { addQueue } from './commands/queue.ts';
import { addRecord } from './commands/record.ts';
import { addRun } from './commands/run.ts';
import { addSandbox } from './commands/sandbox.ts';
import { addServe } from './commands/serve.ts';
import { addShow } from './commands/show.ts';
import { addShutdown } from './commands/shutdown.ts';
import { addToken } from './commands/token.ts';
import { addWait } from './commands/wait.ts';
import { addWorker } from './commands/worker.ts';
import { addWorkers } from './commands/workers.ts';
import type { AddCommand, Cli } from './context.ts';

/** In the order of the help. A new command is one file in `commands/` and its name here. */
const COMMANDS: Record<string, AddCommand[]> = {
  'Getting started:': [addServe, addDemo, addInit, addDoctor, addConfig],
  'Runs:': [
    addRun,
    addDigest,
    addBatch,
    addList,
    addQueue,
    addShow,
    addEvents,
    addLogs,
    addDiff,
    addOpen,
    addRecord,
    addWait,
    addInsights,
    addLessons,
    addMcp,
  ],
  'Acting on a run:': [addActions],
  'The machine:': [addAgents, addIntake, addSandbox, addToken, addBackup, addPrune, addShutdown],
  'The fleet:': [addWorker, addWorkers],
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
