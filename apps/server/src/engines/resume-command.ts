import type { AgentSettings, ResumeCommand } from '@countersign/shared';
import { shellWord } from '@countersign/shared/wording';
import { cliCommandOf, cliOf, ENGINES } from './registry.ts';

/** An id comes from a process that an agent controlled, and must not be read as a flag or a path. */
const PLAIN_ID = /^\w[\w-]*$/;

/** A shell command that resumes the conversation `id`. `serverEnv` is what the agent's own `env` was laid over. */
export function resumeCommand(
  agent: AgentSettings & { name: string },
  id: string,
  worktree: string,
  serverEnv: NodeJS.ProcessEnv,
): ResumeCommand | null {
  // The agent has left the settings, and which of its engine's programs it ran is not known.
  if (ENGINES[agent.engine].requiresCommand && !agent.command) return null;
  const resuming = cliOf(agent)?.resuming;
  if (!resuming || !PLAIN_ID.test(id)) return null;
  const { args, env = {}, warning } = resuming.launch({ id, model: agent.model, worktree });
  const folders = resuming.folderVariables.map((name) => [name, agent.env?.[name] ?? serverEnv[name]]);
  const shown: Record<string, string | undefined> = { HOME: agent.env?.HOME, ...Object.fromEntries(folders), ...env };
  const assignments = Object.entries(shown).flatMap(([name, value]) => (value ? `${name}=${shellWord(value)}` : []));
  return {
    agent: agent.name,
    command: `cd ${shellWord(worktree)} && ${[...assignments, ...[...cliCommandOf(agent), ...args].map(shellWord)].join(' ')}`,
    variables: Object.keys(agent.env ?? {}).filter((name) => !(name in shown)),
    ...(warning && { warning }),
  };
}
