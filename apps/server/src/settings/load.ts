import { join } from 'node:path';
import {
  applyLayer,
  BudgetKey,
  DEFAULT_RUN_SETTINGS,
  type RunSettings,
  type RunSettingsLayer,
  type SettingSource,
} from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { Configuration } from '../core/model/run.ts';
import type { Home } from '../home.ts';
import { detectCommands } from './detect.ts';
import { type Config, parseConfig, parseRepositoryFile, REPOSITORY_FILE, readSettingsText } from './files.ts';
import { installedClis } from './roster.ts';

export type { Config };

export interface SourcedLayer {
  source: SettingSource;
  layer: RunSettingsLayer;
}

/** Reads `config.yaml`, which need not exist. */
export async function loadConfig(home: Home, env: NodeJS.ProcessEnv): Promise<Config> {
  const text = (await readSettingsText(home.config)) ?? '';
  return parseConfig(home.config, text, installedClis(env), env).config;
}

/** The layers between the defaults and a request, weakest first. */
export async function standingLayers(config: Config, repo: string | null): Promise<SourcedLayer[]> {
  const machineWide: SourcedLayer = { source: 'config', layer: config.layer };
  if (repo === null) return [machineWide];
  const path = join(repo, REPOSITORY_FILE);
  const [text, detected] = await Promise.all([
    readSettingsText(path),
    detectCommands(repo).catch((error: Error) => {
      throw new Refusal('invalid', `Cannot read the repository ${repo}: ${error.message}`);
    }),
  ]);
  const layers: SourcedLayer[] = [{ source: 'detected', layer: detected }, machineWide];
  return text === null ? layers : [...layers, { source: 'repository', layer: parseRepositoryFile(path, text) }];
}

export const mergeLayers = (layers: SourcedLayer[]): RunSettings =>
  layers.reduce((settings, { layer }) => applyLayer(settings, layer), DEFAULT_RUN_SETTINGS);

/** `layers` are the request's, in order. */
export async function configurationFor(
  config: Config,
  repo: string | null,
  layers: RunSettingsLayer[],
): Promise<Configuration> {
  const standing = await standingLayers(config, repo);
  const base = mergeLayers(standing);
  const written = [...standing.map(({ layer }) => layer), ...layers];
  const chosenLimits = BudgetKey.options.filter((key) => written.some(({ budget }) => budget?.[key] !== undefined));
  return {
    settings: layers.reduce<RunSettings>(applyLayer, base),
    layers,
    repositoryChecks: base.verify,
    chosenLimits,
  };
}
