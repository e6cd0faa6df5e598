import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Role } from '@countersign/shared';
import { sha256 } from '../hash.ts';
import type { CallContext, EngineCall } from './engine.ts';

export const isReader = ({ work }: Pick<CallContext, 'work'>): boolean => work.commit === null;

const JUDGES: Role[] = ['review', 'adjudicate', 'arbitrate'];

/** A reader that judges may run commands, but only where the sandbox keeps them to its own checkout. */
export const isReaderWithShell = (context: Pick<CallContext, 'work' | 'confined'>): boolean =>
  isReader(context) && context.confined && JUDGES.includes(context.work.role);

const PROVIDER_KEY =
  /^(ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|DEEPSEEK|GROQ|CEREBRAS|XAI|FIREWORKS|OPENROUTER|AI_GATEWAY|ZAI|MISTRAL|MINIMAX|MOONSHOT|OPENCODE|KIMI)_API_KEY$/;

/** For the CLIs that serve many vendors. */
export const isProviderKey = (name: string): boolean => PROVIDER_KEY.test(name);

export const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME ?? homedir();

/** The folder that a variable names, or else the usual one in the home. */
export const folderOf = (env: NodeJS.ProcessEnv, variable: string, usual: string): string =>
  resolve(homeOf(env), (env[variable] || usual).replace(/^~(?=\/|$)/, '.'));

/** For a folder that holds the conversations of one worktree or clean checkout. */
export const nameOfWorktree = (worktree: string): string => sha256(worktree).slice(0, 16);

/** A flag with its value, or nothing where there is no value. */
export const option = (flag: string, value: string | undefined): string[] => (value ? [flag, value] : []);

function callVariables({ runId, work }: CallContext): Record<string, string> {
  const variables = {
    COUNTERSIGN_RUN: runId,
    COUNTERSIGN_ROLE: work.role,
    COUNTERSIGN_HEAD: work.subject,
    COUNTERSIGN_LENS: work.lens,
    COUNTERSIGN_TASK: work.task,
    COUNTERSIGN_MODEL: work.agent.model,
    COUNTERSIGN_EFFORT: work.agent.effort,
    COUNTERSIGN_RESUME: work.resume?.id,
  };
  return Object.fromEntries(Object.entries(variables).filter((entry): entry is [string, string] => Boolean(entry[1])));
}

/** The agent's command, with the engine's arguments after it. */
export function launchOf(context: CallContext, args: string[], env = context.env): EngineCall['launch'] {
  const [command = '', ...leading] = context.command;
  return { command, args: [...leading, ...args], env: { ...env, ...callVariables(context) } };
}

/** Without `$schema`: the CLIs' validators know different drafts, and refuse one that they do not. */
export function answerSchemaOf({ work }: CallContext): Record<string, unknown> | undefined {
  if (!work.answerSchema) return undefined;
  const { $schema: _draft, ...schema } = work.answerSchema;
  return schema;
}
