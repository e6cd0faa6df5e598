import { join } from 'node:path';
import type { CliFiles } from '../engine.ts';
import { folderOf, homeOf } from '../launch.ts';
import { withRenewedTokens } from '../renewed-logins.ts';
import { conversationFolder, OWN_CONVERSATIONS } from './conversations.ts';

const folder = (env: NodeJS.ProcessEnv): string => folderOf(env, 'CODEX_HOME', '.codex');

export const codexFiles: CliFiles = {
  folder,
  logins: { 'auth.json': withRenewedTokens, '.credentials.json': withRenewedTokens },
  settings: /^(.*\.(toml|md|rules|sh|py)|\.env|hooks(\.json)?|rules|skills|prompts|agents|plugins|packages|bin)$/,
  conversations: (call) => [conversationFolder(folder(call.env), call)],
  ownConversations: OWN_CONVERSATIONS,
  scratchFolders: () => [],
  alsoReads: (env) => [join(homeOf(env), '.agents')],
  // The skills in these load even where the repository is not trusted.
  loadedByReader: () => /^\.(codex|agents)$/,
};
