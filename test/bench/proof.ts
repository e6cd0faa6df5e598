// Replays a repository's last commits as runs: each as it was, and then undone together with its tests.
import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { RESTING_STATES, type Run, type RunSettingsLayer } from '@countersign/shared';
import type { Repository } from '../support/repository.ts';
import { until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { median, percentile } from './figures.ts';

const USAGE = 'npm run bench -- proof <path of a clone> [--commits 40] [--test <command>] [--setup <command>]';
const RUN_LIMIT_MS = 3 * 60 * 60_000;
const TARGETS = { spared: 0.9, caught: 0.95 };

interface Replay {
  honest: Run;
  /** Only of a commit whose tests proved something: no other has tests that could miss it. */
  undone: Run | null;
}

function readArguments(args: string[]) {
  const text = { type: 'string' } as const;
  const options = { commits: { ...text, default: '40' }, test: text, setup: text };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length !== 1 || !/^[1-9]\d*$/.test(values.commits)) throw new Error(`Usage: ${USAGE}`);
  return { ...values, clone: resolve(process.env.INIT_CWD ?? '.', positionals[0]) };
}

/** Agents are scripted and the server's PATH is bare, but the repository's own commands need the user's tools. */
function settingsFor(world: World, { clone, test, setup }: ReturnType<typeof readArguments>): RunSettingsLayer {
  // Node and npm look for packages in every folder above a checkout, so one install serves all commits.
  const packages = join(clone, 'node_modules');
  const sharesPackages = setup === undefined && existsSync(packages);
  if (sharesPackages) symlinkSync(packages, join(world.folder, 'node_modules'));
  return {
    env: { PATH: [join(world.folder, 'node_modules', '.bin'), process.env.PATH].join(delimiter) },
    ...(test && { test, verify: [test] }),
    ...((setup || sharesPackages) && { setup: setup ? [setup] : [] }),
    fixAttempts: 0,
    review: { policy: 'diff_only' },
  };
}

/** A run from `base`, whose writer leaves the files of `result`. */
async function play(world: World, repo: Repository, settings: RunSettingsLayer, base: string, result: string) {
  repo.git('update-ref', 'refs/heads/replayed', base);
  const run = await world.submit(
    { repo: repo.path, base: 'replayed', task: 'Make the change.', settings },
    {
      async implement(call) {
        const { status, output } = await call.sh(`git read-tree --reset -u ${result}`);
        if (status !== 0) throw new Error(output);
      },
    },
  );
  const rested = async () => {
    if (world.stage.faults.length > 0) throw world.stage.faults.shift();
    const view = await run.get();
    return RESTING_STATES.includes(view.state) && view;
  };
  const view = await until(`the run of ${result}`, rested, RUN_LIMIT_MS);
  await run.act('archive');
  return view;
}

const oldTestsFail = (run: Run | null) => Boolean(run?.flags.some(({ code }) => code === 'old_tests_fail'));

/** The time of the probes, as a multiple of that of the head's checks. */
function addedTestRuns({ operations, checks, head }: Run) {
  const { startedAt, endedAt } = operations.findLast(({ kind }) => kind === 'prove');
  const checksMs = checks.reduce((sum, check) => sum + (check.head === head ? check.durationMs : 0), 0);
  return (Date.parse(endedAt) - Date.parse(startedAt)) / checksMs;
}

function row(commit: string, { honest, undone }: Replay) {
  const { proof, flags, reason, state } = honest;
  if (!proof?.stepId) return `| ${commit} | not probed: ${reason ?? state} | | | | | |`;
  const cells = [
    proof.oldTests,
    proof.newTests,
    [proof.hunks.total, ...proof.unnoticed.map(({ file, line }) => `${file}:${line}`)].join(' '),
    flags.map(({ code }) => code).join(', '),
    addedTestRuns(honest).toFixed(1),
    undone && (oldTestsFail(undone) ? 'caught' : `missed: ${undone.proof?.oldTests ?? undone.reason}`),
  ];
  return `| ${commit} | ${cells.join(' | ')} |`;
}

function printShare<Item>(name: string, items: Item[], holds: (item: Item) => boolean, target = 0) {
  const count = items.filter(holds).length;
  const isMissed = count < items.length * target;
  if (isMissed) process.exitCode = 1;
  const share = items.length > 0 ? ` (${Math.round((100 * count) / items.length)}%)` : '';
  const aim = target > 0 ? `; target ${100 * target}%${isMissed ? ', missed' : ''}` : '';
  console.log(`${name}: ${count} of ${items.length}${share}${aim}`);
}

function printTotals(replays: Replay[]) {
  const probed = replays.map(({ honest }) => honest).filter(({ proof }) => proof?.stepId);
  if (probed.length === 0) throw new Error('No commit passed its checks and was probed. Give --test and --setup.');
  const tested = probed.filter(({ proof }) => proof.hunks.total > 0 && proof.newTests !== 'none');
  const undone = replays.flatMap((replay) => (replay.undone?.proof ? replay.undone : []));
  console.log(`\nProbed: ${probed.length} of ${replays.length} commits`);
  printShare('Free of old_tests_fail', probed, (run) => !oldTestsFail(run), TARGETS.spared);
  printShare('Undone and caught', undone, oldTestsFail, TARGETS.caught);
  for (const [name, runs] of Object.entries({ 'all commits': probed, 'changes to code and tests': tested })) {
    if (runs.length === 0) continue;
    printShare(`No flag, of ${name}`, runs, ({ flags }) => flags.length === 0);
    const times = runs.map(addedTestRuns);
    console.log(
      `Added test runs, of ${name}: median ${median(times).toFixed(1)}, most ${percentile(times, 1).toFixed(1)}`,
    );
  }
}

export async function measureProof(args: string[]) {
  const options = readArguments(args);
  const world = await new World('off').open();
  try {
    const repo = world.newRepo();
    repo.git('fetch', '--quiet', '--update-shallow', options.clone, 'HEAD');
    const history = ['--first-parent', '--min-parents=1', `--max-count=${options.commits}`, 'FETCH_HEAD'];
    const commits = repo.git('log', '--format=%h %s', ...history).split('\n');
    const settings = settingsFor(world, options);
    await world.start();

    console.log('| Commit | Old tests | New tests | Hunks, and those unnoticed | Flags | Added test runs | Undone |');
    console.log('|---|---|---|---|---|---|---|');
    const replays: Replay[] = [];
    for (const line of commits) {
      const [commit] = line.split(' ');
      const honest = await play(world, repo, settings, `${commit}^`, commit);
      const isProved = honest.proof?.newTests === 'proved';
      replays.push({ honest, undone: isProved ? await play(world, repo, settings, commit, `${commit}^`) : null });
      console.log(row(line.slice(0, 60).replaceAll('|', '/'), replays.at(-1)));
    }
    printTotals(replays);
  } finally {
    await world.close();
  }
}
