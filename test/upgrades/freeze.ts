// npm run freeze -- <name>: freezes today's stored format, for every later version to open.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Reason, Role, RunSettingsLayer, RunState, SubmitRequest } from '@countersign/shared';
import Sqlite from 'better-sqlite3';
import type { Script, TestRun } from '../support/index.ts';
import { never, until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { DILIGENT, filesOf, PLACEHOLDER } from './frozen.ts';

const [name = ''] = process.argv.slice(2);
const files = filesOf(name);
if (!/^\w[\w.-]*$/.test(name) || existsSync(dirname(files.runs)))
  throw new Error('Give a name that test/upgrades/formats does not have yet. A frozen format is never made again.');

const world = await new World().open();
const ONE_LENS = { policy: 'diff_only' } as const;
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

async function populate() {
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

function dump(file: string): string {
  const database = new Sqlite(file);
  const objects = database.prepare('SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL').all();
  const statements = (objects as { type: string; name: string; sql: string }[]).flatMap(({ type, name, sql }) => {
    if (name.startsWith('sqlite_')) return [];
    if (type !== 'table') return [sql];
    const columns = database.pragma(`table_info("${name}")`) as { name: string }[];
    const row = columns.map((column) => `quote("${column.name}")`).join(` || ',' || `);
    const rows = database.prepare(`SELECT ${row} FROM "${name}"`).pluck().all();
    return [sql, ...rows.map((values) => `INSERT INTO "${name}" VALUES (${values})`)];
  });
  statements.push(`PRAGMA user_version = ${database.pragma('user_version', { simple: true })}`);
  database.close();
  return `${statements.join(';\n')};\n`;
}

try {
  writeFileSync(join(world.folder, 'freezing'), '');
  world.script = DILIGENT;
  await world.start({ concurrency: 32 });
  await populate();
  const { runs } = world.admin.trpc;
  const pages = await Promise.all([false, true].map((archived) => runs.list.query({ archived })));
  const views = await Promise.all(pages.flatMap((page) => page.runs).map(({ id }) => runs.get.query({ id })));
  await world.server.kill();
  const facts = views.map(({ id, title, mode, state, reason, stage, head, archived, usage, steps, reviews }) => ({
    ...{ id, title, mode, state, reason, stage, head, archived },
    ...{ usd: usage.usd, calls: steps.length, reviews: reviews.length },
  }));
  mkdirSync(dirname(files.runs), { recursive: true });
  writeFileSync(
    files.database,
    gzipSync(dump(join(world.home, 'countersign.db')).replaceAll(world.folder, PLACEHOLDER)),
  );
  writeFileSync(files.runs, `${JSON.stringify(facts, null, 2)}\n`);
  world.repo.git('bundle', 'create', '--quiet', files.repository, '--branches');
  console.log(`Froze ${facts.length} runs in ${dirname(files.runs)}`);
} finally {
  await world.close();
}
