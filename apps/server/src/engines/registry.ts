import { basename } from 'node:path';
import type { AgentSettings, EngineName } from '@countersign/shared';
import { claude } from './claude/engine.ts';
import { codex } from './codex/engine.ts';
import { command } from './command/engine.ts';
import type { AgentCli, Engine } from './engine.ts';
import { gemini } from './gemini/engine.ts';
import { pi } from './pi/engine.ts';

/** The order is that of the default agents within each tier. */
export const ENGINES: Record<EngineName, Engine> = { claude, codex, gemini, pi, command };

export interface KnownCli extends AgentCli {
  engine: EngineName;
}

export const KNOWN_CLIS: KnownCli[] = (Object.keys(ENGINES) as EngineName[]).flatMap((engine) => {
  const { cli } = ENGINES[engine];
  return cli ? [{ ...cli, engine }] : [];
});

/** The agent's own `command`, or else its engine's executable. */
export function commandOf({ engine, command }: Pick<AgentSettings, 'engine' | 'command'>): string[] {
  return command ?? [ENGINES[engine].cli?.executable ?? engine];
}

/** The folders in which these agents keep their logins, where their `env` says so. */
export function agentFoldersOf(agents: AgentSettings[]): string[] {
  return agents.flatMap(({ engine, env }) => {
    const { files } = ENGINES[engine];
    // The home differs from one machine of a fleet to the next, so a path within it is given with `~`.
    return env && files ? files.folder({ HOME: '/~', ...env }).replace(/^\/~/, '~') : [];
  });
}

/** The CLI that an agent runs. Null if it runs a program of which nothing is known. */
export function cliOf(agent: AgentSettings): AgentCli | null {
  const { cli, requiresCommand } = ENGINES[agent.engine];
  return !requiresCommand || basename(commandOf(agent)[0] ?? '') === cli?.executable ? cli : null;
}
