// Holds the runs together to the rules on who may work when.
import assert from 'node:assert/strict';

const isHousekeeping = ({ kind, action }) => kind === 'release' || action === 'close';
/** A landing that was cut short is finished without a slot, and also while all work is paused. */
const repeatsLanding = ({ steps }) =>
  steps.at(-1)?.order.kind === 'land' && steps.at(-2).order.kind === 'land' && steps.at(-2).result.kind === 'aborted';
const liveOrders = (run) =>
  run.steps.flatMap(({ order, result }) => (result === null && !isHousekeeping(order) ? order : []));
const isCall = ({ order }) => order.kind === 'agent';
const isOfGroup = ({ kind }) => kind === 'combine' || kind === 'land';
const stateOf = (run) => run.flow.announced.state;

/** `opened` are the orders of the steps that `run` has just been given. */
export function checkSchedule(run, opened, runs, { settings, intakePaused, spentToday }) {
  const orders = opened.filter((order) => !isHousekeeping(order));
  if (orders.length === 0) return;
  const neighbours = runs.filter((other) => other.id !== run.id && other.repoId === run.repoId);
  for (const order of orders.filter(isOfGroup)) checkGroup(run, order, neighbours);
  if (repeatsLanding(run)) return;
  assert.ok(!intakePaused, 'a step started while all work was paused');

  const working = runs.filter((each) => liveOrders(each).length > 0 && !repeatsLanding(each));
  assert.ok(working.length <= settings.concurrency, 'more runs work than there are slots');
  for (const { agent } of orders.filter(({ kind }) => kind === 'agent')) {
    const calls = working.flatMap(liveOrders).filter((order) => order.agent === agent);
    assert.ok(calls.length <= (settings.agents[agent].concurrency ?? Infinity), `${agent} has too many calls`);
    assert.ok(spentToday < (settings.dailyUsd ?? Infinity), "a call started past the day's budget");
  }

  const [scope] = run.request.scope;
  const rival = neighbours.find((other) => working.includes(other) && scope && other.request.scope[0] === scope);
  assert.equal(rival?.id, undefined, 'two runs of one scope work at once');
  if (run.steps.length === 1) checkDependencies(run, neighbours);
  if (run.steps.length === 1) checkScopeIsFree(run, neighbours);
  if (orders.some(({ kind }) => kind === 'agent') && run.steps.filter(isCall).length === 1) checkBase(run);
}

function checkScopeIsFree({ request: { scope } }, neighbours) {
  for (const other of neighbours.filter(({ request }) => scope[0] && request.scope[0] === scope[0])) {
    const goesOn =
      ['running', 'queued', 'waiting'].includes(stateOf(other)) && other.flow.announced.reason !== 'dependency';
    assert.ok(
      !(goesOn && other.work.prepared && other.settings.deliver === 'merge'),
      'a run started before one of its scope had landed',
    );
  }
}

/** At a run's first call. */
function checkBase({ steps, base, merge, work, operator }) {
  if (work.heads.length > 0) return;
  const moved = steps.findLast(({ result }) => result?.forkPoint)?.result.forkPoint;
  if (moved) assert.deepEqual([base, merge.forkPoint], [moved, moved], 'a run works from a stale base');
  const last = steps.findLast(({ order, result }) => order.kind === 'base_check' && result.kind === 'verify');
  if (last?.result.status === 'passed' && !last.cancelled)
    assert.ok(!operator.waived.includes('base_failing'), 'a mended base is said to fail');
  if (operator.waived.includes('base_failing'))
    assert.ok(
      steps.filter(({ order }) => order.kind === 'prepare').length > 1,
      'a failing base was not looked up again',
    );
}

function checkGroup(run, { kind, members }, neighbours) {
  assert.ok(!neighbours.flatMap(liveOrders).some(isOfGroup), 'two groups of one repository are at work at once');
  if (kind !== 'combine') return;
  const group = members.map(({ id }) => [run, ...neighbours].find((each) => each.id === id));
  assert.ok(
    group.every(({ settings }) => settings.merge.groupSize >= group.length),
    'a group is too large',
  );
  assert.ok(
    group.every(({ settings }) => settings.merge.push === run.settings.merge.push),
    'a group mixes pushes',
  );
  const others = neighbours.filter(
    (other) =>
      !group.includes(other) && other.operator.control === 'active' && ['queued', 'running'].includes(stateOf(other)),
  );
  const resolving = others.filter(({ merge }) => merge.turnSince && !merge.queuedAt);
  for (const { merge } of group.filter((member) => !member.merge.turnSince))
    assert.ok(
      !resolving.some((other) => other.baseRef === run.baseRef && other.merge.files[0] === merge.files[0]),
      'a run that resolves a conflict lost its turn',
    );
  if (resolving.length > 0 || run.merge.turnSince) return;
  const holdingScopes = neighbours.filter((each) => stateOf(each) !== 'queued' && !each.merge.queuedAt);
  // A run that joins the queue in this very decision was at work outside it until now.
  if (new Date(run.merge.queuedAt).getTime() === Date.now()) holdingScopes.push(run);
  for (const other of others.filter(({ merge }) => merge.queuedAt)) {
    const [scope] = other.request.scope;
    if (scope && holdingScopes.some((each) => each.request.scope[0] === scope)) continue;
    const lead = other.operator.priority - run.operator.priority;
    assert.ok(lead < 0 || (lead === 0 && other.merge.queuedAt >= run.merge.queuedAt), 'a run jumped the merge queue');
  }
}

function checkDependencies(run, neighbours) {
  const over = [
    'ready',
    'merged',
    ...(run.operator.waived.includes('dependency_failed') ? ['stopped', 'rejected'] : []),
  ];
  for (const other of neighbours.filter(({ id }) => run.after.includes(id)))
    assert.ok(over.includes(stateOf(other)), 'a run started before one that it comes after');
}
