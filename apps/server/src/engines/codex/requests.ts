import type { CallSetting } from '../engine.ts';
import { answerSchemaOf, isReader } from '../launch.ts';
import type { UserConfig } from './events.ts';

export interface Request {
  method: string;
  params: object;
}

export const textInput = (text: string): object[] => [{ type: 'text', text }];

export function serverArguments({ env }: CallSetting): string[] {
  // The app server takes CODEX_API_KEY only as a login, which must not replace the one that the user has stored.
  return env.CODEX_API_KEY ? ['app-server', '-c', 'cli_auth_credentials_store="ephemeral"'] : ['app-server'];
}

export function threadRequest(setting: CallSetting): Request {
  const { worktree, work } = setting;
  const withoutRepositorySettings = {
    projects: { [worktree]: { trust_level: 'untrusted' } },
    project_doc_max_bytes: 0,
    'skills.include_instructions': false,
  };
  const params = {
    cwd: worktree,
    model: work.agent.model,
    approvalPolicy: 'never',
    // A thread that starts writable marks the repository as trusted in the user's settings, for good. A turn does not.
    sandbox: 'read-only',
    config: { 'features.unbounded_connection_retries': false, ...(isReader(setting) && withoutRepositorySettings) },
  };
  return work.resume
    ? { method: 'thread/resume', params: { ...params, threadId: work.resume.id, excludeTurns: true } }
    : { method: 'thread/start', params };
}

function sandboxPolicy(setting: CallSetting, config: UserConfig): object {
  // Codex's own sandbox cannot always start inside another.
  if (setting.confined) return { type: 'externalSandbox', networkAccess: 'enabled' };
  if (isReader(setting)) return { type: 'readOnly', networkAccess: false };
  if (config.sandbox_mode === 'danger-full-access') return { type: 'dangerFullAccess' };
  return {
    type: 'workspaceWrite',
    writableRoots: config.sandbox_workspace_write?.writable_roots ?? [],
    networkAccess: true,
    excludeTmpdirEnvVar: false,
    excludeSlashTmp: false,
  };
}

export function turnRequest(setting: CallSetting, threadId: string, config: UserConfig): Request {
  return {
    method: 'turn/start',
    params: {
      threadId,
      input: textInput(setting.work.brief),
      effort: setting.work.agent.effort,
      sandboxPolicy: sandboxPolicy(setting, config),
      outputSchema: answerSchemaOf(setting),
    },
  };
}
