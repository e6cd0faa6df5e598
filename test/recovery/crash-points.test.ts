import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { dice, Trial, type Victim } from '../soak/trial.ts';
import { isRunning, latch, test, until, type World, writeFiles } from '../support/index.ts';
import { runnersOf } from '../support/runner-process.ts';
import { toolsFolder } from '../support/tools.ts';

/** Holds a run at one point. It is set up before the run is submitted. */
interface Trap {
  reached(): Promise<unknown>;
  release(): void;
  /** A server waits at its start for the runner to greet it, so a frozen runner is let go before that. */
  thaw?(): void;
}

/** Shell code that blocks the first process to run it, and the trap that goes with it. */
function gate(world: World): [string, Trap] {
  const [closed, reached] = ['closed', 'reached'].map((name) => world.scratch(name));
  writeFileSync(closed, '');
  return [
    `if mkdir ${reached} 2>/dev/null; then while test -e ${closed}; do sleep 0.05; done; fi`,
    { reached: () => until('the gate', () => existsSync(reached)), release: () => rmSync(closed) },
  ];
}

/** Blocks when git has done the first command after which the condition holds, before its caller hears of that. */
function afterGit(world: World, condition: string): Trap {
  const [block, trap] = gate(world);
  const script = `#!/bin/sh\n${toolsFolder()}/git "$@"\nstatus=$?\nif ${condition}; then ${block}; fi\nexit $status\n`;
  writeFiles(world.bin, { git: script });
  return trap;
}

const argumentsHold = (text: string) => `case " $* " in *"${text}"*) true ;; *) false ;; esac`;

/** Blocks the first writer when it has written and paid. */
function beforeAnswer(world: World): Trap {
  const { implement } = world.script;
  const [waiting, answer] = [latch(), latch()];
  world.script.implement = async (call) => {
    await implement?.(call);
    waiting.open();
    if (call.nth === 1) await answer.opened;
  };
  const isSaved = () =>
    world.admin.trpc.runs.list.query({}).then(({ runs }) => stepFiles(world, runs[0].id, 'progress.json'));
  return {
    reached: () => waiting.opened.then(() => until('the spend', async () => (await isSaved()).some(hasSpent))),
    release: answer.open,
  };
}

const stepFiles = (world: World, runId: string, name: string) =>
  readdirSync(join(world.home, 'steps', runId))
    .map((step) => join(world.home, 'steps', runId, step, name))
    .filter(existsSync);
const hasSpent = (file: string) => readFileSync(file, 'utf8').includes('"costUsd":0.25');

const POINTS: Record<string, (world: World) => Trap | Promise<Trap>> = {
  async 'decided, and its launch is unread'(world) {
    const [runner] = await until('the runner', () => runnersOf(world).then((pids) => pids.length > 0 && pids));
    process.kill(runner, 'SIGSTOP');
    return {
      reached: () => until('the run', async () => (await world.admin.trpc.runs.list.query({})).runs.length),
      release: () => {},
      thaw: () => isRunning(runner) && process.kill(runner, 'SIGCONT'),
    };
  },
  'decided, and its brief is being made': (world) =>
    afterGit(world, `test -z "$GIT_WORK_TREE" && ${argumentsHold(' diff')}`),
  launched: beforeAnswer,
  'finished, and not committed'(world) {
    const [block, trap] = gate(world);
    world.repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${block}\n` });
    return trap;
  },
  'committed, with no result yet': (world) => afterGit(world, argumentsHold(' commit ')),
  'over, and its result is not recorded'(world) {
    const writer = beforeAnswer(world);
    const reached = async () => {
      await writer.reached();
      process.kill(world.server.pid as number, 'SIGSTOP');
      writer.release();
      await until('the result', () => stepFiles(world, world.stage.calls[0].runId, 'result.json').some(hasSpent));
    };
    return { reached, release: () => {} };
  },
  'recorded, and being checked'(world) {
    const [block, trap] = gate(world);
    writeFiles(world.bin, { check: `#!/bin/sh\nif ls *-implement-*; then ${block}; fi\n` });
    return trap;
  },
  'merged, with no result yet': (world) =>
    afterGit(world, `test "$(cat ${world.repo.path}/.git/refs/heads/main)" != ${world.repo.git('rev-parse', 'main')}`),
};

async function begin(world: World) {
  const trial = new Trial(world);
  await world.start();
  return trial;
}

describe.concurrent.for(['server', 'runner'] as const)('the %s is killed', (victim) => {
  test.for(Object.keys(POINTS))('when a step is %s', async (point, { world }) => {
    const trial = await begin(world);
    // Made first, as the test's own git would fall into the trap.
    const { repo } = world;
    const trap = await POINTS[point](world);
    const played = trial.play('job', repo);
    await trap.reached();
    // A frozen server could not go on by itself.
    await trial.kill(victim === 'runner' && point.includes('not recorded') ? 'both' : victim, trap.thaw);
    trap.release();
    await played;
    await trial.finish();
    const lostCalls = Number(victim === 'runner' && point === 'launched');
    expect(trial.faults).toEqual([]);
    expect(trial.totals).toMatchObject({ calls: 2 + lostCalls, lostCalls, unrecordedUsd: 0, resumes: 0 });
    expect(repo.git('status', '--porcelain')).toBe('');
  });
});

const seed = Number(process.env.SEED ?? 1);

test(`nothing is lost to kills at random moments, with SEED=${seed}`, async ({ world }) => {
  const trial = await begin(world);
  const roll = dice(seed);
  const victims: Victim[] = ['server', 'runner', 'server', 'both', 'server'];
  const played = [];
  for (const [n, victim] of victims.entries()) {
    played.push(trial.play(`job-${n}a`, world.repo), trial.play(`job-${n}b`, world.repo));
    await sleep(roll() * 800);
    await trial.kill(victim);
  }
  await Promise.all(played);
  await trial.finish();
  expect([trial.faults, trial.totals.runs]).toEqual([[], victims.length * 2]);
});
