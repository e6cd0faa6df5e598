// A request with `tightenOnly` must not get around review by choosing the commits that its run starts from.
import { Refusal } from '../../core/model/refusal.ts';
import type { Submission } from '../../core/model/run.ts';
import type { Runtime } from '../runtime.ts';

/** What the base holds is not reviewed, and it supplies the house rules and the scripts that the checks call. */
async function checkBase(
  { request, repo, base, baseRef, settings }: Submission,
  { forge, repositories }: Runtime,
): Promise<void> {
  if (request.base === undefined) return;
  const usual = await (settings.deliver === 'pull_request'
    ? forge.startingPoint(repo, undefined)
    : repositories.locate(repo, undefined));
  if (base === usual.base && baseRef === usual.baseRef) return;
  throw new Refusal(
    'invalid',
    `This run may only start from ${usual.baseRef ?? 'the commit that is checked out'}, since nobody reviews its base. Leave out base; to build on another run, name that in after.`,
  );
}

/** A run delivers the work of those that it comes after, which a person may have meant to hold back. */
function checkDependencies({ after, settings }: Submission, { runs }: Runtime): void {
  const other = after.find((id) => !runs.get(id).request.tightenOnly);
  if (other === undefined || settings.deliver === 'branch') return;
  throw new Refusal(
    'invalid',
    `after: this run would deliver the work of ${other}, which is a person's to deliver. Set deliver to branch, or leave that run out.`,
  );
}

export async function checkTightenedStart(submission: Submission, runtime: Runtime): Promise<void> {
  checkDependencies(submission, runtime);
  await checkBase(submission, runtime);
}
