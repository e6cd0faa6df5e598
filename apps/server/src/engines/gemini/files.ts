import { basename, join, normalize } from 'node:path';
import { readCliFile } from '../cli-files.ts';
import type { CliFiles } from '../engine.ts';
import { folderOf, homeOf, isReader } from '../launch.ts';
import { withRenewedTokens } from '../renewed-logins.ts';

export const geminiHome = (env: NodeJS.ProcessEnv): string => join(folderOf(env, 'GEMINI_CLI_HOME', '.'), '.gemini');

/** The name that Gemini CLI gives a folder's project, unless another folder has taken it. */
export const projectNameOf = (worktree: string): string =>
  basename(worktree)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');

/** The user's setting `context.fileName` adds to the names of the files that hold instructions. */
function loadedByReader(env: NodeJS.ProcessEnv): RegExp {
  const settings = readCliFile(geminiHome(env), 'settings.json');
  const lists = [...settings.matchAll(/"(?:fileName|contextFileName)"\s*:\s*("[^"]*"|\[[^\]]*\])/g)];
  const added = lists.flatMap(([, list = '']) => [...list.matchAll(/"([^"]*)"/g)].map(([, name = '']) => name.trim()));
  const names = ['GEMINI.md', ...added.filter(Boolean)].map((name) => normalize(name).replace(/[^\w/]/g, '\\$&'));
  return new RegExp(`^\\.(gemini|agents|geminiignore|env)$|(^|/)(${names.join('|')})$`, 'i');
}

export const geminiFiles: CliFiles = {
  folder: geminiHome,
  logins: {
    'oauth_creds.json': withRenewedTokens,
    'mcp-oauth-tokens.json': withRenewedTokens,
    'google_accounts.json': (users) => users,
    // It is encrypted, so nothing of a change can be told. Google's refresh tokens last, so no login is lost.
    'gemini-credentials.json': (users) => users,
  },
  settings:
    /^((settings|trustedFolders|trusted_hooks|mcp-server-enablement)\.json|installation_id|\.env|.*\.(md|sh|py)|hooks|extensions|policies|commands|skills|agents|bin)$/,
  // Not the whole of `tmp`, which also holds the notes that Gemini CLI loads in the user's own sessions. Nor does a
  // reader get those of its checkout, which an earlier reader would have left.
  conversations: (call) => [
    { path: join(geminiHome(call.env), 'tmp', projectNameOf(call.worktree), isReader(call) ? 'chats' : '') },
  ],
  ownConversations: null,
  scratchFolders: () => [],
  alsoReads: (env) => [
    join(homeOf(env), '.agents'),
    ...(env.GOOGLE_GENAI_USE_VERTEXAI
      ? [join(homeOf(env), '.config/gcloud/application_default_credentials.json')]
      : []),
  ],
  loadedByReader,
};
