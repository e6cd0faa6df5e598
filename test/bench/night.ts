// A night's work on a real repository, against a shell script that does each task's setup, checks and agent time once.
import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import type { Run } from '@countersign/shared';
import { detectCommands } from '../../apps/server/src/settings/detect/commands.ts';
import type { AgentCall } from '../support/agent-call.ts';
import type { Repository } from '../support/repository.ts';
import { World } from '../support/world.ts';
import { median, timed } from './figures.ts';
import { applyCommand, type Task, takeOutTasks } from './night-tasks.ts';

const USAGE =
  'npm run bench -- night <path of a clone> [--runs 30] [--concurrency 4] [--test <command>] [--setup <command>] [--proof off|auto]';
const TARGETS = { off: 1.15, auto: 1.5 };
const AGENT_TO_TESTS = 10;
const POLL_MS = 500;
const DISK_POLL_MS = 10_000;
/** The repository's commands need the user's tools, and the way to their packages. */
const USERS_VARIABLE = /^(PATH|(npm|pnpm)_config_registry|PIP_INDEX_URL|UV_INDEX_URL|GOPROXY|(https?|no)_proxy)$/i;

/** One writer and two reviewers, as in a run. `$1` is the task's commit. */
const BARE_TASK = `set -e
git clone --quiet --shared . "$WORK/$1"; cd "$WORK/$1"
sh -c "$SETUP"
sleep "$AGENT_SECONDS"; ${applyCommand('$1', '--index')}
git -c user.name=Bench -c user.email=bench@example.com commit --quiet --no-verify --message Work
sh -c "$CHECKS"
sleep "$AGENT_SECONDS"; sleep "$AGENT_SECONDS"`;

interface Night {
  repo: Repository;
  tip: string;
  base: string;
  tasks: Task[];
  concurrency: number;
  agentMs: number;
  settings: { setup: string[]; verify: string[]; test: string; env: Record<string, string> };
}

const exec = promisify(execFile);
const maxBuffer = 1 << 28;
const inOrder = (commands: string[]) => commands.map((command) => `(${command})`).join(' && ') || 'true';
const seconds = (ms: number) => `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;

function readArguments(args: string[]) {
  const text = { type: 'string' } as const;
  const counts = { runs: { ...text, default: '30' }, concurrency: { ...text, default: '4' } };
  const options = { ...counts, test: text, setup: text, proof: text };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const proofs = values.proof ? [values.proof] : Object.keys(TARGETS);
  const areCounts = [values.runs, values.concurrency].every((count) => /^[1-9]\d*$/.test(count));
  if (positionals.length !== 1 || !areCounts || !(proofs[0] in TARGETS)) throw new Error(`Usage: ${USAGE}`);
  return { ...values, proofs, clone: resolve(process.env.INIT_CWD ?? '.', positionals[0]) };
}

/** If a file goes while `du` looks, it fails with a sum. If a folder does, it may give none, which counts as 0. */
async function megabytesOf(folder: string) {
  const { stdout } = await exec('du', ['-sk', folder]).catch((error) => error);
  return Number(stdout.split('\t')[0]) / 1024;
}

/** A home of its own, so that each side of the comparison begins with empty package caches. */
function bareEnvironment(world: World, name: string, env: Record<string, string>) {
  mkdirSync(join(world.folder, name));
  return { ...world.env, HOME: join(world.folder, name), CI: '1', ...env };
}

async function planNight(world: World, options: ReturnType<typeof readArguments>): Promise<Night> {
  const repo = world.newRepo();
  repo.git('fetch', '--quiet', '--update-shallow', options.clone, 'HEAD');
  repo.git('reset', '--quiet', '--hard', 'FETCH_HEAD');
  const tip = repo.git('rev-parse', 'HEAD');
  const { detected } = detectCommands(repo.path);
  const settings = {
    setup: options.setup ? [options.setup] : (detected.setup ?? []),
    verify: options.test ? [options.test] : (detected.verify ?? []),
    test: options.test ?? detected.test,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => USERS_VARIABLE.test(name))),
  };
  if (!settings.test) throw new Error('No tests were detected. Give --test.');

  const env = bareEnvironment(world, 'planning', settings.env);
  const timeOf = (command: string) => timed(() => exec('sh', ['-c', command], { cwd: repo.path, env, maxBuffer }));
  const setupMs = await timeOf(inOrder(settings.setup));
  const checks = inOrder(settings.verify);
  const checksMs = await timeOf(checks);
  const testMs = median([await timeOf(settings.test), await timeOf(settings.test), await timeOf(settings.test)]);
  const tasks = takeOutTasks(repo, tip, Number(options.runs), checks, env);
  const agentMs = Math.round(AGENT_TO_TESTS * testMs);
  console.log(`Setup: ${settings.setup.join('; ')} (${seconds(setupMs)})`);
  console.log(`Checks: ${settings.verify.join('; ')} (${seconds(checksMs)}, of which the tests ${seconds(testMs)})`);
  console.log(`${tasks.length} tasks, ${options.concurrency} at a time. An agent's call takes ${seconds(agentMs)}.\n`);
  const base = repo.git('rev-parse', 'HEAD');
  return { repo, tip, base, tasks, settings, agentMs, concurrency: Number(options.concurrency) };
}

function playBaseline(world: World, { repo, tasks, settings, agentMs, concurrency }: Night) {
  const env = {
    ...bareEnvironment(world, 'baseline', settings.env),
    WORK: join(world.folder, 'baseline'),
    SETUP: inOrder(settings.setup),
    CHECKS: inOrder(settings.verify),
    AGENT_SECONDS: String(agentMs / 1000),
    TASK: BARE_TASK,
  };
  // Exit code 255 has xargs start no further task.
  const each = 'sh -c "$TASK" sh "$1" >"$WORK/$1.log" 2>&1 || { tail "$WORK/$1.log" >&2; exit 255; }';
  const script = `printf '%s\\n' "$@" | xargs -P ${concurrency} -n 1 sh -c '${each}' sh`;
  const commits = tasks.map(({ commit }) => commit);
  return timed(() => exec('sh', ['-c', script, 'sh', ...commits], { cwd: repo.path, env, maxBuffer }));
}

/** As the user would in the morning, it merges the runs that a flag keeps from landing by themselves. */
async function waitUntilLanded(world: World) {
  for (;;) {
    if (world.stage.faults.length > 0) throw world.stage.faults.shift();
    const { runs } = await world.admin.trpc.runs.list.query({});
    const stuck = runs.find(({ state }) => state === 'needs_operator');
    if (stuck) throw new Error(`"${stuck.title}" asks: ${stuck.detail}`);
    if (runs.every(({ state }) => state === 'merged')) return;
    for (const { id, head } of runs.filter(({ state }) => state === 'ready'))
      await world.run(id).act('merge', { head });
    await sleep(POLL_MS);
  }
}

/** Where the runs' time went, as the mean for one run. */
function describeSteps(runs: Run[]) {
  const sums = new Map<string, number>();
  for (const step of runs.flatMap(({ operations, steps }) => [...operations, ...steps])) {
    const name = 'role' in step ? step.role : step.kind;
    sums.set(name, (sums.get(name) ?? 0) + Date.parse(step.endedAt) - Date.parse(step.startedAt));
  }
  return [...sums].map(([name, ms]) => `${name} ${seconds(ms / runs.length)}`).join(', ');
}

async function playNight(night: Night, proof: string) {
  const { tasks, agentMs, concurrency } = night;
  const world = await new World('required').open();
  let peakMb = 0;
  const weigh = async () => {
    peakMb = Math.max(peakMb, await megabytesOf(world.home));
  };
  const weighing = setInterval(weigh, DISK_POLL_MS);
  try {
    const repo = world.newRepo();
    repo.git('fetch', '--quiet', '--update-shallow', night.repo.path, 'main');
    repo.git('reset', '--quiet', '--hard', night.base);
    await world.start({ concurrency });
    const scriptOf = ({ commit }: Task) => ({
      async implement(call: AgentCall) {
        await sleep(agentMs);
        const { status, output } = await call.sh(applyCommand(commit));
        if (status !== 0) throw new Error(output);
      },
      review: (call: AgentCall) => sleep(agentMs, call.approval()),
      fix: (call: AgentCall) => Promise.reject(new Error(`The checks of ${commit} failed:\n${call.brief}`)),
    });
    const settings = { ...night.settings, proof, deliver: 'merge' as const };
    const runs = [];
    const ms = await timed(async () => {
      for (const task of tasks)
        runs.push(await world.submit({ repo: repo.path, task: task.subject, settings }, scriptOf(task)));
      await waitUntilLanded(world);
    });
    await weigh();
    const differing = repo.git('diff', '--name-only', night.tip, 'main');
    if (differing) throw new Error(`What landed differs from the clone's HEAD in:\n${differing}`);
    return { ms, peakMb, steps: describeSteps(await Promise.all(runs.map((run) => run.get()))) };
  } finally {
    clearInterval(weighing);
    await world.close();
  }
}

export async function measureNight(args: string[]) {
  const options = readArguments(args);
  const world = await new World('off').open();
  try {
    const night = await planNight(world, options);
    const checkoutMb = (await megabytesOf(night.repo.path)) - (await megabytesOf(join(night.repo.path, '.git')));
    const baseline = await playBaseline(world, night);
    console.log(`One installed checkout is ${checkoutMb.toFixed(0)} MB.\n`);
    console.log('| `proof` | Countersign | Baseline | Ratio | Target | Peak disk | Steps of a run |');
    console.log('|---|---|---|---|---|---|---|');
    for (const proof of options.proofs) {
      const { ms, peakMb, steps } = await playNight(night, proof);
      const isMissed = ms > baseline * TARGETS[proof];
      if (isMissed) process.exitCode = 1;
      const ratio = `${(ms / baseline).toFixed(2)}× | ${TARGETS[proof]}×${isMissed ? ', missed' : ''}`;
      const disk = `${peakMb.toFixed(0)} MB, ${(peakMb / checkoutMb).toFixed(1)} checkouts`;
      console.log(`| ${proof} | ${seconds(ms)} | ${seconds(baseline)} | ${ratio} | ${disk} | ${steps} |`);
    }
  } finally {
    await world.close();
  }
}
