import { join } from 'node:path';
import type { CliFiles } from '../engine.ts';
import { folderOf, homeOf } from '../launch.ts';

const folder = (env: NodeJS.ProcessEnv): string => folderOf(env, 'CODEX_HOME', '.codex');

/**
 * Where a confined Codex keeps its index of conversations. The user's own is a set of loose files beside the settings,
 * and without any, Codex would read every conversation again at each start.
 */
export const confinedIndexFolder = (env: NodeJS.ProcessEnv): string => join(folder(env), 'countersign-index');

export const codexFiles: CliFiles = {
  folder,
  logins: ['auth.json', '.credentials.json'],
  renewals: {},
  settings: /^(.*\.(toml|md|rules|sh|py)|\.env|hooks(\.json)?|rules|skills|prompts|agents|plugins|packages|bin)$/,
  conversations: ({ env }) => [join(folder(env), 'sessions'), confinedIndexFolder(env)],
  scratchFolders: () => [],
  alsoReads: (env) => [join(homeOf(env), '.agents')],
  // The skills in these load even where the repository is not trusted.
  loadedByReader: () => /^\.(codex|agents)$/,
};
