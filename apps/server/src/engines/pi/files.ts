import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { CliFiles } from '../engine.ts';
import { folderOf, homeOf } from '../launch.ts';
import { withRenewedProviders } from '../renewed-logins.ts';

const folder = (env: NodeJS.ProcessEnv): string => folderOf(env, 'PI_CODING_AGENT_DIR', '.pi/agent');

export const piFiles: CliFiles = {
  folder,
  logins: { 'auth.json': withRenewedProviders },
  settings: /^((settings|models)\.json|.*\.md|extensions|skills|prompts|themes|git|npm|bin)$/,
  conversations: ({ env, worktree }) => {
    const usual = join(
      folder(env),
      'sessions',
      `--${realpathSync(worktree)
        .slice(1)
        .replace(/[/\\:]/g, '-')}--`,
    );
    return [{ path: folderOf(env, 'PI_CODING_AGENT_SESSION_DIR', usual) }];
  },
  ownConversations: null,
  scratchFolders: () => [],
  alsoReads: (env) => [join(homeOf(env), '.agents')],
  loadedByReader: () => /^\.pi$/,
};
