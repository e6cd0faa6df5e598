import { basename, join } from 'node:path';
import type { CliFiles } from '../engine.ts';
import { folderOf, homeOf } from '../launch.ts';

export const geminiHome = (env: NodeJS.ProcessEnv): string => join(folderOf(env, 'GEMINI_CLI_HOME', '.'), '.gemini');

/** The name that Gemini CLI gives a folder's project, unless another folder has taken it. */
export const projectNameOf = (worktree: string): string =>
  basename(worktree)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');

export const geminiFiles: CliFiles = {
  folder: geminiHome,
  logins: ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json', 'mcp-oauth-tokens.json'],
  settings:
    /^((settings|trustedFolders|trusted_hooks|mcp-server-enablement)\.json|installation_id|\.env|.*\.(md|sh|py)|hooks|extensions|policies|commands|skills|agents|bin)$/,
  // Not the whole of `tmp`, which also holds the notes that Gemini CLI loads in the user's own sessions.
  conversations: ({ env, worktree }) => [join(geminiHome(env), 'tmp', projectNameOf(worktree))],
  alsoReads: (env) => [
    join(homeOf(env), '.agents'),
    ...(env.GOOGLE_GENAI_USE_VERTEXAI
      ? [join(homeOf(env), '.config/gcloud/application_default_credentials.json')]
      : []),
  ],
  // AGENTS.md is what users most often add to the setting `context.fileName`.
  inRepository: /(^|\/)(\.(gemini|agents)(\/|$)|(GEMINI\.md|AGENTS\.md|\.geminiignore)$)|^\.env$/i,
};
