import { join } from 'node:path';
import {
  applyLayer,
  BudgetKey,
  DEFAULT_RUN_SETTINGS,
  type RunSettings,
  type RunSettingsLayer,
  type SettingSource,
} from '@countersign/shared';
import type { CheckedFolder } from '../core/model/jobs.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { Configuration } from '../core/model/run.ts';
import { passedOverWriters } from '../core/policy/agents/named-agents.ts';
import type { Home } from '../home.ts';
import { detectCommands, testAsChecked } from './detect/commands.ts';
import { type Config, parseConfig, parseRepositoryFile, REPOSITORY_FILE, readSettingsText } from './files.ts';
import { installedClis } from './roster.ts';
import { foldersDownTo, fromTop, projectFolder } from './subfolder.ts';

export type { Config };

export interface SourcedLayer {
  source: SettingSource;
  layer: RunSettingsLayer;
  /** The folder of the repository that it comes from, or `.` for the top. */
  folder?: string;
  warnings?: string[];
}

/** Where in a repository a task is given, and by whom. */
export interface TaskPlace {
  folder?: string | undefined;
  tightenOnly?: boolean | undefined;
}

/** Reads `config.yaml`, which need not exist. */
export async function loadConfig(home: Home, env: NodeJS.ProcessEnv): Promise<Config> {
  const text = (await readSettingsText(home.config)) ?? '';
  return parseConfig(home.config, text, installedClis(env), env).config;
}

function detectedLayer(repo: string, given: string): SourcedLayer {
  try {
    const folder = projectFolder(repo, given);
    const { detected, warnings } = detectCommands(repo, folder);
    return { source: 'detected', layer: detected, folder, warnings };
  } catch (error) {
    throw new Refusal('invalid', `Cannot read the repository ${repo}: ${(error as Error).message}`);
  }
}

async function layersDownTo(config: Config, repo: string, given: string): Promise<SourcedLayer[]> {
  const detected = detectedLayer(repo, given);
  const layers: SourcedLayer[] = [detected, { source: 'config', layer: config.layer }];
  for (const folder of foldersDownTo(given)) {
    const path = join(repo, folder, REPOSITORY_FILE);
    const text = await readSettingsText(path);
    if (text === null) continue;
    const written = parseRepositoryFile(path, text);
    const layer = folder === '.' ? written : fromTop(folder, written, mergeLayers(layers).protect);
    layers.push({ source: 'repository', layer, folder });
  }
  const { test } = detected.layer;
  if (!test) return layers;
  const layer = { ...detected.layer, test: testAsChecked(test, mergeLayers(layers).verify) };
  return layers.with(0, { ...detected, layer });
}

function onlyCommands({ layer: { setup, verify, test }, ...rest }: SourcedLayer): SourcedLayer {
  return { ...rest, layer: { ...(setup && { setup }), ...(verify && { verify }), ...(test && { test }) } };
}

/** The layers between the defaults and a request, weakest first. */
export async function standingLayers(
  config: Config,
  repo: string | null,
  { folder = '.', tightenOnly }: TaskPlace = {},
): Promise<SourcedLayer[]> {
  if (repo === null) return [{ source: 'config', layer: config.layer }];
  if (!tightenOnly || folder === '.') return layersDownTo(config, repo, folder);
  // A writer can change any folder, so naming one must not be a way to fewer checks or looser rules.
  const atTop = await layersDownTo(config, repo, '.');
  if (mergeLayers(atTop).verify.length > 0) return atTop;
  const layers = await layersDownTo(config, repo, folder);
  return layers.map((each) => ((each.folder ?? '.') === '.' ? each : onlyCommands(each)));
}

/** What there is to say about where the checks come from. */
function warningsAboutChecks(standing: SourcedLayer[], given: string | undefined): string[] {
  const { source, layer, folder, warnings = [] } = standing.findLast(({ layer }) => layer.verify) ?? standing[0] ?? {};
  if (given === undefined || folder === given || !layer?.verify?.length) return warnings;
  const detected = folder === '.' ? 'detected at the top of the repository' : `detected in ${folder}`;
  const file = folder === '.' ? `the ${REPOSITORY_FILE} at the top of the repository` : `${folder}/${REPOSITORY_FILE}`;
  const where = source === 'detected' ? detected : `set in ${source === 'config' ? 'config.yaml' : file}`;
  return [...warnings, `The task was given in ${given}, and gets the checks that are ${where}.`];
}

export const mergeLayers = (layers: SourcedLayer[]): RunSettings =>
  layers.reduce((settings, { layer }) => applyLayer(settings, layer), DEFAULT_RUN_SETTINGS);

/** Null unless the checks in these layers are a subfolder's. */
async function checkedFolderOf(config: Config, repo: string, standing: SourcedLayer[]): Promise<CheckedFolder | null> {
  const { folder = '.' } = standing.findLast(({ layer }) => layer.verify) ?? {};
  if (folder === '.') return null;
  const [own, top] = [mergeLayers(standing), mergeLayers(await layersDownTo(config, repo, '.'))];
  const added = (key: 'setup' | 'verify'): string[] => top[key].filter((command) => !own[key].includes(command));
  return { path: folder, topCommands: top.verify.length > 0 ? [...added('setup'), ...added('verify')] : null };
}

/** `layers` are the request's, in order. */
export async function configurationFor(
  config: Config,
  repo: string | null,
  layers: RunSettingsLayer[],
  place: TaskPlace = {},
): Promise<Configuration> {
  const standing = await standingLayers(config, repo, place);
  const base = mergeLayers(standing);
  const written = [...standing.map(({ layer }) => layer), ...layers];
  const chosenLimits = BudgetKey.options.filter((key) => written.some(({ budget }) => budget?.[key] !== undefined));
  const hasOwnChecks = layers.some(({ verify }) => verify);
  const settings = layers.reduce<RunSettings>(applyLayer, base);
  const isSet = (key: 'verify' | 'test'): boolean =>
    [...standing.flatMap(({ source, layer }) => (source === 'detected' ? [] : layer)), ...layers].some(
      (layer) => layer[key] !== undefined,
    );
  return {
    settings,
    layers,
    repositoryChecks: base.verify,
    guessesTest: isSet('verify') && !isSet('test'),
    chosenLimits,
    checkedFolder: hasOwnChecks || repo === null ? null : await checkedFolderOf(config, repo, standing),
    settingsWarnings: [
      ...(hasOwnChecks ? [] : warningsAboutChecks(standing, place.folder)),
      ...passedOverWriters(settings, config.machine),
    ],
  };
}
