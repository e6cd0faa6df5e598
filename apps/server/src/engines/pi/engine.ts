import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Meter } from '../accounting/meter.ts';
import type { CallContext, Engine, EngineCall } from '../engine.ts';
import { isProviderKey, isReader, isReaderWithShell, launchOf, option } from '../launch.ts';
import { PiCall } from './call.ts';
import { EXTENSION } from './extension.ts';
import { piFiles } from './files.ts';
import { piHosts } from './hosts.ts';
import { payment } from './payment.ts';

const readerArguments = (hasShell: boolean): string[] => [
  ...['--tools', hasShell ? 'read,grep,find,ls,bash' : 'read,grep,find,ls', '--offline'],
  ...['--no-extensions', '--no-skills', '--no-prompt-templates', '--no-context-files'],
  // Only these two flags keep the repository's own system prompts out.
  ...['--system-prompt', 'You are an expert software engineer. You can read and search the files of one repository.'],
  '--append-system-prompt',
  hasShell ? 'You can run commands, but may change no tracked file.' : 'You cannot change files or run commands.',
];

async function launch(context: CallContext): Promise<EngineCall['launch']> {
  const { agent, resume } = context.work;
  const extension = join(context.scratch, 'extension.js');
  await writeFile(extension, EXTENSION);
  return launchOf(context, [
    ...['--mode', 'rpc', '--extension', extension],
    ...(isReader(context) ? readerArguments(isReaderWithShell(context)) : []),
    ...option('--model', agent.model),
    ...option('--thinking', agent.effort),
    ...option('--session', resume?.id),
  ]);
}

export const pi: Engine = {
  cli: {
    executable: 'pi',
    label: 'pi',
    packageName: '@earendil-works/pi-coding-agent',
    oldestNode: '22.19',
    loginAdvice: 'Run "pi" and type /login, or set a provider\'s API key',
    payment,
    resuming: {
      folderVariables: ['PI_CODING_AGENT_DIR', 'PI_CODING_AGENT_SESSION_DIR'],
      launch: ({ id, model }) => ({ args: ['--session', id, ...option('--model', model), '--no-extensions'] }),
    },
    hasLogin: async (_, ask) => /^provider\s/m.test((await ask('--list-models')).output),
    defaultAgents: { pi: { effort: 'medium' }, 'pi-high': { effort: 'high' } },
  },
  requiresCommand: false,
  takesEffort: true,
  defaultFamily: null,
  defaultAccount: () => 'pi',
  ownsVariable: (name) => /^(PI_|AZURE_OPENAI_|ANTHROPIC_OAUTH_TOKEN$)/.test(name) || isProviderKey(name),
  hosts: piHosts,
  files: piFiles,
  open: async (context, host) => new PiCall(context, host, await Meter.open(context, host), await launch(context)),
};
