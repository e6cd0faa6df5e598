import { join } from 'node:path';
import type { MachineSettings, RunSettings, SettingSource, SettingsView } from '@countersign/shared';
import { isMapping } from '@countersign/shared';
import type { Home } from '../home.ts';
import { parseConfig, REPOSITORY_FILE, readSettingsText } from './files.ts';
import { mergeLayers, standingLayers } from './load.ts';
import { installedClis } from './roster.ts';

const HIDDEN = '(hidden)';

const hideValues = (variables: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.keys(variables).map((name) => [name, HIDDEN]));

const hideArguments = (command: string[]): string[] => command.map((word, place) => (place === 0 ? word : HIDDEN));

/** For Slack and ntfy the path of the address is the secret. */
function shownMachine({ agents, tiers, adjudicators, notify, ...rest }: MachineSettings): Record<string, unknown> {
  const shownAgents = Object.values(agents).map(({ name, command, env, ...agent }) => [
    name,
    { ...agent, ...(command && { command: hideArguments(command) }), ...(env && { env: hideValues(env) }) },
  ]);
  const targets = notify.map((target) => ({ ...target, url: `${new URL(target.url).origin}/${HIDDEN}` }));
  return {
    agents: Object.fromEntries(shownAgents),
    tiers,
    adjudicators: adjudicators ?? tiers.complex,
    ...rest,
    notify: targets,
  };
}

function leaves(value: unknown, path: string[] = []): { path: string[]; value: unknown }[] {
  if (!isMapping(value) || Object.keys(value).length === 0) return [{ path, value }];
  return Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key]));
}

function hasPath(value: unknown, [key, ...rest]: string[]): boolean {
  return key === undefined || (isMapping(value) && Object.hasOwn(value, key) && hasPath(value[key], rest));
}

export interface SettingsDescription {
  view: SettingsView;
  /** Machine and run settings together, in the shape of `config.yaml`, with secrets hidden. */
  effective: Record<string, unknown>;
}

export async function describeFiles(
  configFile: string,
  repo: string | null,
  env: NodeJS.ProcessEnv,
  folder?: string,
): Promise<SettingsDescription> {
  const parsed = parseConfig(configFile, (await readSettingsText(configFile)) ?? '', installedClis(env), env);
  const layers = await standingLayers(parsed.config, repo, { folder });
  const merged = mergeLayers(layers);
  const run: RunSettings = { ...merged, env: hideValues(merged.env) };
  const machine = shownMachine(parsed.config.machine);
  const derived = (key: string | undefined): boolean =>
    (key === 'agents' || key === 'tiers') && !hasPath(parsed.written, ['agents']);
  const machineSource = (path: string[]): SettingSource => {
    if (hasPath(parsed.written, path)) return 'config';
    return derived(path[0]) ? 'detected' : 'default';
  };
  const runSource = (path: string[]): SettingSource =>
    layers.findLast(({ layer }) => hasPath(layer, path))?.source ?? 'default';
  const entries = (values: unknown, sourceOf: typeof runSource, isMachine: boolean): SettingsView['entries'] =>
    leaves(values).map(({ path, value }) => ({
      key: path.join('.'),
      value,
      source: sourceOf(path),
      machine: isMachine,
    }));
  const nearest = layers.findLast(({ source }) => source === 'repository')?.folder;
  return {
    view: {
      run,
      entries: [...entries(machine, machineSource, true), ...entries(run, runSource, false)],
      configFile,
      repositoryFile: repo && nearest ? join(repo, nearest, REPOSITORY_FILE) : null,
    },
    effective: { ...machine, ...run },
  };
}

/** Every effective value, and where it came from. */
export async function describeSettings(
  home: Home,
  env: NodeJS.ProcessEnv,
  repo: string | null,
  folder?: string,
): Promise<SettingsView> {
  return (await describeFiles(home.config, repo, env, folder)).view;
}
