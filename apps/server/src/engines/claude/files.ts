import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { CallContext, CliFiles } from '../engine.ts';
import { folderOf, homeOf } from '../launch.ts';
import { withRenewedTokens } from '../renewed-logins.ts';

const folder = (env: NodeJS.ProcessEnv): string => folderOf(env, 'CLAUDE_CONFIG_DIR', '.claude');

/**
 * Not the whole of `projects`, which also holds the notes that Claude Code loads in the user's own sessions. A reader
 * may resume in another clean checkout than it began in.
 */
function conversations({ env, worktree, work: { resume } }: CallContext): string[] {
  const projects = join(folder(env), 'projects');
  const own = join(projects, realpathSync(worktree).replace(/[^a-zA-Z0-9]/g, '-'));
  const holdsConversation = (project: string): boolean => existsSync(join(project, `${resume?.id}.jsonl`));
  if (!resume || holdsConversation(own) || !existsSync(projects)) return [own];
  const others = readdirSync(projects).map((name) => join(projects, name));
  return [own, ...others.filter(holdsConversation)];
}

export const claudeFiles: CliFiles = {
  folder,
  logins: { '.credentials.json': withRenewedTokens },
  settings:
    /^(\.(claude|config)\.json|.*settings.*\.json|policy-limits\.json|.*\.(md|sh|py|[cm]?js|ts)|hooks|scripts|plugins|skills|agents|commands|rules|output-styles|local)$/,
  conversations: (call) => conversations(call).map((path) => ({ path })),
  ownConversations: null,
  scratchFolders: () => [],
  alsoReads: (env) => [
    ...(env.CLAUDE_CONFIG_DIR ? [] : [join(homeOf(env), '.claude.json')]),
    // With these, a cloud's login is Claude Code's own.
    ...(env.CLAUDE_CODE_USE_BEDROCK ? [join(homeOf(env), '.aws')] : []),
    ...(env.CLAUDE_CODE_USE_VERTEX ? [join(homeOf(env), '.config/gcloud/application_default_credentials.json')] : []),
  ],
  loadedByReader: () => null,
};
