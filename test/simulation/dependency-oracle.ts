// Knows whose work each run holds, and what operators have said of that work since.
import assert from 'node:assert/strict';

export class DependencyOracle {
  /** For each run, the commit that it holds of each other run, at any remove. */
  private readonly held = new Map<string, Map<string, string>>();
  /** Commits that an operator has sent back, and that no run has been ready with since. */
  private readonly sentBack = new Map<string, Set<string>>();
  private readonly controls = new Map<string, string>();

  /** After every decision, with the orders of the steps that it opened and ended. */
  note(run, opened, ended, runs) {
    this.controls.set(run.id, run.operator.control);
    const commits = [
      ...opened.flatMap(({ order }) => order.include ?? []),
      ...ended.flatMap(({ order, result }) => (order.dependency && result.kind === 'sync' ? order.commit : [])),
    ];
    for (const other of runs.filter(({ id }) => run.after.includes(id))) {
      const commit = commits.find((each) => other.work.heads.some(({ head }) => head === each));
      if (!commit) continue;
      const through = other.operator.control === 'merged' ? [] : (this.held.get(other.id) ?? []);
      this.held.set(run.id, new Map([...(this.held.get(run.id) ?? []), ...through, [other.id, commit]]));
    }
    // Its work is on the base now, with all that it held.
    if (run.operator.control === 'merged')
      for (const held of this.held.values())
        if (held.has(run.id)) for (const id of this.held.get(run.id)?.keys() ?? []) held.delete(id);
    if (['ready', 'merged'].includes(run.flow.announced.state)) this.sentBack.get(run.id)?.delete(run.head);
  }

  revised(run) {
    this.sentBack.set(run.id, new Set([...(this.sentBack.get(run.id) ?? []), run.head]));
  }

  /** For a run that is ready, or is about to land. */
  check(run) {
    for (const [id, commit] of this.held.get(run.id) ?? []) {
      assert.notEqual(this.controls.get(id), 'rejected', `${run.id} holds the rejected work of ${id}`);
      assert.ok(!this.sentBack.get(id)?.has(commit), `${run.id} holds work of ${id} that was sent back`);
    }
  }
}
