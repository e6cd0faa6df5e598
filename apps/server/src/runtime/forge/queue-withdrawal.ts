// The forge's own merge queue may merge at any moment, so an action that forbids a merge waits until that cannot happen.
import type { ActCommand } from '../../core/effects/trial.ts';
import { Refusal } from '../../core/model/refusal.ts';
import { publishedBasis } from '../../core/policy/dependencies.ts';
import { viewOf } from '../../core/views/run.ts';
import type { Forge } from '../../forge/forge.ts';
import type { ActiveRuns } from '../active-runs.ts';
import type { Dispatcher } from '../dispatcher.ts';

interface Parts {
  forge: Forge;
  runs: ActiveRuns;
  dispatcher: Dispatcher;
}

/**
 * Takes each pull request out of that queue which the action would withdraw: the run's own, and those that hold its
 * work. Throws a `Refusal` if one is merged already, or may still be.
 */
export async function withdrawFromForgeQueue(
  { forge, runs, dispatcher }: Parts,
  runId: string,
  command: ActCommand,
): Promise<void> {
  const queued = runs.groups
    .list('withOpenPullRequest')
    .flatMap(({ id, forge: { pullRequest: pull } }) =>
      pull?.mergeState === 'queued' ? { id, number: pull.number } : [],
    );
  // A resume withdraws nothing, and may be answered without a decision.
  if (queued.length === 0 || command.request.action === 'resume') return;
  const { worldBefore, worldAfter } = dispatcher.trial().act(runId, command);
  for (const { id, number } of queued) {
    const [before, after] = [worldBefore, worldAfter].map((world) => publishedBasis({ run: world.run(id), world }));
    if (before === null || after !== null) continue;
    const hasLeft = await forge.leaveQueue(viewOf(runs.get(id)), number).catch(({ message }: Error) => {
      throw new Refusal(
        'unavailable',
        `Pull request #${number} could not be taken out of GitHub's merge queue, and may still be merged. ${message} Try again, or take it out on GitHub.`,
      );
    });
    if (!hasLeft) throw new Refusal('conflict', `GitHub's merge queue has just merged pull request #${number}.`);
  }
}
