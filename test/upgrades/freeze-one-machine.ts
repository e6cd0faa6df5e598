// Fills a home that has no fleet with runs at rest, in flight and in pull requests, and freezes it.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Reason, Role, RunSettingsLayer, RunState, SubmitRequest } from '@countersign/shared';
import type { Project } from '../support/github/project.ts';
import { GitHubStandIn } from '../support/github/stand-in.ts';
import type { AgentCall, Script, TestRun } from '../support/index.ts';
import { never, until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { ONE_LENS, startFinishingCalls } from './finishing-calls.ts';
import { BATCH, DILIGENT, FINDING, LESSON, TITLES } from './frozen.ts';
import { Snapshot, writeBundle } from './snapshot.ts';

const world = new World('off');
const HAS_CHANGED = 'test -n "$(git diff --name-only main...)"';
const MERGING = join(world.folder, 'merging');
const OBJECTS: Script = { review: (call) => call.objection() };
const CHECKLIST = {
  mode: 'checklist',
  steps: [{ title: 'Convert', items: ['Use integers'] }],
} as Partial<SubmitRequest>;
const TESTS = 'for file in *.test.sh; do test ! -e $file || sh $file || exit 1; done';
const planned = (settings: RunSettingsLayer = {}) => ({
  mode: 'planned' as const,
  settings: { test: TESTS, ...settings },
});
/** A command that blocks in this world alone, once the condition holds. It leaves a file to say so. */
const blocks = (sign: string, condition: string) =>
  `if test -e ${world.folder}/freezing && ${condition}; then touch ${world.folder}/${sign}; sleep 600; fi`;
const blocked = (sign: string) => until(sign, () => existsSync(join(world.folder, sign)));

function submit(title: string, request: Partial<SubmitRequest> = {}, script: Script = {}) {
  return world.submit({ title, ...request, settings: { review: ONE_LENS, ...request.settings } }, script);
}

async function resting(wanted: RunState | Reason, request: Partial<SubmitRequest> = {}, script: Script = {}) {
  const run = await submit(`at rest: ${wanted}`, request, script);
  await run.reach(wanted);
  return run;
}

async function calling(role: Role, request: Partial<SubmitRequest> = {}, script: Script = {}) {
  const run = await submit(`${request.mode ?? 'direct'}: ${role}`, request, { ...script, [role]: never });
  await run.call(role);
  return run;
}

async function merge(run: TestRun) {
  await run.act('merge', { head: (await run.get()).head });
}

async function acceptLesson() {
  const implement = (call: AgentCall) => call.change().then(() => ({ status: 'done', lessons: [{ text: LESSON }] }));
  await resting('ready', { batch: BATCH.name }, { implement });
  const { lessons, batches } = world.admin.trpc;
  const [proposed] = (await lessons.list.query({ repo: world.repo.path })).lessons;
  await lessons.accept.mutate({ id: proposed.id });
  await batches.limit.mutate({ batch: BATCH.name, usd: BATCH.limitUsd });
}

async function waiveFinding() {
  const settings = { review: { ...ONE_LENS, rounds: 1, escalate: false } };
  const script: Script = { ...OBJECTS, adjudicate: (call) => call.ruling('rejected') };
  const run = await submit('at rest: waived', { settings }, script);
  const { head } = await run.reach('review_ceiling');
  await run.act('waive', { head, findings: ['F-1'], reason: 'It is meant so.' });
  await run.reach('ready');
}

/** The reproduction passes once a second writer has added its file. */
function reproduced(call: AgentCall) {
  const reproduce = { command: `test $(ls ${call.runId}-* | wc -l) -gt 1` };
  return call.approval({ verdict: 'changes_required', findings: [{ ...FINDING, reproduce }] });
}

/** Writes code and a test of it, under a name that no other run uses. */
const testedCode = (name: string): Script => ({
  async implement(call) {
    await call.write(`${name}.sh`, 'price=1\n');
    await call.write(`${name}.test.sh`, `. ./${name}.sh\n`);
  },
});

async function startRuns() {
  await acceptLesson();
  const merging = await resting('ready', { settings: { verify: [blocks('combine', `test -e ${MERGING}`)] } });
  for (const strategy of ['merge', 'squash'] as const) {
    const run = await resting('ready', { settings: { merge: { strategy } } });
    await merge(run);
    await run.reach('merged');
  }
  const probing = `${blocks('prove', 'test -e probing.test.sh && test ! -e probing.sh')}; ${TESTS}`;
  await Promise.all([
    resting('ready'),
    resting('ready', CHECKLIST),
    resting('ready', planned()),
    resting('ready').then((run) => run.act('archive')),
    resting('ready').then((run) => run.act('reject', { reason: 'Not wanted' })),
    resting('approval_required', { settings: { review: { ...ONE_LENS, approval: 'required' } } }),
    calling('implement').then((run) => run.act('stop').then(() => run.reach('stopped'))),
    calling('implement').then((run) => run.act('pause')),
    resting('ready', { settings: { test: TESTS } }, testedCode('probed')),
    resting('ready').then((run) => run.act('take-over')),
    waiveFinding(),
    calling('implement').then((run) => submit('waiting', { after: [run.id] })),
    calling('review'),
    calling('fix', { settings: { verify: [`test -e fixed.txt || ! ${HAS_CHANGED}`] } }),
    calling('rework', {}, OBJECTS),
    calling('rework', {}, { review: reproduced }),
    calling('adjudicate', {}, OBJECTS),
    ...(['implement', 'review'] as const).map((role) => calling(role, CHECKLIST)),
    ...(['spec', 'plan', 'write_tests', 'implement', 'review'] as const).map((role) => calling(role, planned())),
    submit('direct: prepare', { settings: { setup: [blocks('prepare', 'true')] } }).then(() => blocked('prepare')),
  ]);
  // These come last, as a check that fails runs again only when no other is running.
  await submit('direct: verify', { settings: { verify: [blocks('verify', HAS_CHANGED)] } });
  await submit('direct: prove', { settings: { test: probing } }, testedCode('probing'));
  writeFileSync(MERGING, '');
  await merge(merging);
  await Promise.all(['verify', 'prove', 'combine'].map(blocked));
}

async function openPullRequests(project: Project) {
  const deliver = (title: string, script?: Script) =>
    submit(title, { repo: project.clone.path, settings: { deliver: 'pull_request' } }, script);
  project.checks = (nth) => [{ name: 'test', conclusion: nth <= 2 ? 'success' : null }];
  const reworking = await deliver(TITLES.pullRequestRework, { rework: never });
  await reworking.reach('ready');
  project.review('maintainer', 'CHANGES_REQUESTED', 'Use integers');
  await reworking.call('rework');
  await (await deliver(TITLES.pullRequestReady)).reach('ready');
  await (await deliver(TITLES.pullRequestChecks)).reach('forge_checks');
}

export async function freezeOneMachine(folder: string) {
  await world.open();
  const github = await new GitHubStandIn(world).open();
  try {
    writeFileSync(join(world.folder, 'freezing'), '');
    world.script = DILIGENT;
    // Repositories are numbered as they are made, and `thaw` makes them in the same order.
    const [, project] = [world.repo, github.newProject()];
    await world.start({ concurrency: 32, ...github.settings() });
    await openPullRequests(project);
    const { runIds, finish } = await startFinishingCalls(world);
    await startRuns();

    const snapshot = new Snapshot(world, folder);
    await snapshot.killServer();
    finish();
    await until('the results', () => runIds.every((id) => snapshot.hasNewResult(id)));
    snapshot.save();
    const { pulls, statuses, checked, clone, bare } = project;
    snapshot.write(snapshot.files.github, JSON.stringify({ pulls, statuses, checked }));
    writeBundle(clone, snapshot.files.githubClone);
    writeBundle(clone, snapshot.files.githubRepository, bare);
  } finally {
    await world.close();
    github.close();
  }
}
