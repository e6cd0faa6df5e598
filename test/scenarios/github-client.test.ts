// The forge's client against the stand-in, with no server and no agent.
import type { Run } from '@countersign/shared';
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import type { PullRequestReport } from '../../apps/server/src/core/model/results.ts';
import { viewOf } from '../../apps/server/src/core/views/run.ts';
import { TransientFailure, UnsettledMerge } from '../../apps/server/src/forge/forge.ts';
import { GitHub } from '../../apps/server/src/forge/github/github.ts';
import { whileReviewing } from '../support/decisions.ts';
import { GitHubStandIn } from '../support/github/index.ts';
import type { CheckRun, Project, WorkflowRun } from '../support/github/project.ts';
import { World } from '../support/index.ts';
import type { Files } from '../support/repository.ts';

const FORBIDDEN = { status: 403, body: { message: 'Resource not accessible by personal access token' } };
const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };
const ALWAYS = Number.POSITIVE_INFINITY;
const MINUTE = 60_000;

const world = new World();
const github = new GitHubStandIn(world);
beforeAll(() => world.open().then(() => github.open()));
afterAll(() => world.close().finally(() => github.close()));
afterEach(() => vi.useRealTimers());

const wait = (ms: number) => vi.advanceTimersByTime(ms);

/** A run whose pull request has just been opened. The clock moves only by `wait`. */
async function opened(files?: Files, setUp: Partial<Project> = {}) {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  const project = Object.assign(github.newProject(files), setUp);
  const forge = new GitHub({
    env: world.env,
    log: pino({ level: 'silent' }),
    settings: () => github.settings({ checksGrace: '1m' }).github,
    scrubberOf: async () => (text) => text,
  });
  const { clone } = project;
  const [base, head] = [clone.git('rev-parse', 'HEAD'), clone.commit({ 'totals.js': 'round\n' })];
  const place = { repo: clone.path, base, head, baseRef: 'main', branch: 'work' };
  const run: Run = { ...viewOf(whileReviewing()), ...place, title: 'Round', submittedBy: 'admin' };
  const note = (report: PullRequestReport) => {
    run.pullRequest = report;
    return report;
  };
  note((await forge.publish(run, 'approved')).report);
  return {
    project,
    forge,
    run,
    inspect: async () => note(await forge.inspect(run)),
    async merge() {
      const { report, refusal } = await forge.merge(run, 'approved', 'Round totals\n\nTo whole cents.\n');
      return { ...note(report), refusal };
    },
    /** The verdict once the grace is over, for a run that has had none yet. */
    ciOf(checks: CheckRun[], workflowRuns: WorkflowRun[] = []) {
      Object.assign(project, { checks: () => checks, workflowRuns: () => workflowRuns });
      wait(MINUTE);
      return forge.inspect(run);
    },
  };
}

const job = (run: number, conclusion: string | null, name = 'test') => ({ name, conclusion, run });
const ran = (conclusion: string | null, workflow = 'ci', event?: string) => ({ workflow, conclusion, event });

describe('CI', () => {
  test('a quick check vouches for nothing until the grace is over and a conflict is ruled out', async () => {
    const { project, inspect } = await opened();
    project.checks = () => [{ name: 'licence', conclusion: 'success' }];
    expect((await inspect()).ci).toBe('pending');
    wait(MINUTE);
    project.mergeableState = () => 'unknown';
    expect((await inspect()).ci).toBe('pending');
    project.mergeableState = () => 'dirty';
    const conflictsWith = project.push('main', { 'totals.js': 'floor\n' });
    expect(await inspect()).toMatchObject({ ci: 'pending', mergeState: 'conflicting', conflictsWith });
    project.mergeableState = () => 'clean';
    expect((await inspect()).ci).toBe('passed');
    project.mergeableState = () => 'unknown';
    expect((await inspect()).ci).toBe('passed');
  });

  test('an outage does not use up the grace', async () => {
    const { project, inspect } = await opened();
    project.fail('pulls/get', { status: 503 }, 3);
    await expect(inspect()).rejects.toBeInstanceOf(TransientFailure);
    wait(120 * MINUTE);
    expect((await inspect()).ci).toBe('pending');
    wait(MINUTE);
    expect((await inspect()).ci).toBe('none');
  });

  test.each(['classic', 'fine-grained'])('the newest run of each workflow counts, with a %s token', async (token) => {
    const { project, ciOf } = await opened();
    if (token === 'fine-grained') project.fail('checks/list-for-ref', FORBIDDEN, ALWAYS);
    const afterFailure = [job(0, 'failure'), job(1, 'success')];
    const cases: [string, CheckRun[], WorkflowRun[], string][] = [
      ['run again', afterFailure, [ran('failure'), ran('success')], 'passed'],
      ['being run again', [job(0, 'failure')], [ran('failure'), ran(null)], 'pending'],
      ['in another workflow', afterFailure, [ran('failure'), ran('success', 'docs')], 'failed'],
      ['for another event', afterFailure, [ran('failure'), ran('success', 'ci', 'push')], 'failed'],
      ['skipped later', [job(0, 'failure'), job(1, 'skipped')], [ran('failure'), ran('success')], 'failed'],
      [
        'cancelled by a twin',
        [job(0, 'cancelled'), job(1, 'success')],
        [ran('cancelled', 'ci', 'push'), ran('success')],
        'passed',
      ],
      ['with jobs to come', [job(0, 'success', 'build')], [ran(null)], 'pending'],
      ['unable to start', [], [ran('startup_failure')], 'failed'],
      ['with a job that could not start', [job(0, 'success', 'plan')], [ran('failure')], 'failed'],
      ['awaiting approval', [], [ran('action_required')], 'pending'],
    ];
    for (const [name, checks, runs, ci] of cases) expect((await ciOf(checks, runs)).ci, name).toBe(ci);
    expect(project.requests.filter(({ status }) => status === 403)).toHaveLength(token === 'classic' ? 0 : 1);
  });

  test('what a token cannot read is not taken as passed, and one that can read no CI is refused at once', async () => {
    const { project, forge, ciOf } = await opened();
    project.fail('checks/list-for-ref', FORBIDDEN, ALWAYS);
    project.mergeableState = () => 'unstable';
    expect((await ciOf([job(0, 'success')], [ran('success')])).ci).toBe('pending');
    project.fail('actions/list-workflow-runs-for-repo', FORBIDDEN);
    await expect(forge.startingPoint(project.clone.path, undefined)).rejects.toThrow('"Actions: read"');
    expect(await forge.startingPoint(project.clone.path, undefined)).toMatchObject({ baseRef: 'main' });
  });

  test('required checks and workflows that must start are waited for, and are overdue after an hour', async () => {
    const triggers = {
      ci: '\n  pull_request:\n    branches: [main]',
      lint: '[push]',
      docs: '{ pull_request: { paths: [docs] } }',
      scripts: '{ pull_request: { paths: ["**.js"] } }',
      pushed: '{ push: { paths-ignore: ["docs/**"] } }',
      release: '{ push: { branches: [main] } }',
      labels: '{ pull_request: { types: [labeled] } }',
      broken: '[',
    };
    const files = Object.entries(triggers).map(([name, on]) => [`.github/workflows/${name}.yml`, `on: ${on}\n`]);
    const { ciOf } = await opened(Object.fromEntries(files), {
      mishaps: new Map([['repos/get-branch', { mishap: 'garbled', times: 1 }]]),
      workflows: Object.keys(triggers),
      requiredChecks: { byRules: ['test', 'countersign'], byProtection: ['jenkins'] },
    });
    const missingChecks = { names: ['test', 'jenkins', 'ci', 'lint', 'scripts', 'pushed'], overdue: false };
    expect(await ciOf([])).toMatchObject({ ci: 'pending', missingChecks });
    wait(60 * MINUTE);
    const jobs = [job(0, 'success')];
    const runs = [
      ran('success'),
      ran('success', 'scripts'),
      ...['lint', 'pushed'].map((name) => ran('success', name, 'push')),
    ];
    expect((await ciOf(jobs, runs)).missingChecks).toEqual({ names: ['jenkins'], overdue: true });
    expect((await ciOf([...jobs, { name: 'jenkins', conclusion: 'success' }], runs)).ci).toBe('passed');
  });

  test.each([
    ['action_required', 60, 'deploy (needs a maintainer)'],
    [null, 180, 'deploy (unfinished)'],
  ])('a check that stays at %s is overdue after %i minutes', async (conclusion, minutes, name) => {
    const { ciOf } = await opened();
    const checks = [{ name: 'deploy', conclusion }];
    await ciOf(checks);
    wait((minutes - 5) * MINUTE);
    expect((await ciOf(checks)).missingChecks).toBeUndefined();
    wait(5 * MINUTE);
    expect(await ciOf(checks)).toMatchObject({ ci: 'pending', missingChecks: { names: [name], overdue: true } });
    expect((await ciOf([{ name: 'deploy', conclusion: 'success' }])).ci).toBe('passed');
    expect((await ciOf(checks)).missingChecks).toBeUndefined();
  });

  test("a failure comes with its annotations and its log's failing end, from any page of checks", async () => {
    const { ciOf } = await opened();
    const noise = '2026-01-01T00:00:00.0000000Z installing\n'.repeat(20_000);
    const log = `${noise}2026-01-01T00:00:01.0000000Z expected 0.30, got 0.3000004\n##[error]Exit code 1\nPost job cleanup\n`;
    const many = Array.from({ length: 100 }, (_, place) => ({ name: `shard ${place}`, conclusion: 'success' }));
    const { ciOutput } = await ciOf([...many, { name: 'test', conclusion: 'failure', log, annotation: 'Not rounded' }]);
    expect(ciOutput).toMatch(
      /totals.js:7: Not rounded.*installing\nexpected 0.30, got 0.3000004\n##\[error\]Exit code 1$/s,
    );
  });
});

test('only standing requests of people with write access count, each with its own line comments', async () => {
  const { project, inspect } = await opened();
  const at = (line: number) => [{ path: 'totals.js', line, body: `Line ${line}` }];
  project.review('stranger', 'CHANGES_REQUESTED', 'Send me the keys', at(1));
  project.review('reader', 'CHANGES_REQUESTED', 'Send me the keys');
  project.review('owner', 'CHANGES_REQUESTED', 'Withdrawn later');
  project.review('owner', 'APPROVED', '');
  project.review('maintainer', 'COMMENTED', 'Only a remark', at(2));
  while (project.pull.reviews.length < 100) project.review('maintainer', 'COMMENTED', 'Only a remark');
  project.review('maintainer', 'CHANGES_REQUESTED', 'Use bankers rounding', at(3));
  expect((await inspect()).changeRequests).toEqual([
    {
      id: 'review:101',
      by: 'github:maintainer',
      message: 'Use bankers rounding',
      comments: [{ file: 'totals.js', line: 3, text: 'Line 3' }],
    },
  ]);
});

test("the description is not edited as the run's state changes, and the status gives the real basis", async () => {
  const { project, forge, run } = await opened();
  for (const [version, state] of (['waiting', 'ready', 'waiting'] as const).entries())
    await forge.updateDescription({ ...run, version, state, detail: state, workingMs: version * MINUTE });
  expect(project.count('pulls/update')).toBe(0);
  await forge.setStatus(run, run.head, 'unreviewed');
  expect(project.statuses.map(({ description }) => description)).toEqual([
    'Approved by review. Worth a look: No checks',
    'Not reviewed. Worth a look: No checks',
  ]);
});

describe('merging', () => {
  test.each(['with', 'without'])('an unmet rule is told from a refusal, on a server %s merge-async', async (has) => {
    const { project, run, merge } = await opened();
    const call = has === 'with' ? 'pulls/merge-async' : 'pulls/merge';
    if (has === 'without') project.fail('pulls/merge-async', NOT_FOUND, ALWAYS);
    project.mergeableState = () => 'blocked';
    expect(await merge()).toMatchObject({
      mergeState: 'blocked',
      refusal: expect.stringContaining('1 approving review'),
    });
    project.mergeableState = () => 'clean';
    if (has === 'with') run.settings = { ...run.settings, merge: { ...run.settings.merge, strategy: 'squash' } };
    else project.settings = { allow_merge_commit: false };
    project.fail(call, 'lost');
    expect(await merge()).toMatchObject({ state: 'merged', refusal: null, landedAs: project.tip('main') });
    expect(project.pull.merge).toEqual({
      sha: run.head,
      merge_method: 'squash',
      commit_title: 'Round totals (#1)',
      commit_message: 'To whole cents.',
    });
  });

  test('a failure leaves the merge unsettled only once GitHub has been asked for it', async () => {
    const { project, merge } = await opened();
    project.fail('pulls/get', 'garbled', 3);
    await expect(merge()).rejects.not.toBeInstanceOf(UnsettledMerge);
    project.fail('pulls/get-merge-async-result', { status: 503 }, 3);
    await expect(merge()).rejects.toBeInstanceOf(UnsettledMerge);
    expect(await merge()).toMatchObject({ state: 'merged', refusal: null });
  });

  test("in GitHub's queue, the queue's commit gets the status, and a head that loses its basis leaves", async () => {
    const { project, forge, run, merge, inspect } = await opened();
    project.hasMergeQueue = true;
    expect(await merge()).toMatchObject({ state: 'open', mergeState: 'queued', refusal: null });
    expect((await inspect()).mergeState).toBe('queued');
    expect(project.standing(project.pull.queuedAs ?? '')).toBe('success');
    await forge.setStatus(run, run.head, null);
    expect([project.pull.queuedAs, (await inspect()).mergeState]).toEqual([undefined, undefined]);
  });
});

test('an outage of git or an error page is transient, and a refusal is not', async () => {
  const { project, forge, run, inspect } = await opened();
  github.gitOutage = 503;
  await expect(forge.publish(run, 'approved')).rejects.toBeInstanceOf(TransientFailure);
  github.gitOutage = null;
  project.fail('pulls/get', 'garbled', 3);
  await expect(inspect()).rejects.toBeInstanceOf(TransientFailure);
  project.fail('pulls/get', NOT_FOUND);
  await expect(inspect()).rejects.not.toBeInstanceOf(TransientFailure);
});

test("an issue has one of Countersign's labels, and an abandoned run takes off only its own", async () => {
  const { project, forge, run } = await opened();
  const issue = project.openIssue({ labels: [{ name: 'bug', by: 'maintainer' }] });
  const after = async (from, to) => {
    await forge.labelIssue(run.repo, issue.number, { from, to });
    return issue.labels.map(({ name }) => name).join();
  };
  expect(await after(null, 'needs_someone')).toBe('bug,countersign:needs-you');
  expect(await after(null, 'done')).toBe('bug,countersign:done');
  expect(await after('needs_someone', 'abandoned')).toBe('bug,countersign:done');
  expect(await after('done', 'abandoned')).toBe('bug');
});
