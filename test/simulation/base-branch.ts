// Stands in for one repository's base branch, and knows what has really landed on it.
import assert from 'node:assert/strict';
import { groupWork } from '../../apps/server/src/core/jobs/group-work.ts';
import type { Dice } from './dice.ts';

const keyOf = ({ id, head }) => `${id} ${head}`;

export class SimulatedBase {
  private tip = 'start';
  private readonly commits = new Set<string>();
  /** The commit with which each run's head landed. */
  private readonly landed = new Map<string, string>();
  /** Each combination that passed: the tip that it was built on, and its members. */
  private readonly passed = new Map<string, string>();

  constructor(
    private readonly dice: Dice,
    private readonly runOf,
  ) {}

  combine(leader, order, fault: (share: number) => boolean) {
    const { dice, tip } = this;
    const work = groupWork(leader, order, { run: this.runOf });
    const common = { kind: 'combine', checks: [], message: `No room on ${order.into}.` };
    const follow = { tip, commit: dice.hash() };
    if (fault(1))
      return { ...common, status: dice.pick(['conflict', 'conflict', 'refused']), members: [leader.id], follow };

    const included = [];
    for (const member of work.members) {
      const mayJoin = member.yieldsTo.every((id) => included.some((each) => each.id === id));
      if (included.length === 0 || (mayJoin && !fault(0.5))) included.push(member);
    }
    const members = included.map(({ id }) => id);
    if (fault(members.length > 1 ? 4 : 1)) return { ...common, status: 'checks_failed', members, follow };
    const placed = new Map();
    for (const member of included)
      for (const run of [...member.carries, member]) {
        const earlier = member.candidates.find((each) => keyOf(each) === keyOf(run) && this.commits.has(each.commit));
        if (!placed.has(keyOf(run)))
          placed.set(keyOf(run), { id: run.id, head: run.head, commit: earlier?.commit ?? dice.hash() });
      }
    const to = dice.hash();
    this.passed.set(to, `${tip} ${members}`);
    return { ...common, status: 'passed', members, from: tip, to, placed: [...placed.values()] };
  }

  land(order, fault: (share: number) => boolean) {
    if (!this.commits.has(order.to) && fault(0.5)) this.tip = this.dice.hash();
    const mishap = fault(1) ? this.dice.pick(['refused', 'unknown']) : null;
    const result = { kind: 'land', message: `No room on ${order.into}.` };
    if (mishap === 'refused' && !this.commits.has(order.to))
      return { ...result, status: mishap, files: this.dice.pick([[], ['part.js']]) };
    if (mishap !== 'unknown' || this.dice.chance(0.5)) this.move(order);
    return { ...result, status: mishap === 'unknown' ? mishap : this.commits.has(order.to) ? 'landed' : 'raced' };
  }

  /** Also for a step that dies before it can say so. */
  move({ from, to, members, placed }) {
    if (this.tip !== from) return;
    assert.equal(this.passed.get(to), `${from} ${members.map(({ id }) => id)}`, 'what lands is not what was checked');
    for (const { id, head } of members) {
      const run = this.runOf(id);
      assert.deepEqual([run.operator.control, run.head], ['active', head], `${id} lands though it was called back`);
    }
    for (const run of placed) {
      assert.equal(this.landed.get(keyOf(run)) ?? run.commit, run.commit, `${run.id} lands twice`);
      this.landed.set(keyOf(run), run.commit);
      this.commits.add(run.commit);
    }
    this.commits.add(to);
    this.tip = to;
  }

  /** After every decision. */
  check(run) {
    if (run.operator.control === 'merged' && run.forge.pullRequest?.state !== 'merged')
      assert.equal(run.merge.landedAs, this.landed.get(keyOf(run)), `${run.id} is merged, and has not landed`);
  }
}
