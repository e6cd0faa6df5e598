import type { Agent, Diagnosis, MachineSettings } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import type { AgentCli, AskCli, ProgramAnswer } from '../engines/engine.ts';
import { cliCommandOf, cliOf, engineOf, KNOWN_CLIS } from '../engines/registry.ts';
import { askProgram, versionIn } from '../execution/ask-program.ts';
import { allowedVariables, type Variables } from '../execution/environment.ts';
import { findExecutable } from '../execution/executables.ts';
import type { Payer } from '../execution/payment.ts';
import { sandboxSupport } from '../execution/sandbox/availability.ts';
import { secretVariablesOf } from '../execution/secrets.ts';
import { diagnosePayment, diagnosePrices } from './payment.ts';
import { fault, ok, warning } from './results.ts';

const SUGGESTED_CLIS = 2;

/** From version 12, npm runs a package's install script only if it is allowed by name. */
const installCommand = ({ packageName, needsInstallScript, oldestNode }: AgentCli): string =>
  `"npm install -g ${packageName}${needsInstallScript ? ` --allow-scripts=${packageName}` : ''}"${oldestNode ? ` on Node ${oldestNode} or later` : ''}`;

/** The CLI's own sandbox needs of the kernel what Countersign's does, so the same cure mends both. */
async function ownSandboxFault(
  subject: string,
  { label }: AgentCli,
  failure: string,
  env: Variables,
): Promise<Diagnosis> {
  const { problem } = await sandboxSupport(env.PATH);
  const cure = problem
    ? [problem.cure, problem.command].filter(Boolean).join(': ')
    : 'Set sandbox to auto in config.yaml.';
  return fault(
    subject,
    `${label} can run no command, as its own sandbox does not start: ${clip(oneLine(failure), 300)}`,
    cure,
  );
}

/** Checks a program that all these agents start in the same way, with `env`. */
async function checkProgram(
  [agent, ...others]: [Agent, ...Agent[]],
  env: Variables,
  isConfined: boolean,
): Promise<Diagnosis> {
  const { name } = agent;
  const agents = [agent, ...others].map((each) => each.name);
  const names = agents.join(', ');
  const [program = '', ...leading] = cliCommandOf(agent);
  const path = findExecutable(program, env.PATH);
  const cli = cliOf(agent);
  const correctIt = `correct agents.${name}.command in config.yaml`;
  if (!cli && path) return ok(name, `Runs ${path}.`);
  if (!cli) return fault(name, `${program} is missing or not executable.`, `Install it, or ${correctIt}.`);
  const subject = cli.executable;
  const install = `Run ${installCommand(cli)}`;
  if (!path)
    return fault(subject, `${program} is not installed, so ${names} cannot run.`, `${install}, or ${correctIt}.`);

  const ask: AskCli = (...args) => askProgram([path, ...leading, ...args], env);
  const [reply, hasLogin, sandboxFailure] = await Promise.all([
    ask('--version'),
    cli.hasLogin(env, ask),
    isConfined ? null : cli.ownSandboxFailure?.(ask),
  ]);
  if (!reply.succeeded) return fault(subject, `${path} does not start: ${reply.output.slice(-300)}`, `${install}.`);
  const version = versionIn(reply.output);
  if (sandboxFailure) return { ...(await ownSandboxFault(subject, cli, sandboxFailure, env)), version, agents };
  const found = `Version ${version ?? 'unknown'}, for ${names}.`;
  if (hasLogin) return { ...ok(subject, `${found} It has a login or key.`), version, agents };
  // Only a warning: a provider that the user has set up may need no login, or one that cannot be seen from here.
  const cure = `${cli.loginAdvice}. "countersign agents test ${name}" makes a real call.`;
  return { ...warning(subject, `${found} No login or key was found.`, cure), version, agents };
}

function checkRoster({ tiers }: MachineSettings): Diagnosis {
  const working = new Set([...tiers.standard, ...tiers.complex]);
  if (working.size === 0) {
    const executables = KNOWN_CLIS.map(({ executable }) => executable).join(', ');
    const examples = KNOWN_CLIS.slice(0, SUGGESTED_CLIS).map(installCommand).join(' or ');
    return fault(
      'agents',
      `There is no agent. They are derived from these CLIs on PATH: ${executables}.`,
      `Install one, as with ${examples}, or define "agents" in config.yaml.`,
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

function checkEffort(agent: Agent): Diagnosis[] {
  const { name, engine, effort } = agent;
  const { takesEffort, cli } = engineOf(agent);
  if (takesEffort || !effort) return [];
  return [
    warning(
      name,
      `${cli?.label ?? engine} has no setting for effort.`,
      `Remove agents.${name}.effort from config.yaml.`,
    ),
  ];
}

type Answers = Map<string, Promise<ProgramAnswer>>;

function askingOnce(agent: Agent, answers: Answers): Payer['askWith'] {
  return (env) =>
    (...args) => {
      const command = [...cliCommandOf(agent), ...args];
      const question = JSON.stringify([command, env]);
      const answer = answers.get(question) ?? askProgram(command, env);
      answers.set(question, answer);
      return answer;
    };
}

function variablesOf(agent: Agent, machine: MachineSettings, env: NodeJS.ProcessEnv): Variables {
  const rules = { passEnv: machine.passEnv, withheld: secretVariablesOf(machine) };
  return { ...allowedVariables(env, rules, engineOf(agent).ownsVariable), ...agent.env };
}

/** Each program is asked once, however many agents share it, and with the variables that they would get. */
export function diagnosePrograms(
  machine: MachineSettings,
  agents: Agent[],
  env: NodeJS.ProcessEnv,
): Promise<Diagnosis[]> {
  const alike = new Map<string, [Agent, ...Agent[]]>();
  for (const agent of agents) {
    const key = JSON.stringify([agent.engine, agent.command, agent.env]);
    alike.set(key, [...(alike.get(key) ?? []), agent]);
  }
  return Promise.all(
    [...alike.values()].map((group) =>
      checkProgram(group, variablesOf(group[0], machine, env), machine.sandbox !== 'off'),
    ),
  );
}

export async function diagnoseAgents(machine: MachineSettings, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const agents = Object.values(machine.agents);
  const answers: Answers = new Map();
  const payers = agents.map((agent) => ({
    agent,
    env: variablesOf(agent, machine, env),
    passEnv: machine.passEnv,
    askWith: askingOnce(agent, answers),
  }));
  const checks = await Promise.all([
    diagnosePrograms(machine, agents, env),
    diagnosePayment(payers),
    diagnosePrices(agents),
  ]);
  return [checkRoster(machine), ...checks.flat(), ...agents.flatMap(checkEffort)];
}
