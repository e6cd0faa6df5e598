import type { Diagnosis, MachineSettings } from '@countersign/shared';
import { allowedVariables } from '../execution/environment.ts';
import { type ProjectSettings, toolsMissingHere } from '../execution/missing-tools.ts';
import { describeUnmetPins } from '../execution/pins/pinned-tools.ts';
import { warning } from './results.ts';

/** The programs and pinned versions that a repository needs and this machine lacks. Setup may yet install them. */
export async function diagnoseTools(
  project: ProjectSettings,
  machine: MachineSettings,
  env: NodeJS.ProcessEnv,
): Promise<Diagnosis[]> {
  if (machine.fleet) return [];
  const { repo, folder, settings } = project;
  const variables = allowedVariables(env, { passEnv: machine.passEnv, withheld: [] });
  const unmet = await describeUnmetPins(repo, { folder, env: settings.env }, variables);
  const missing = await toolsMissingHere(project, machine, env);
  const install = 'Install it and restart the server, unless setup installs it.';
  return [
    ...missing.map((tool) => warning('tools', `Setup or the checks call ${tool}, which was not found.`, install)),
    ...unmet.map((sentence) => warning('tools', sentence, 'Install that version with your version manager.')),
  ];
}
