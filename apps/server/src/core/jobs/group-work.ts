// Turns the order for a group of the merge queue into the work that the executor is given.
import type { CombineWork, HeadToLand, LandWork, MemberWork, NeededLanding } from '../model/jobs.ts';
import type { GroupOrder } from '../model/merge-queue.ts';
import type { RunRecord } from '../model/run.ts';
import type { World } from '../model/world.ts';
import { hasLandedOnBaseOf } from '../policy/base.ts';
import { commandsAtHead, topCommandsAtHead } from '../policy/checks.ts';
import { heldWork } from '../policy/dependencies.ts';
import { sharesFiles } from '../policy/merge-order.ts';
import { landingMessage } from './commit-message.ts';

type OtherRuns = Pick<World, 'run'>;

function neededLanding({ id, base, head, merge }: RunRecord): NeededLanding | [] {
  const { forkPoint, landedAs, takenBack } = merge;
  return landedAs === null || takenBack ? [] : { id, base, head, forkPoint, landedAs };
}

function memberWork(run: RunRecord, head: string, into: string, earlier: RunRecord[], world: OtherRuns): MemberWork {
  const { strategy } = run.settings.merge;
  const toLand = (of: RunRecord, commit: string): HeadToLand => ({
    id: of.id,
    base: of.base,
    head: commit,
    message: landingMessage(of, strategy, into),
    signOff: of.settings.commit.signOff,
  });
  const held = heldWork({ run, world });
  return {
    ...toLand(run, head),
    strategy,
    forkPoint: run.merge.forkPoint,
    commands: [...commandsAtHead(run), ...topCommandsAtHead(run)],
    yieldsTo: earlier.filter((other) => sharesFiles(run, other)).map(({ id }) => id),
    carries: held
      .filter(({ dependency }) => dependency.operator.control !== 'merged')
      .map((each) => toLand(each.dependency, each.head)),
    restsOn: held
      .filter(({ dependency }) => hasLandedOnBaseOf(run, dependency))
      .map(({ dependency: { id, base, head, merge }, head: held }) => ({
        id,
        base,
        head,
        forkPoint: merge.forkPoint,
        held,
      })),
    needs: held.flatMap(({ dependency }) => neededLanding(dependency)),
    candidates: [...held.map(({ dependency }) => dependency), run].flatMap(({ id, merge }) =>
      merge.candidates.map((candidate) => ({ id, ...candidate })),
    ),
  };
}

export function groupWork(leader: RunRecord, order: GroupOrder, world: OtherRuns): CombineWork | LandWork {
  const { members } = order;
  // The branch may have been renamed since the order.
  const into = leader.baseRef ?? order.into;
  const { push } = leader.settings.merge;
  if (order.kind === 'land') return { kind: 'land', into, push, from: order.from, to: order.to };
  const runs = members.map(({ id }) => world.run(id));
  const [first, ...rest] = members.map(({ id, head }, place) =>
    memberWork(world.run(id), head, into, runs.slice(0, place), world),
  );
  if (!first) throw new Error('A group of the merge queue has no member.');
  // A half of a group that failed twice is expected to fail, and whoever is blamed in the end gets a second try.
  const rerunFailures = leader.merge.suspectOf === null;
  return {
    kind: 'combine',
    into,
    push,
    members: [first, ...rest],
    rerunFailures,
    failedTrees: leader.merge.failedTrees,
  };
}
