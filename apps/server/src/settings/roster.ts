import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Agent, AgentSettings, ConfigFile, Roster, RunSettingsLayer } from '@countersign/shared';
import { ENGINES, engineOf, KNOWN_CLIS, type KnownCli } from '../engines/registry.ts';
import { findExecutable } from '../execution/executables.ts';
import { defaultAccountOf } from './accounts.ts';
import { dotted, lazyProblem, type Problem, suggest } from './problems.ts';

const MODEL_FAMILIES: [RegExp, string][] = [
  [/claude|sonnet|opus|haiku/i, 'anthropic'],
  [/gemini|gemma/i, 'google'],
  [/deepseek/i, 'deepseek'],
  [/qwen/i, 'alibaba'],
  [/llama/i, 'meta'],
  [/mistral|mixtral|codestral|devstral/i, 'mistral'],
  [/grok/i, 'xai'],
  [/kimi/i, 'moonshot'],
  [/glm/i, 'zhipu'],
  [/gpt|codex|^o\d/i, 'openai'],
];

export const installedClis = (env: NodeJS.ProcessEnv): KnownCli[] =>
  KNOWN_CLIS.filter(({ executable }) => findExecutable(executable, env.PATH));

const defaultAgentsOf = (clis: KnownCli[]): [string, AgentSettings][] =>
  clis.flatMap(({ engine, defaultAgents }) =>
    Object.entries(defaultAgents).map(([name, settings]): [string, AgentSettings] => [name, { engine, ...settings }]),
  );

/**
 * Resolves a relative path against the settings file's folder. Were it resolved in the worktree, a writer could rewrite
 * its own reviewer.
 */
function locate(executable: string, folder: string, env: NodeJS.ProcessEnv): string {
  if (executable.startsWith('~/')) return join(env.HOME ?? homedir(), executable.slice(2));
  return executable.includes('/') ? resolve(folder, executable) : executable;
}

function withDefaults(
  name: string,
  settings: AgentSettings,
  folder: string,
  env: NodeJS.ProcessEnv,
): Omit<Agent, 'account'> {
  const { model, command } = settings;
  const engine = engineOf(settings);
  // What precedes a slash is a provider, which may serve any vendor's models.
  const modelName = model?.split('/').at(-1) ?? '';
  const vendor = MODEL_FAMILIES.find(([pattern]) => pattern.test(modelName))?.[1];
  return {
    ...settings,
    ...(command?.[0] && { command: [locate(command[0], folder, env), ...command.slice(1)] }),
    name,
    family: settings.family ?? vendor ?? engine.defaultFamily ?? engine.defaultAccount(name, settings),
  };
}

const isStrong = ({ name, model, effort }: Agent): boolean =>
  /opus|\b(pro|max)\b/i.test(model ?? '') || /high|max/i.test(effort ?? '') || name.endsWith('-high');

/**
 * Fills in the tiers that the file leaves out. A missing tier gets the agents that the other does not name. If both are
 * missing, strong models go into `complex`.
 */
function fillTiers(agents: Agent[], { tiers = {}, adjudicators = [] }: ConfigFile): Roster['tiers'] {
  const names = agents.map(({ name }) => name);
  const { standard, complex } = tiers;
  const rest = (taken: string[]): string[] =>
    names.filter((name) => !taken.includes(name) && !adjudicators.includes(name));
  if (standard) return { standard, complex: complex ?? rest(standard) };
  if (complex) return { standard: rest(complex).length > 0 ? rest(complex) : complex, complex };
  const strong = agents.filter(isStrong).map(({ name }) => name);
  if (strong.length === 0 || strong.length === names.length)
    return { standard: names.slice(0, 1), complex: names.slice(1) };
  return { standard: names.filter((name) => !strong.includes(name)), complex: strong };
}

/** `folder` is the one that holds the settings file. */
export function buildRoster(file: ConfigFile, clis: KnownCli[], folder: string, env: NodeJS.ProcessEnv): Roster {
  const listed = file.agents ? Object.entries(file.agents) : defaultAgentsOf(clis);
  const agents = listed.map(([name, settings]) => ({
    ...withDefaults(name, settings, folder, env),
    account: settings.account ?? defaultAccountOf(name, settings, listed),
  }));
  const tiers = fillTiers(agents, file);
  return {
    agents: Object.fromEntries(agents.map((agent) => [agent.name, agent])),
    tiers,
    adjudicators: file.adjudicators ?? null,
  };
}

function commandProblems({ name, engine, command }: Agent, written = ''): Problem[] {
  const path = ['agents', name, 'command'];
  const [executable] = command ?? [];
  const problem = (text: string): Problem[] => [{ path, message: `${dotted(path)}: ${text}` }];
  if (executable === undefined)
    return ENGINES[engine].requiresCommand || command
      ? problem('name the executable to run, as in [./agent, --flag].')
      : [];
  if (/\s/.test(written) && !existsSync(executable))
    return problem(`there is no executable "${executable}". Give arguments as a list, as in [my-agent, --flag].`);
  return [];
}

function nameProblems(path: string[], listed: string[], known: string[]): Problem[] {
  return listed.flatMap((name, index) => {
    const problem = (text: string): Problem[] => [{ path: [...path, index], message: `${dotted(path)}: ${text}` }];
    if (listed.indexOf(name) < index) return problem(`"${name}" is listed twice.`);
    if (known.includes(name)) return [];
    const cure = (): string =>
      known.length > 0 ? suggest(name, known) : 'Define it under "agents", or put its CLI on PATH.';
    return [lazyProblem([...path, index], () => `${dotted(path)}: there is no agent "${name}". ${cure()}`)];
  });
}

/** The names in a run's own lists that are no agent's. */
export const unknownAgents = ({ writers, review }: RunSettingsLayer, known: string[]): Problem[] => [
  ...nameProblems(['writers'], writers ?? [], known),
  ...nameProblems(['review', 'reviewers'], review?.reviewers ?? [], known),
];

/** Problems that span several keys, which the schema cannot check. */
export function rosterProblems(file: ConfigFile, { agents }: Roster): Problem[] {
  const known = Object.keys(agents);
  const noWriter = { path: ['tiers', 'standard'], message: 'tiers.standard: name at least one agent.' };
  return [
    ...Object.values(agents).flatMap((agent) => commandProblems(agent, file.agents?.[agent.name]?.command?.[0])),
    ...(file.tiers?.standard?.length === 0 ? [noWriter] : []),
    ...nameProblems(['tiers', 'standard'], file.tiers?.standard ?? [], known),
    ...nameProblems(['tiers', 'complex'], file.tiers?.complex ?? [], known),
    ...nameProblems(['adjudicators'], file.adjudicators ?? [], known),
    ...unknownAgents(file, known),
  ];
}
