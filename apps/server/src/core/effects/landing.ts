// What an action puts on the base branch or the forge, now or once the run is through.
import { type FlagCode, RESTING_STATES, type Statement, startsNewRun } from '@countersign/shared';
import { shortHash, waivedIds } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import { forgeChecksAreOpen } from '../policy/delivery-fixes.ts';
import { heldWork } from '../policy/dependencies.ts';
import { flagsOf, unattendedObstacle } from '../policy/flags/index.ts';
import { checksPassed, clearancesAtHead, verificationAtHead } from '../policy/gate.ts';
import { mergeIsDue, pullRequestMergeIsDue } from '../policy/merging.ts';
import type { Snapshot } from '../scheduling/snapshot.ts';
import { type Change, listSome, note, titlesOf, warning } from './change.ts';

/** The runs whose work is in this one's branch, at any remove, and not yet on the base. */
const unmergedWorkIn = (run: RunRecord, world: Snapshot): RunRecord[] =>
  heldWork({ run, world }).flatMap(({ dependency }) => (dependency.operator.control === 'merged' ? [] : dependency));

function whatLands(run: RunRecord, world: Snapshot): Statement[] {
  const cleared = clearancesAtHead(run).findLast(({ covers }) => covers === 'checks' || covers === 'everything');
  const waived = cleared && (!checksPassed(run) || forgeChecksAreOpen(run));
  const findings = waivedIds(run.review);
  const others = unmergedWorkIn(run, world);
  const hasNoChecks = verificationAtHead(run)?.status === 'skipped';
  const isSaid: Partial<Record<FlagCode, boolean>> = {
    cleared: Boolean(waived),
    waived: true,
    unverified: hasNoChecks,
  };
  return [
    ...flagsOf(run).map(({ code, text }) => !isSaid[code] && text),
    waived && `Its checks have not passed: ${cleared.by} waived them.`,
    findings.length > 0 && `It lands with ${listSome(findings)} waived.`,
    hasNoChecks && 'It has no checks, so nothing has tested it.',
    others.length > 0 && `The work of ${titlesOf(others)} is in its branch, and lands with it.`,
  ].flatMap((text) => (text ? warning(text) : []));
}

/** The delivery that the run starts on at once, if any. */
function delivery({ action, before, next, worldAfter }: Change): Statement[] {
  const order = liveSteps(next).find(({ id }) => !before.steps.some((step) => step.id === id))?.order;
  const commit = shortHash(next.head);
  const pull = next.forge.pullRequest;
  // A landing is no surprise to someone who asks for a merge.
  const say = action === 'merge' ? note : warning;
  if (order?.kind === 'combine' || order?.kind === 'land') {
    const { strategy, push } = next.settings.merge;
    const how = `${strategy === 'squash' ? ' as one commit' : ''}${push ? `, and pushes ${order.into} to its upstream` : ''}`;
    return [
      say(
        `Lands ${commit} on ${order.into}${how}. If that has moved, the merge is checked first, and a conflict goes to a writer.`,
      ),
      ...whatLands(next, worldAfter),
    ];
  }
  if (order?.kind === 'push') return [note(`Pushes ${commit} to ${next.branch} on the repository's remote.`)];
  if (order?.kind !== 'forge') return [];
  if (order.action === 'publish')
    return [note(`Pushes ${commit} ${pull ? `to pull request #${pull.number}` : 'and opens a pull request'}.`)];
  if (!pull || !pullRequestMergeIsDue(next)) return [note('Next, its pull request is read again.')];
  return [
    say(
      `Merges pull request #${pull.number} into ${next.baseRef} on GitHub, at ${commit}, under the repository's own rules.`,
    ),
    ...whatLands(next, worldAfter),
  ];
}

const landsByItself = (run: RunRecord): boolean =>
  run.settings.deliver !== 'pull_request' && run.baseRef !== null && mergeIsDue(run);

export function describeLanding(change: Change): Statement[] {
  const { action, before, after, next } = change;
  if (after.operator.control !== 'active' || after.operator.archived || startsNewRun(action)) return [];
  const now = delivery(change);
  if (now.length > 0) return now;
  // It waits for its turn, a slot or a scan, and nobody is asked again.
  if (action === 'merge' && !RESTING_STATES.includes(statusOf(next).state))
    return [
      note(`Lands ${shortHash(next.head)} on ${next.baseRef} when its turn comes.`),
      ...whatLands(next, change.worldAfter),
    ];
  const { state } = statusOf(next);
  const obstacle = state === 'ready' && next.settings.deliver === 'merge' ? unattendedObstacle(next) : null;
  if (obstacle) return [note(`It waits for an operator to merge it, because ${obstacle}.`)];
  const wasHeld = before.operator.control !== 'active' || RESTING_STATES.includes(statusOf(before).state);
  const isNews = wasHeld || !landsByItself(before);
  return isNews && landsByItself(next) && !RESTING_STATES.includes(state)
    ? [warning(`Once it passes its checks and reviews, it lands on ${next.baseRef} by itself.`)]
    : [];
}
