import { basename } from 'node:path';
import type { AgentSettings, EngineName } from '@countersign/shared';
import { acp, LOADED_BY_ANY_AGENT } from './acp/engine.ts';
import { opencode } from './acp/opencode/engine.ts';
import { claude } from './claude/engine.ts';
import { codex } from './codex/engine.ts';
import { command } from './command/engine.ts';
import type { AgentCli, Engine } from './engine.ts';
import { gemini } from './gemini/engine.ts';
import { pi } from './pi/engine.ts';

/** Each engine with its own CLI. The order is that of the default agents within each tier. */
export const ENGINES: Record<EngineName, Engine> = { claude, codex, gemini, pi, acp: opencode, command };

/** Gemini CLI keeps its files and variables when it speaks the protocol. */
const geminiOverAcp: Engine = { ...gemini, cli: null, open: acp.open };

type Runs = Pick<AgentSettings, 'engine' | 'command'>;

/** The descriptor for one agent. A program of `acp` gets a CLI's login and variables only if it is that CLI. */
export function engineOf({ engine, command }: Runs): Engine {
  if (engine !== 'acp' || !command) return ENGINES[engine];
  // The name may follow a launcher's, as in `npx opencode-ai@latest acp`.
  const launched = /^(npx|bunx|pnpx)$/.test(basename(command[0] ?? '')) ? command.slice(1) : command;
  const program = basename(launched.find((word) => !word.startsWith('-')) ?? '');
  if (/^opencode(-ai)?(\.exe|@.+)?$/.test(program)) return opencode;
  return /^gemini(-cli)?(@.+)?$/.test(program) ? geminiOverAcp : acp;
}

export interface KnownCli extends AgentCli {
  engine: EngineName;
}

export const KNOWN_CLIS: KnownCli[] = (Object.keys(ENGINES) as EngineName[]).flatMap((engine) => {
  const { cli } = ENGINES[engine];
  return cli ? [{ ...cli, engine }] : [];
});

/** The agent's own `command`, or else its engine's executable. */
export function commandOf({ engine, command }: Runs): string[] {
  return command ?? [ENGINES[engine].cli?.executable ?? engine];
}

/** The command that runs an agent's CLI for other ends than a call, such as to ask its version. */
export function cliCommandOf(agent: Runs): string[] {
  const words = commandOf(agent);
  return agent.engine === 'acp' && words.includes('acp', 1) ? words.slice(0, words.indexOf('acp', 1)) : words;
}

/** Matches what must be renamed in a checkout while this agent reads it. */
export function loadedByReader(agent: Runs, env: NodeJS.ProcessEnv): RegExp | null {
  const engine = engineOf(agent);
  const loaded = engine === acp ? LOADED_BY_ANY_AGENT : (engine.files?.loadedByReader(env) ?? null);
  // On a Mac, a CLI that looks for `.opencode` finds `.OpenCode`.
  return loaded && process.platform === 'darwin' ? new RegExp(loaded, 'i') : loaded;
}

/** The folders in which these agents keep their logins, where their settings say so. */
export function agentFoldersOf(agents: AgentSettings[]): string[] {
  return agents.flatMap((agent) => {
    const { files } = engineOf(agent);
    const { env, stateFolders = [] } = agent;
    // The home differs from one machine of a fleet to the next, so a path within it is given with `~`.
    const ofCli = env && files ? [files.folder({ HOME: '/~', ...env }).replace(/^\/~/, '~')] : [];
    return [...ofCli, ...stateFolders];
  });
}

/** The CLI that an agent runs. Null if it runs a program of which nothing is known. */
export const cliOf = (agent: Runs): AgentCli | null => engineOf(agent).cli;
