import { randomBytes } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { relative } from 'node:path';
import { type RunSettingsLayer, SubmitRequest } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import { branchName, titleOf } from '../../core/model/naming.ts';
import { Refusal, refusalOfField } from '../../core/model/refusal.ts';
import { type Submission, sameRepository } from '../../core/model/run.ts';
import { checkChoice } from '../../core/policy/agents/named-agents.ts';
import { loosenings } from '../../core/policy/run-settings.ts';
import { KNOWN_CLIS } from '../../engines/registry.ts';
import type { Home } from '../../home.ts';
import { checkAgentNames } from '../../settings/agent-names.ts';
import { type Config, configurationFor, mergeLayers, standingLayers, type TaskPlace } from '../../settings/load.ts';
import { explainIssues } from '../../settings/problems.ts';
import { subfolderOf } from '../../settings/subfolder.ts';
import type { Runtime } from '../runtime.ts';

async function checkTightening(config: Config, repo: string, place: TaskPlace, layer: RunSettingsLayer): Promise<void> {
  const refused = loosenings(mergeLayers(await standingLayers(config, repo, place)), layer);
  if (refused.length > 0)
    throw new Refusal(
      'invalid',
      `This run may only tighten its repository's settings. Leave out: ${refused.join('; ')}.`,
    );
}

/** A checkout's `countersign.yaml` is trusted, and in a run's worktree an agent may have written it. */
async function checkNotWorktree(home: Home, repo: string): Promise<void> {
  if (!/^(worker\/)?(worktrees|checkouts)\//.test(relative(await realpath(home.root), repo))) return;
  throw refusalOfField(
    'repo',
    `${repo} is a run's worktree. Name the repository itself, with that run's branch as the base to build on its work.`,
  );
}

function checkRoster({ machine: { tiers } }: Config): void {
  if (tiers.standard.length + tiers.complex.length > 0) return;
  const clis = KNOWN_CLIS.map(({ label }) => label).join(', ');
  throw new Refusal(
    'invalid',
    `No agent is available. Install an agent CLI (${clis}), or add \`agents\` to config.yaml; \`countersign doctor\` shows what was found.`,
  );
}

/** A checklist that comes without `steps` is read from its text, as a task file would be, criteria included. */
export async function withSteps(request: SubmitRequest): Promise<SubmitRequest> {
  if (request.mode !== 'checklist') {
    if (!request.steps?.length) return request;
    if (request.mode) throw new Refusal('invalid', `A run with steps has the mode "checklist", not "${request.mode}".`);
  }
  if (request.steps?.length) return { ...request, mode: 'checklist' };
  const { parseTaskFile } = await import('../../task-files/task-file.ts');
  const { steps, reviewLevel, acceptance } = parseTaskFile('task.md', request.task);
  if (steps.length === 0)
    throw refusalOfField(
      'task',
      'A checklist needs steps: headings such as "### Step 1: Name", each with its checkboxes.',
    );
  const given = request.acceptance ?? [];
  const known = new Set(given.map(oneLine));
  // What was read from the text has the same limits as what a request gives.
  const read = SubmitRequest.pick({ steps: true, reviewLevel: true, acceptance: true }).safeParse({
    steps,
    reviewLevel: request.reviewLevel ?? reviewLevel ?? undefined,
    acceptance: [...given, ...acceptance.filter((own) => !known.has(oneLine(own)))],
  });
  if (!read.success) throw refusalOfField('task', explainIssues(read.error, SubmitRequest));
  return { ...request, ...read.data };
}

/** Only `run --file` reads front matter. In a task's text, its rules would be taken for prose. */
export async function checkNoFrontMatter(task: string): Promise<void> {
  const [frontMatter] = /^\s*---[^\S\n]*\n.*?\n---/s.exec(task) ?? [];
  if (!frontMatter) return;
  const { findRuleInKeys } = await import('../../task-files/stray-rules.ts');
  const rule = findRuleInKeys(frontMatter.split(/\r?\n/));
  if (rule)
    throw refusalOfField(
      'task',
      `The task opens with front matter, whose "${rule.key}" would be read as prose. Submit the file with "countersign run --file", or remove the front matter and give its keys in the request.`,
    );
}

function dependenciesOf(
  { store, runs }: Pick<Runtime, 'store' | 'runs'>,
  request: SubmitRequest,
  place: Pick<Submission, 'repo' | 'repoId'>,
): string[] {
  return (request.after ?? []).map((name) => {
    try {
      const id = store.runs.resolve(name);
      if (sameRepository(runs.abridged(id), place)) return id;
      throw new Refusal('invalid', `The run "${name}" is in another repository.`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal('invalid', `after: ${error.message}`, [{ field: 'after', problem: error.message }]);
    }
  });
}

/** Checks a request against the machine and the repository. Nothing is made until it has passed. */
export async function prepareSubmission(
  given: SubmitRequest,
  by: string,
  config: Config,
  { home, store, runs, repositories, forge, pushes, secretsOf, submissionWarnings }: Runtime,
): Promise<Submission> {
  const request = await withSteps(given);
  if (request.batchKey !== undefined && request.batch === undefined)
    throw refusalOfField('batchKey', 'A key names a task within its batch. Give `batch` too.');
  const local = await repositories.locate(request.repo, request.base);
  await checkNotWorktree(home, local.repo);
  const place = { folder: subfolderOf(local.repo, request.repo), tightenOnly: request.tightenOnly };
  if (request.tightenOnly && request.settings) await checkTightening(config, local.repo, place, request.settings);
  const configuration = await configurationFor(config, local.repo, request.settings ? [request.settings] : [], place);
  const start =
    configuration.settings.deliver === 'pull_request' ? await forge.startingPoint(local.repo, request.base) : local;
  await pushes.checkTarget(start, configuration.settings);
  checkRoster(config);
  checkAgentNames(configuration, config.machine);
  checkChoice(configuration.settings, config.machine);
  const repoId = await repositories.identify(start.repo);
  const id = randomBytes(6).toString('hex');
  // Titles are shortened for branch names and commit messages, where a secret would no longer be recognised.
  const { scrub } = await secretsOf({ ...configuration, id, repo: start.repo });
  const title = oneLine(scrub(request.title ?? '')) || titleOf(scrub(request.task));
  const { requestId: _, ...kept } = request;
  if (kept.steps) kept.steps = kept.steps.map((step) => ({ ...step, title: scrub(step.title) }));
  return {
    ...start,
    ...configuration,
    id,
    repoId,
    marks: repositories.marks(start.repo),
    ...(repositories.isUnlocked(start.repo) && { seesDecrypted: true }),
    folder: place.folder,
    by,
    title,
    request: kept,
    mode: request.mode ?? 'direct',
    branch: branchName(configuration.settings.branchPrefix, title, id),
    commitStyle: await repositories.commitStyle(start.repo, start.base, scrub),
    after: [...new Set(dependenciesOf({ store, runs }, request, { repo: start.repo, repoId }))],
    warnings: await submissionWarnings.of(local, request.base, configuration.settings),
  };
}
