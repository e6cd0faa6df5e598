import type { CallContext } from '../engine.ts';
import { answerSchemaOf, isReader } from '../launch.ts';
import type { UserConfig } from './events.ts';
import { cutAtMentions } from './mentions.ts';

export interface CodexRequest {
  method: string;
  params: object;
}

export const textInput = (text: string): object[] => [{ type: 'text', text }];

export function serverArguments({ env }: CallContext): string[] {
  // The app server takes CODEX_API_KEY only as a login, which must not replace the one that the user has stored.
  return env.CODEX_API_KEY ? ['app-server', '-c', 'cli_auth_credentials_store="ephemeral"'] : ['app-server'];
}

export function threadRequest(context: CallContext): CodexRequest {
  const { worktree, work } = context;
  const withoutRepositorySettings = {
    projects: { [worktree]: { trust_level: 'untrusted' } },
    project_doc_max_bytes: 0,
    'skills.include_instructions': false,
  };
  const params = {
    cwd: worktree,
    model: work.agent.model,
    approvalPolicy: 'never',
    // Starting a thread writable would permanently mark the repository as trusted in the user's settings. Each turn
    // sets its own sandbox policy instead, which does not.
    sandbox: 'read-only',
    config: { 'features.unbounded_connection_retries': false, ...(isReader(context) && withoutRepositorySettings) },
  };
  return work.resume
    ? { method: 'thread/resume', params: { ...params, threadId: work.resume.id, excludeTurns: true } }
    : { method: 'thread/start', params };
}

function sandboxPolicy(context: CallContext, config: UserConfig): object {
  // Codex's own sandbox cannot always start inside another.
  if (context.confined) return { type: 'externalSandbox', networkAccess: 'enabled' };
  if (isReader(context)) return { type: 'readOnly', networkAccess: false };
  if (config.sandbox_mode === 'danger-full-access') return { type: 'dangerFullAccess' };
  return {
    type: 'workspaceWrite',
    writableRoots: config.sandbox_workspace_write?.writable_roots ?? [],
    networkAccess: true,
    excludeTmpdirEnvVar: false,
    excludeSlashTmp: false,
  };
}

export function turnRequest(
  context: CallContext,
  threadId: string,
  config: UserConfig,
  skills: string[] | null,
): CodexRequest {
  return {
    method: 'turn/start',
    params: {
      threadId,
      input: cutAtMentions(context.work.brief, skills).flatMap(textInput),
      effort: context.work.agent.effort,
      sandboxPolicy: sandboxPolicy(context, config),
      outputSchema: answerSchemaOf(context),
    },
  };
}
