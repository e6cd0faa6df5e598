import { formatList } from '@countersign/shared/wording';
import { Meter } from '../../accounting/meter.ts';
import { valueIn } from '../../cli-files.ts';
import type { Engine } from '../../engine.ts';
import { isProviderKey, option } from '../../launch.ts';
import { acp } from '../engine.ts';
import { databaseOf, opencodeFiles, sourcesOfPlugins, userSettings, WITHOUT_PROJECT_SETTINGS } from './files.ts';
import { opencodeHosts } from './hosts.ts';
import { payment, storedLogins } from './payment.ts';

const command = ['opencode', 'acp'];

function pluginWarning(worktree: string): string | undefined {
  const sources = sourcesOfPlugins(worktree);
  if (sources.length === 0) return undefined;
  return `Read ${formatList(sources)} first, which an agent may have changed. opencode runs the worktree's plugins with all your rights, and no switch keeps it from that.`;
}

/** The engine `acp`, for an agent whose command runs opencode. */
export const opencode: Engine = {
  ...acp,
  cli: {
    executable: 'opencode',
    label: 'opencode',
    packageName: 'opencode-ai',
    needsInstallScript: true,
    loginAdvice: 'Run "opencode auth login", or set a provider\'s API key',
    payment,
    resuming: {
      folderVariables: ['XDG_DATA_HOME'],
      launch: ({ id, model, worktree }) => ({
        args: ['--session', id, ...option('--model', model)],
        env: { OPENCODE_DB: databaseOf(worktree), ...WITHOUT_PROJECT_SETTINGS },
        warning: pluginWarning(worktree),
      }),
    },
    hasLogin: async (env) =>
      storedLogins(env).length > 0 ||
      Object.keys(env).some((name) => payment.keys.test(name)) ||
      valueIn(userSettings(env), 'apiKey') !== undefined,
    defaultAgents: { opencode: { command }, 'opencode-high': { command, effort: 'high' } },
  },
  defaultAccount: () => 'opencode',
  // Not the variables by which opencode tells its own tools where they run, nor the login of the user's own server.
  ownsVariable: (name) =>
    /^(OPENCODE_(?!PID$|CLIENT$|SERVER_)|GOOGLE_GENERATIVE_AI_API_KEY$)/.test(name) || isProviderKey(name),
  hosts: opencodeHosts,
  files: opencodeFiles,
  async open(context, host) {
    const [{ OpencodeCall }, { launch }] = await Promise.all([import('./call.ts'), import('./launch.ts')]);
    return new OpencodeCall(context, host, await Meter.open(context, host), await launch(context));
  },
};
