import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, never, sharedWorld, test, until } from '../support/index.ts';

const world = sharedWorld();
const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;
const ONE_LENS = { settings: { review: { policy: 'diff_only' } } } as const;

/** Works, then hangs the first time and finishes the second. */
const hangsOnce = (call: AgentCall) => call.change().then(() => (call.nth === 1 ? never() : 'Done.'));
const hasWritten = (call: AgentCall) => until('the change', () => existsSync(`${call.cwd}/implement-1.txt`));

describe.concurrent('every action', () => {
  test('is recorded with who and why, once for each requestId', async () => {
    const operator = await world.member('on-call', 'operator');
    const run = await world.submit({}, { implement: never });
    await run.call('implement');
    const request = { id: run.id.slice(0, -1), usd: 5, reason: 'A hard task', requestId: 'one-click' };
    await Promise.all([1, 2, 3].map(() => operator.trpc.runs.extend.mutate(request)));
    expect((await run.get()).budget.usd).toBe(30);
    expect(fields(await run.events('operator_action'), 'action', 'by', 'reason')).toEqual([
      'extend on-call A hard task',
    ]);
    await run.act('stop');
  });

  test('that the run does not list is refused, and changes nothing', async () => {
    const run = await world.submit(UNREVIEWED);
    await run.reach('ready');
    await run.act('reject');
    const { actions, version, head } = await run.reach('rejected');
    const bodies = {
      stop: {},
      pause: {},
      resume: {},
      extend: { rounds: 1 },
      steer: { message: 'Go' },
      clear: { head, reason: 'Go' },
    };
    for (const [action, body] of Object.entries(bodies)) {
      expect(actions).not.toContain(action);
      expect((await world.admin.rest('POST', `/runs/${run.id}/${action}`, body)).status, action).toBe(409);
    }
    expect((await run.get()).version).toBe(version);
  });

  test('a repeated submission gives the same run', async () => {
    const runs = await Promise.all([1, 2, 3].map(() => world.submit({ ...UNREVIEWED, requestId: 'one-submission' })));
    expect(new Set(fields(runs, 'id')).size).toBe(1);
  });

  test('a requestId that comes back with another request is refused, on every kind of route', async () => {
    const run = await world.submit({ settings: { budget: { calls: 1 } } });
    await run.reach('budget');
    const submission = { repo: world.repo.path, task: 'Add it.', ...UNREVIEWED };
    for (const [path, body, change] of [
      ['/runs', submission, { task: 'Remove it.' }],
      [`/runs/${run.id}/extend`, { usd: 1 }, { usd: 2 }],
      ['/machine/intake', { paused: false }, { paused: true }],
      ['/tokens', { name: 'first', role: 'viewer' }, { name: 'second' }],
    ]) {
      const send = async (fields) => (await world.admin.rest('POST', path, { ...fields, requestId: 'reused' })).status;
      expect([await send(body), await send(body), await send({ ...body, ...change })], path).toEqual([200, 200, 409]);
    }
  });

  test('an extension by nothing is refused', async () => {
    const run = await world.submit({ settings: { budget: { calls: 1 } } });
    await run.reach('budget');
    expect((await run.attempt('extend')).status).toBe(400);
  });
});

describe.concurrent('stop, reject, pause and resume', () => {
  test('a stopped writer keeps its work, and resume goes on from it', async () => {
    const run = await world.submit(ONE_LENS, { implement: hangsOnce });
    await hasWritten(await run.call('implement'));
    await run.act('stop');
    expect(world.repo.changed('main', (await run.reach('stopped')).head)).toEqual(['implement-1.txt']);
    await run.act('resume');
    const { steps, head } = await run.reach('ready');
    expect(fields(steps, 'exit')).toEqual(['stopped', 'completed', 'completed']);
    expect(world.repo.changed('main', head)).toEqual(['implement-1.txt', 'implement-2.txt']);
  });

  test("a stop outranks the reviewer's last words", async () => {
    const listening = latch();
    const review = (call: AgentCall) =>
      call.do(`trap 'echo {\\"verdict\\":\\"approve\\"}; exit 0' TERM`).then(listening.open).then(never);
    const run = await world.submit(ONE_LENS, { review });
    await listening.opened;
    await run.act('stop');
    expect(await run.reach('stopped')).toMatchObject({ reviews: [], steps: [{}, { exit: 'stopped' }] });
  });

  test('a check that is stopped has not failed, and runs again on resume', async () => {
    const flag = world.scratch('check-began');
    const run = await world.submit({
      settings: { ...UNREVIEWED.settings, verify: [`mkdir ${flag} && sleep 600; true`] },
    });
    await until('the check', () => existsSync(flag));
    await run.act('stop');
    await run.reach('stopped');
    await run.act('resume');
    expect((await run.reach('ready')).verification?.status).toBe('passed');
    expect(run.trail()).toEqual(['implement junior']);
  });

  test('a run stopped at once still resumes to its end', async () => {
    const run = await world.submit(ONE_LENS);
    await run.act('stop');
    await run.reach('stopped');
    await run.act('resume');
    expect((await run.reach('ready')).basis).toBe('approved');
  });

  test('reject ends a working agent, and keeps the branch with its work', async () => {
    const run = await world.submit({}, { implement: hangsOnce });
    const writer = await run.call('implement');
    await hasWritten(writer);
    await run.act('reject', { reason: 'Not needed' });
    expect(world.repo.changed('main', (await run.reach('rejected')).branch)).toEqual(['implement-1.txt']);
    await until('the writer to end', () => !writer.alive);
  });

  test('pause lets the live step finish, and resume does not repeat it', async () => {
    const paused = latch();
    const run = await world.submit(ONE_LENS, { implement: (call) => paused.opened.then(call.change) });
    await run.call('implement');
    await run.act('pause');
    paused.open();
    await run.until('the writer to finish', ({ steps, state }) => steps[0].exit === 'completed' && state === 'paused');
    expect((await run.get()).steps).toHaveLength(1);
    await run.act('resume');
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement junior', 'review senior']);
  });

  test('stop and resume give no rounds back', async () => {
    const settings = { review: { policy: 'diff_only', rounds: 1, adjudicate: false } } as const;
    const run = await world.submit({ settings }, { review: (call) => call.objection() });
    await run.reach('review_ceiling');
    await run.act('stop');
    await run.reach('stopped');
    await run.act('resume');
    await run.reach('review_ceiling');
    expect(run.trail()).toEqual(['implement junior', 'review senior']);
  });

  test('resume asks again for a verdict that never came', async () => {
    const run = await world.submit(ONE_LENS, { review: (call) => (call.nth <= 2 ? 'No idea.' : call.approval()) });
    await run.reach('no_verdict');
    await run.act('resume');
    expect(fields((await run.reach('ready')).reviews, 'round')).toEqual(['1']);
  });
});

describe.concurrent('revise and steer', () => {
  test('revise reopens a ready run with its line comments, and the new head is reviewed', async () => {
    const run = await world.submit({ settings: { review: { policy: 'diff_only', rounds: 1 } } });
    const first = await run.reach('ready');
    const comments = [{ file: 'implement-1.txt', line: 1, text: 'Say more here' }];
    expect((await run.act('revise', { message: 'Nearly', comments })).basis).toBeNull();
    const { head, reviews } = await run.reach('ready');
    expect(fields(reviews, 'head')).toEqual([first.head, head]);
    expect(run.calls('rework')[0].brief).toContain('Say more here');
    const { files } = await world.admin.trpc.runs.diff.query({ id: run.id, from: first.head });
    expect(fields(files, 'path', 'status')).toEqual(['rework-1.txt added']);
  });

  test('a steer or an answer is not lost with the call that crashed on it', async () => {
    const rework = (call: AgentCall) => (call.nth === 1 ? call.exit(1) : call.change());
    const run = await world.submit(UNREVIEWED, { implement: () => ({ status: 'blocked', question: 'How?' }), rework });
    await run.reach('agent_blocked');
    await run.act('steer', { message: 'Prefer integers' });
    await run.act('revise', { message: 'Half even' });
    await run.reach('ready');
    for (const part of ['Prefer integers', 'Half even', 'How?']) expect(run.calls('rework')[1].brief).toContain(part);
  });

  test('a steer is queued again if the provider turns away the call that had it', async ({ world }) => {
    await world.start({ agents: { solo: {} }, tiers: { standard: ['solo'], complex: [] } });
    await world.admin.trpc.machine.pauseIntake.mutate({ paused: true });
    const implement = (call: AgentCall) => (call.nth === 1 ? call.fail({ class: 'quota' }) : call.change());
    const run = await world.submit(UNREVIEWED, { implement });
    await run.act('steer', { message: 'Prefer integers' });
    await world.admin.trpc.machine.pauseIntake.mutate({ paused: false });
    expect(fields((await run.reach('provider_reset')).steers, 'status')).toEqual(['queued']);
    await world.admin.trpc.agents.reset.mutate({ name: 'solo' });
    expect(await run.reach('ready')).toMatchObject({ steers: [{ status: 'delivered' }], revisions: [] });
    expect((await world.cli(['show', run.id])).stdout).toMatch(/Delivered +admin +Prefer integers/);
  });

  test("a steer is queued until a writer's brief delivers it", async () => {
    const steered = latch();
    const review = (call: AgentCall) => (call.nth === 1 ? call.objection() : call.approval());
    const run = await world.submit(ONE_LENS, { implement: (call) => steered.opened.then(call.change), review });
    await run.call('implement');
    await run.act('steer', { message: 'Prefer integers' });
    expect(fields((await run.get()).steers, 'status')).toEqual(['queued']);
    steered.open();
    expect(fields((await run.reach('ready')).steers, 'status')).toEqual(['delivered']);
    expect(run.calls('rework')[0].brief).toContain('Prefer integers');
  });
});

describe.concurrent('reconfigure, rerun and archive', () => {
  test('settings stay frozen until reconfigure reads the files again, and records what changed', async () => {
    const repo = world.newRepo({ 'countersign.yaml': 'verify: no-such-program\ncheckBase: false\n' });
    const run = await world.submit({ repo: repo.path, ...ONE_LENS });
    await run.reach('verify_error');
    repo.write({ 'countersign.yaml': 'verify: "true"\ncheckBase: false\n' });
    await run.act('resume');
    await run.reach('verify_error');
    await run.act('reconfigure');
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement junior', 'review senior']);
    expect((await run.events('operator_action')).at(-1)?.detail).toContain('verify');
  });

  test('changed checks void a pass', async () => {
    const run = await world.submit({ settings: { verify: ['true'], fixAttempts: 0 } }, { review: () => 'No idea.' });
    await run.reach('no_verdict');
    await run.act('reconfigure', { settings: { verify: ['false'] } });
    expect((await run.reach('checks_failing')).verification?.status).toBe('failed');
  });

  test('changed review settings void an approval', async () => {
    const findings = [{ severity: 'suggestion', text: 'A nit' }];
    const review = (call: AgentCall) => (call.lens === 'spec' ? call.approval({ findings }) : 'No idea.');
    const run = await world.submit({ settings: { review: { rounds: 1, adjudicate: false } } }, { review });
    await run.reach('no_verdict');
    await run.act('reconfigure', { settings: { review: { threshold: 'all_clear' } } });
    expect(fields((await run.reach('review_ceiling')).reviews, 'lens', 'verdict')).toEqual([
      'spec approve',
      'spec changes_required',
    ]);
  });

  test('reconfigure finds a reviewer added to config.yaml, and a new tier writes', async ({ world }) => {
    await world.start({ agents: { junior: {} }, tiers: { standard: ['junior'] } });
    const run = await world.submit(ONE_LENS);
    await run.reach('no_reviewer');
    world.configure();
    await run.act('reconfigure', { settings: { tier: 'complex' } });
    await run.reach('ready');
    expect(run.trail()).toEqual(['implement senior', 'review junior']);
  });

  test('a bad settings file refuses a reconfigure by its line, and the run stays as it was', async () => {
    const repo = world.newRepo();
    const run = await world.submit({ repo: repo.path, settings: { review: { quorum: 5 } } });
    const { version } = await run.reach('no_reviewer');
    repo.write({ 'countersign.yaml': 'tier: standard\nverfy: "true"\n' });
    expect(await run.attempt('reconfigure')).toMatchObject({
      status: 400,
      body: { message: expect.stringMatching(/countersign\.yaml:2.*verify/) },
    });
    expect((await run.get()).version).toBe(version);
  });

  test('rerun makes one new run from the same request', async () => {
    const run = await world.submit({ ...UNREVIEWED, title: 'Again', acceptance: ['No drift'], requestId: 'the-first' });
    const first = await run.reach('ready');
    const [{ id }, repeat] = [
      await run.act('rerun', { requestId: 'again' }),
      await run.act('rerun', { requestId: 'again' }),
    ];
    expect([id === run.id, repeat.id]).toEqual([false, id]);
    const second = await world.run(id).reach('ready');
    expect(second).toMatchObject({
      title: 'Again',
      acceptance: first.acceptance,
      basis: 'unreviewed',
      base: first.base,
    });
    expect(second.branch).not.toBe(first.branch);
  });

  test('archive is for a run at rest: it hides the run, frees the worktree and keeps branch and record', async () => {
    const release = latch();
    const run = await world.submit(UNREVIEWED, { implement: (call) => release.opened.then(call.change) });
    const { cwd } = await run.call('implement');
    expect((await run.attempt('archive')).status).toBe(409);
    release.open();
    const { branch, head } = await run.reach('ready');
    await run.act('archive');
    await until('the worktree to go', () => !existsSync(cwd));
    const isListed = async (archived: boolean) =>
      fields((await world.admin.trpc.runs.list.query({ archived })).runs, 'id').includes(run.id);
    expect([await isListed(false), await isListed(true), world.repo.git('rev-parse', branch)]).toEqual([
      false,
      true,
      head,
    ]);
    expect((await world.admin.trpc.runs.diff.query({ id: run.id })).files).toHaveLength(1);
  });
});

describe.concurrent('the queue', () => {
  test('goes by priority, then by age, and a run can be moved to the front', async ({ world }) => {
    await world.start({ concurrency: 1, review: { policy: 'off' } });
    const release = latch();
    await (await world.submit({}, { implement: (call) => release.opened.then(call.change) })).call('implement');
    const [old, urgent, young, moved] = [
      await world.submit(),
      await world.submit({ priority: 5 }),
      await world.submit(),
      await world.submit(),
    ];
    expect((await moved.act('prioritize')).state).toBe('queued');
    release.open();
    await young.reach('ready');
    expect(fields(world.stage.calls.slice(1), 'runId')).toEqual(fields([moved, urgent, old, young], 'id'));
  });

  test('holds new work while intake is paused, also across a restart', async ({ world }) => {
    await world.start();
    await world.admin.trpc.machine.pauseIntake.mutate({ paused: true });
    const run = await world.submit(UNREVIEWED);
    await world.server.restart();
    expect(await world.admin.trpc.machine.overview.query()).toMatchObject({
      intakePaused: true,
      queued: 1,
      working: 0,
    });
    await world.admin.trpc.machine.pauseIntake.mutate({ paused: false });
    await run.reach('ready');
  });
});
