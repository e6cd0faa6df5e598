// The variables that an agent's process gets. The transcript says what is kept from it.
import type { AgentWork } from '../../../core/model/jobs.ts';
import { isReaderWithShell } from '../../../engines/launch.ts';
import { cliCommandOf, commandOf, engineOf } from '../../../engines/registry.ts';
import { askProgram } from '../../ask-program.ts';
import { allowedVariables, type Variables, without } from '../../environment.ts';
import { findExecutable } from '../../executables.ts';
import { hostsOfAgent } from '../../network/agent-hosts.ts';
import { strayKeys, withheldNotice } from '../../payment.ts';
import { withPinnedTools } from '../../pins/pinned-tools.ts';
import { withoutUserCheckouts } from '../../search-paths.ts';
import { withEditableInstallsFrom } from '../../system-python.ts';
import type { JobContext } from '../context.ts';
import type { RunningStep } from '../step.ts';
import { followsPath, keptFromJudge, keptFromWriter } from './agent-tools.ts';

export interface AgentEnvironment {
  env: Variables;
  /** The hosts that it may reach besides those of the allow-list. */
  hosts: string[];
  /** The names of API keys that would have been billed in place of its login. */
  withheldKeys: string[];
}

/** Where the agent's CLI is looked for. Its own PATH lacks the user's checkout, where that may be installed. */
export const searchPathOf = (step: RunningStep, { agent }: AgentWork): string | undefined =>
  agent.env?.PATH ?? step.launch.env.PATH;

/** What the agent gets of the run setting `env`. */
function variablesOfRun(step: RunningStep, { userCheckouts, isConfined }: JobContext, work: AgentWork): Variables {
  if (!work.commit && !isReaderWithShell({ work, confined: isConfined })) return {};
  const { env } = step.job.workplace;
  const engine = engineOf(work.agent);
  const kept = work.commit ? keptFromWriter(env, engine, isConfined) : keptFromJudge(env, engine);
  if (kept.length > 0) step.transcript.add('notice', `Of "env", this agent does not get ${kept.join(', ')}.`);
  return withoutUserCheckouts(without(env, kept), userCheckouts).variables;
}

function withPins(step: RunningStep, worktree: string, work: AgentWork, variables: Variables): Variables {
  const pinned = withPinnedTools(worktree, step.job.workplace, variables);
  if (pinned.PATH === variables.PATH) return pinned;
  const executable = findExecutable(commandOf(work.agent)[0] ?? '', searchPathOf(step, work));
  if (!executable || !followsPath(executable)) return pinned;
  step.transcript.add('notice', `The agent does not get the pinned versions, as ${executable} would run on them.`);
  return variables;
}

async function keysToWithhold(step: RunningStep, work: AgentWork, env: Variables): Promise<string[]> {
  const [program = '', ...leading] = cliCommandOf(work.agent);
  const executable = findExecutable(program, searchPathOf(step, work)) ?? program;
  const keys = await strayKeys({
    agent: work.agent,
    env,
    passEnv: step.launch.surroundings.passEnv,
    askWith:
      (variables) =>
      (...args) =>
        askProgram([executable, ...leading, ...args], variables),
  });
  if (keys.length > 0) step.transcript.add('notice', withheldNotice(keys));
  return keys;
}

export async function agentEnvironment(
  step: RunningStep,
  context: JobContext,
  work: AgentWork,
): Promise<AgentEnvironment> {
  const { userCheckouts, location } = context;
  const engine = engineOf(work.agent);
  const inherited = allowedVariables(step.launch.env, step.launch.surroundings, (name) => engine.ownsVariable(name));
  const offered = { ...withoutUserCheckouts(inherited, userCheckouts).variables, ...work.agent.env };
  const withheldKeys = await keysToWithhold(step, work, offered);
  const own = without(offered, withheldKeys);
  const pinned = withPins(step, location.path, work, { ...own, ...variablesOfRun(step, context, work) });
  return {
    env: {
      ...withEditableInstallsFrom(location.path, pinned, userCheckouts),
      ...without(work.agent.env ?? {}, withheldKeys),
    },
    hosts: step.network ? hostsOfAgent(work.agent, own) : [],
    withheldKeys,
  };
}
