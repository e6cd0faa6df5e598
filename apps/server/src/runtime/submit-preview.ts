import type { SubmitPreview, SubmitRequest } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import { budgetAtStart, growthPerPiece } from '../core/policy/budget.ts';
import { withEnvHidden } from '../core/views/run.ts';
import { type Config, configurationFor } from '../settings/load.ts';
import type { Repositories } from '../workspace/repositories.ts';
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
  repositories: Repositories,
): Promise<SubmitPreview> {
  const { repo } = await repositories.locate(given.repo, undefined);
  const request = await readSoFar({ ...given, acceptance: [] });
  const configuration = await configurationFor(config, repo, request.settings ? [request.settings] : []);
  const limited = { ...configuration, request };
  const steps = request.steps?.length ?? 0;
  return {
    repo,
    settings: { ...withEnvHidden(configuration.settings), budget: budgetAtStart(limited, steps) },
    perTask: request.mode === 'planned' ? growthPerPiece(limited) : { usd: 0, time: 0, calls: 0 },
    steps,
    acceptance: request.acceptance ?? [],
    problem: request.problem,
  };
}
