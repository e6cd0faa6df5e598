import type { SubmitPreview, SubmitRequest } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import { budgetAtStart, growthPerPiece } from '../../core/policy/budget.ts';
import { missingToolsWarning } from '../../core/policy/flags/circumstances.ts';
import { withEnvHidden } from '../../core/views/run.ts';
import { toolsMissingHere } from '../../execution/missing-tools.ts';
import { type Config, configurationFor } from '../../settings/load.ts';
import { subfolderOf } from '../../settings/subfolder.ts';
import type { Runtime } from '../runtime.ts';
import { withSteps } from './submission.ts';

/** A checklist that is still being typed cannot be read, but its settings can be shown. */
async function readSoFar(request: SubmitRequest): Promise<SubmitRequest & Pick<SubmitPreview, 'problem'>> {
  try {
    return { ...(await withSteps(request)), problem: null };
  } catch (error) {
    if (error instanceof Refusal) return { ...request, problem: error.message };
    throw error;
  }
}

/** What a run would be given, worked out as for a real submission. */
export async function previewSubmission(
  given: SubmitRequest,
  config: Config,
  { repositories, submissionWarnings, env }: Runtime,
): Promise<SubmitPreview> {
  const checkout = await repositories.locate(given.repo, undefined);
  const { repo } = checkout;
  // A base that is still being typed is not looked up.
  const local = given.base === undefined || given.base === checkout.baseRef ? checkout : { ...checkout, baseRef: null };
  const request = await readSoFar({ ...given, acceptance: [] });
  const place = { folder: subfolderOf(repo, given.repo), tightenOnly: request.tightenOnly };
  const configuration = await configurationFor(config, repo, request.settings ? [request.settings] : [], place);
  const missing = await toolsMissingHere({ ...configuration, ...place, repo }, config.machine, env);
  const limited = { ...configuration, request };
  const steps = request.steps?.length ?? 0;
  return {
    repo,
    settings: { ...withEnvHidden(configuration.settings), budget: budgetAtStart(limited, steps) },
    perTask: request.mode === 'planned' ? growthPerPiece(limited) : { usd: 0, time: 0, calls: 0 },
    steps,
    acceptance: request.acceptance ?? [],
    problem: request.problem,
    warnings: [
      ...(configuration.settingsWarnings ?? []),
      ...missingToolsWarning(missing),
      ...(await submissionWarnings.of(local, given.base, configuration.settings)),
    ],
  };
}
