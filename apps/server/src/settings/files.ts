import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { ConfigFile, INPUT_LIMITS, MachineKeys, type MachineSettings, RunSettingsLayer } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { KnownCli } from '../engines/registry.ts';
import type { Problem } from './problems.ts';
import { buildRoster, rosterProblems } from './roster.ts';
import { matchSpelling } from './schema-walk.ts';
import { readTextFile } from './text-file.ts';
import { YamlSource } from './yaml-source.ts';

export const REPOSITORY_FILE = 'countersign.yaml';

export interface Config {
  machine: MachineSettings;
  /** The run settings that `config.yaml` gives for every repository. */
  layer: RunSettingsLayer;
}

export interface ParsedConfig {
  config: Config;
  /** What the file itself says, without defaults. */
  written: unknown;
}

/** What is wrong with a settings file. The message may quote the file, secrets included. */
export class InvalidSettings extends Refusal {
  constructor(
    readonly file: string,
    message: string,
  ) {
    super('invalid', message);
  }
}

function parseFile<Parsed>(path: string, text: string, parse: (source: YamlSource) => Parsed): Parsed {
  try {
    return parse(new YamlSource(path, text));
  } catch (error) {
    throw error instanceof Refusal ? new InvalidSettings(path, error.message) : error;
  }
}

const isMachineKey = (key: PropertyKey | undefined): boolean => Object.hasOwn(MachineKeys.shape, key ?? '');

/** Null if there is no such file. */
export async function readSettingsText(path: string): Promise<string | null> {
  const text = await readTextFile(path, INPUT_LIMITS.yamlBytes);
  const misnamed = path.replace(/\.yaml$/, '.yml');
  if (misnamed !== path && existsSync(misnamed))
    throw new Refusal(
      'invalid',
      `${misnamed} would not be read. ${text === null ? 'Rename it to' : 'Move what it says into'} ${path}.`,
    );
  return text;
}

/** A key with no value counts as left out. That would open the network, which nobody means by emptying the list. */
function emptyAllowList({ emptyKeys }: YamlSource): Problem[] {
  const message = '"network" is empty. Write "network: {}" for an empty allow-list, or remove the key.';
  return emptyKeys.some((key) => key.toLowerCase() === 'network') ? [{ path: ['network'], message }] : [];
}

export function parseConfig(path: string, text: string, clis: KnownCli[], env: NodeJS.ProcessEnv): ParsedConfig {
  return parseFile(path, text, (source) => {
    const file = source.parse(ConfigFile);
    const roster = buildRoster(file, clis, dirname(path), env);
    const problems = [...rosterProblems(file, roster), ...emptyAllowList(source)];
    if (problems.length > 0) throw source.refusal(problems);
    const machine = { ...MachineKeys.strip().parse(file), ...roster };
    return {
      config: { machine, layer: RunSettingsLayer.strip().parse(file) },
      written: matchSpelling(source.value, ConfigFile),
    };
  });
}

/** Machine keys are refused here, or cloning a repository would let it choose what this machine runs as an agent. */
export function parseRepositoryFile(path: string, text: string): RunSettingsLayer {
  const nameMachineKey = (problem: Problem): Problem => {
    const [key] = problem.path;
    const message = `"${String(key)}" is a machine setting. Move it to config.yaml in Countersign's home.`;
    return isMachineKey(key) ? { ...problem, message } : problem;
  };
  return parseFile(path, text, (source) => source.parse(RunSettingsLayer, source.value, nameMachineKey));
}
