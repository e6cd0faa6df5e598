import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, Diagnosis, MachineSettings } from '@countersign/shared';
import { ENGINES } from '../engines/index.ts';
import { allowedVariables, type Variables } from '../execution/environment.ts';
import { findExecutable } from '../execution/executables.ts';
import { secretVariablesOf } from '../execution/secrets.ts';
import type { CliName } from '../settings/roster.ts';
import { ask, fault, ok, versionIn, warning } from './verdicts.ts';

interface CliFacts {
  packageName: string;
  logIn: string;
  /** Calls no model, and so costs nothing. */
  hasLogin(command: string[], env: Variables): Promise<boolean>;
}

const CLIS: Record<CliName, CliFacts> = {
  claude: {
    packageName: '@anthropic-ai/claude-code',
    logIn: 'Run "claude auth login", or set ANTHROPIC_API_KEY',
    hasLogin: async (command, env) => (await ask([...command, 'auth', 'status'], env)).succeeded,
  },
  codex: {
    packageName: '@openai/codex',
    logIn: 'Run "codex login", or set CODEX_API_KEY',
    hasLogin: async (command, env) =>
      Boolean(env.CODEX_API_KEY) || (await ask([...command, 'login', 'status'], env)).succeeded,
  },
  gemini: {
    packageName: '@google/gemini-cli',
    logIn: 'Run "gemini" once and sign in, or set GEMINI_API_KEY',
    hasLogin: async (_, env) =>
      Boolean(env.GEMINI_API_KEY ?? env.GOOGLE_API_KEY ?? env.GOOGLE_APPLICATION_CREDENTIALS) ||
      ENGINES.gemini.statePaths(env).some((folder) => existsSync(join(folder, 'oauth_creds.json'))),
  },
  pi: {
    packageName: '@mariozechner/pi-coding-agent',
    logIn: 'Run "pi" and type /login, or set a provider\'s API key',
    hasLogin: async (command, env) => /^provider\s/m.test((await ask([...command, '--list-models'], env)).output),
  },
};

const install = (cli: CliName): string => `npm install -g ${CLIS[cli].packageName}`;

/** `agents` are all started in the same way, with `env`. */
async function checkProgram([agent, ...others]: [Agent, ...Agent[]], env: Variables): Promise<Diagnosis> {
  const { name, engine } = agent;
  const names = [agent, ...others].map((each) => each.name).join(', ');
  const [program = engine, ...args] = agent.command ?? [];
  const path = findExecutable(program, env.PATH);
  const pointAtIt = `correct agents.${name}.command in config.yaml`;
  if (engine === 'command')
    return path
      ? ok(name, `Runs ${path}.`)
      : fault(name, `${program} is missing or not executable.`, `Install it, or ${pointAtIt}.`);
  if (!path)
    return fault(
      engine,
      `${program} is not installed, so ${names} cannot run.`,
      `Run "${install(engine)}", or ${pointAtIt}.`,
    );

  const command = [path, ...args];
  const [reply, hasLogin] = await Promise.all([
    ask([...command, '--version'], env),
    CLIS[engine].hasLogin(command, env),
  ]);
  if (!reply.succeeded)
    return fault(engine, `${path} does not start: ${reply.output.slice(-300)}`, `Run "${install(engine)}".`);
  const version = versionIn(reply.output);
  const found = `Version ${version ?? 'unknown'}, for ${names}.`;
  if (hasLogin) return { ...ok(engine, `${found} It has a login or key.`), version };
  // A provider of the user's own may need no login that can be seen from here.
  const cure = `${CLIS[engine].logIn}. "countersign agents test ${name}" makes a real call.`;
  return { ...warning(engine, `${found} No login or key was found.`, cure), version };
}

function checkRoster({ tiers }: MachineSettings): Diagnosis {
  const working = new Set([...tiers.standard, ...tiers.complex]);
  if (working.size === 0) {
    const cure = `Install one, as with "${install('claude')}" or "${install('codex')}", or define "agents" in config.yaml.`;
    return fault(
      'agents',
      `There is no agent. They are derived from these CLIs on PATH: ${Object.keys(CLIS).join(', ')}.`,
      cure,
    );
  }
  const detail = `Standard tier: ${tiers.standard.join(', ')}. Complex tier: ${tiers.complex.join(', ') || 'nobody'}.`;
  if (working.size > 1) return ok('agents', detail);
  return warning(
    'agents',
    `${detail} One agent has nobody to review it.`,
    'Add a second agent to a tier, or set review.independence to none.',
  );
}

function checkEffort({ name, engine, effort }: Agent): Diagnosis[] {
  if (engine !== 'gemini' || !effort) return [];
  return [warning(name, 'Gemini CLI has no setting for effort.', `Remove agents.${name}.effort from config.yaml.`)];
}

/** Each program is asked once, however many agents share it, and with the variables that they would get. */
export async function diagnoseAgents(machine: MachineSettings, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const alike = new Map<string, [Agent, ...Agent[]]>();
  for (const agent of Object.values(machine.agents)) {
    const key = JSON.stringify([agent.engine, agent.command, agent.env]);
    alike.set(key, [...(alike.get(key) ?? []), agent]);
  }
  const rules = { passEnv: machine.passEnv, withheld: secretVariablesOf(machine) };
  const programs = [...alike.values()].map((agents) => {
    const [{ engine, env: own }] = agents;
    return checkProgram(agents, { ...allowedVariables(env, rules, ENGINES[engine].ownsVariable), ...own });
  });
  return [
    checkRoster(machine),
    ...(await Promise.all(programs)),
    ...Object.values(machine.agents).flatMap(checkEffort),
  ];
}
