import { randomBytes } from 'node:crypto';
import type { RunSettingsLayer, SubmitRequest } from '@countersign/shared';
import { branchName, titleOf } from '../core/model/naming.ts';
import { oneLine } from '../core/model/phrases.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { Configuration, Submission } from '../core/model/run.ts';
import { type Config, resolveRunSettings } from '../settings/load.ts';
import type { Store } from '../store/store.ts';
import type { Repositories } from '../workspace/repositories.ts';

export async function configurationFor(
  config: Config,
  repo: string,
  layers: RunSettingsLayer[],
): Promise<Configuration> {
  return { ...(await resolveRunSettings(config, repo, layers)), layers };
}

function checkRoster({ machine: { tiers } }: Config): void {
  if (tiers.standard.length + tiers.complex.length > 0) return;
  throw new Refusal(
    'invalid',
    'No agent is available. Install Claude Code, Codex, Gemini CLI or pi, or add `agents` to config.yaml; `countersign doctor` shows what was found.',
  );
}

function checkMode({ mode = 'direct' }: SubmitRequest): void {
  if (mode !== 'direct') throw new Refusal('invalid', `This version cannot work in the mode "${mode}".`);
}

function dependenciesOf(store: Store, request: SubmitRequest, repo: string): string[] {
  return (request.after ?? []).map((name) => {
    try {
      const id = store.runs.resolve(name);
      if (store.load(id).repo === repo) return id;
      throw new Refusal('invalid', `The run "${name}" is in another repository.`);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal('invalid', `after: ${error.message}`) : error;
    }
  });
}

/** Checks a request against the machine and the repository. Nothing is made until it has passed. */
export async function admit(
  request: SubmitRequest,
  by: string,
  config: Config,
  store: Store,
  repositories: Repositories,
): Promise<Submission> {
  checkMode(request);
  const start = await repositories.locate(request.repo, request.base);
  const configuration = await configurationFor(config, start.repo, request.settings ? [request.settings] : []);
  checkRoster(config);
  const id = randomBytes(6).toString('hex');
  const title = oneLine(request.title ?? '') || titleOf(request.task);
  const { requestId: _, ...kept } = request;
  return {
    ...start,
    ...configuration,
    id,
    by,
    title,
    request: kept,
    mode: request.mode ?? 'direct',
    branch: branchName(title, id),
    after: [...new Set(dependenciesOf(store, request, start.repo))],
  };
}
