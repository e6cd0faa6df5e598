import { Meter } from '../accounting/meter.ts';
import type { Engine } from '../engine.ts';
import { isReader, isReaderWithShell, launchOf, option } from '../launch.ts';
import { CodexCall } from './call.ts';
import { codexFiles } from './files.ts';
import { codexHosts } from './hosts.ts';
import { payment } from './payment.ts';
import { serverArguments } from './requests.ts';

/** Driven through `codex app-server`: `codex exec` reports usage only at the end, and not at all after a failure. */
export const codex: Engine = {
  cli: {
    executable: 'codex',
    label: 'Codex',
    packageName: '@openai/codex',
    loginAdvice: 'Run "codex login", or set CODEX_API_KEY',
    payment,
    resuming: {
      folderVariables: ['CODEX_HOME'],
      launch: ({ id, model, worktree }) => ({
        args: [
          'resume',
          id,
          ...option('--model', model),
          '-c',
          `projects={${JSON.stringify(worktree)}={trust_level="untrusted"}}`,
        ],
      }),
    },
    hasLogin: async (env, ask) => Boolean(env.CODEX_API_KEY) || (await ask('login', 'status')).succeeded,
    async ownSandboxFailure(ask) {
      const { succeeded, output } = await ask('sandbox', '--', '/bin/sh', '-c', ':');
      // Any other failure may be that of a release whose command takes other arguments.
      return !succeeded && /bwrap|bubblewrap|namespace|not permitted/i.test(output) && !/^Usage:/m.test(output)
        ? output
        : null;
    },
    defaultAgents: { codex: { effort: 'medium' }, 'codex-high': { effort: 'high' } },
  },
  requiresCommand: false,
  takesEffort: true,
  defaultFamily: 'openai',
  defaultAccount: () => 'codex',
  // CODEX_SANDBOX and CODEX_THREAD_ID are set when the server was itself started from Codex, and are not passed on.
  ownsVariable: (name) => /^(OPENAI_|AZURE_OPENAI_|CODEX_(?!SANDBOX|THREAD_ID))/.test(name),
  hosts: codexHosts,
  files: codexFiles,
  async open(context, host) {
    // Its index of conversations is then thrown away with the call, wherever the user keeps theirs.
    const env = { ...context.env, ...(context.confined && { CODEX_SQLITE_HOME: codexFiles.folder(context.env) }) };
    const readOnly = isReader(context) && !isReaderWithShell(context);
    const launch = { ...launchOf(context, serverArguments(context), env), readOnly };
    return new CodexCall(context, host, await Meter.open(context, host), launch);
  },
};
