// Finds out which of the user's own setup commands need registry logins. The base is asked, since an agent's code could
// fail on purpose to be given them.
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../../hash.ts';
import { removeTree } from '../../workspace/files/folders.ts';
import { parseTree } from '../../workspace/git-output.ts';
import { installOf, steers } from '../../workspace/setup/install-commands.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import type { JobContext } from '../jobs/context.ts';
import { copyPrivateFiles, withSetupGrants } from '../jobs/setup/setup-commands.ts';
import { runShell } from '../jobs/shell.ts';
import type { RunningStep } from '../jobs/step.ts';
import { Turns } from '../jobs/turns.ts';
import type { Grants } from '../sandbox/confinement.ts';
import { sourcesKey } from './inputs.ts';

const trialTurns = new Turns();
const answers = new LRUCache<string, string[]>({ max: 100 });

/** Runs setup on the files of a clean checkout. Its caches are empty, as a command that full ones spare may need a login later. */
export async function tryWithoutLogins(step: RunningStep, context: JobContext, worktree: Worktree): Promise<string[]> {
  const { setup } = step.job.workplace;
  const ownCaches = join(step.folder, 'trial-caches');
  step.transcript.add('notice', 'Setup runs on the base, to tell which of its commands need your registry logins.');
  await copyPrivateFiles(step, worktree);
  const needing = await withSetupGrants(step, context, worktree, async (grants) => {
    const found: string[] = [];
    for (const [index, command] of setup.entries()) {
      const ecosystem = installOf(command)?.ecosystem;
      const passes = async (logins: Grants['logins']): Promise<boolean> =>
        (await runShell(step, context, command, { grants: { ...grants, logins, ecosystem, ownCaches } })).status ===
        'passed';
      if (!ecosystem && (await passes('none'))) continue;
      const isLast = index === setup.length - 1;
      if (isLast || !(await passes('registries'))) return [...found, ...setup.slice(index)];
      found.push(command);
    }
    return found;
  }).finally(() => removeTree(ownCaches));
  step.transcript.add('notice', 'That was the trial on the base. Setup goes on.');
  return needing;
}

/** One `trial` answers for every base with the same settings and manifests. */
export async function rememberedTrial(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  base: string,
  trial: () => Promise<string[]>,
): Promise<string[]> {
  const { setup } = step.job.workplace;
  const entries = parseTree(await worktree.git(['ls-tree', '-r', '-z', base]));
  const manifests = entries.filter(({ path }) => setup.some((command) => steers(path, command)));
  const key = sha256(JSON.stringify([await sourcesKey(step, context), manifests]));
  return trialTurns.take(step, key, { what: 'the trial of setup', aloneMs: Infinity }, async () => {
    const answer = answers.get(key) ?? (await trial());
    answers.set(key, answer);
    return answer;
  });
}
