// Fills a home that has no fleet with runs at rest, in flight and in pull requests, and freezes it.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Reason, Role, RunSettingsLayer, RunState, SubmitRequest } from '@countersign/shared';
import type { Project } from '../support/github/project.ts';
import { GitHubStandIn } from '../support/github/stand-in.ts';
import type { Script, TestRun } from '../support/index.ts';
import { never, until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { ONE_LENS, startFinishingCalls } from './finishing-calls.ts';
import { DILIGENT, TITLES } from './frozen.ts';
import { Snapshot, writeBundle } from './snapshot.ts';

const world = new World('off');
const HAS_CHANGED = 'test -n "$(git diff --name-only main...)"';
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

async function startRuns() {
  const merging = await resting('ready', { settings: { verify: [blocks('merge', 'pwd | grep -q merge$')] } });
  const merged = await resting('ready');
  await merge(merged);
  await merged.reach('merged');
  await Promise.all([
    resting('ready'),
    resting('ready', CHECKLIST),
    resting('ready', planned()),
    resting('ready').then((run) => run.act('archive')),
    resting('ready').then((run) => run.act('reject', { reason: 'Not wanted' })),
    resting('approval_required', { settings: { review: { ...ONE_LENS, approval: 'required' } } }),
    calling('implement').then((run) => run.act('stop').then(() => run.reach('stopped'))),
    calling('implement').then((run) => run.act('pause')),
    calling('implement').then((run) => submit('waiting', { after: [run.id] })),
    calling('review'),
    calling('fix', { settings: { verify: [`test -e fixed.txt || ! ${HAS_CHANGED}`] } }),
    calling('rework', {}, OBJECTS),
    calling('adjudicate', {}, OBJECTS),
    ...(['implement', 'review'] as const).map((role) => calling(role, CHECKLIST)),
    ...(['spec', 'plan', 'write_tests', 'implement', 'review'] as const).map((role) => calling(role, planned())),
    submit('direct: prepare', { settings: { setup: [blocks('prepare', 'true')] } }).then(() => blocked('prepare')),
  ]);
  // These come last, as a check that fails runs again only when no other is running.
  await submit('direct: verify', { settings: { verify: [blocks('verify', HAS_CHANGED)] } });
  await merge(merging);
  await Promise.all([blocked('verify'), blocked('merge')]);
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
