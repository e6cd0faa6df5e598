// npm run soak -- [--runs 500] [--kills 100] [--hangs 20] [--seed 1]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { addRemote } from '../support/remote.ts';
import type { Repository } from '../support/repository.ts';
import { isRunnerOf, livingProcesses } from '../support/runner-process.ts';
import { until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { dice, Trial, type Victim } from './trial.ts';

const AT_ONCE = 12;
/** Each has a repository of its own. */
const WAYS_TO_LAND = [{}, { strategy: 'squash' }, { strategy: 'squash', push: true }] as const;
const SAMPLES = 20;
/** A restart resets memory, so the kills fall in this share of the runs, and one server and runner do all the rest. */
const STORMY_SHARE = 0.5;
/** Some locks outlast the patience of a request. */
const LONGEST_LOCK_MS = 15_000;
const VICTIMS: Victim[] = ['server', 'server', 'server', 'runner', 'both'];

const count = (usual: number) => z.coerce.number().int().min(0).default(usual);
const text = { type: 'string' } as const;
const { runs, kills, hangs, seed } = z
  .object({ runs: count(500), kills: count(100), hangs: count(20), seed: count(1) })
  .parse(parseArgs({ options: { runs: text, kills: text, hangs: text, seed: text } }).values);

const world = await new World().open();
const trial = new Trial(world);
const began = Date.now();
const seconds = () => Math.round((Date.now() - began) / 1000);
const killed = () => trial.kills.server + trial.kills.runner + trial.kills.both;
const faults = kills + hangs;
let started = 0;
let faultsMade = 0;

async function sample(done: number) {
  const rows = await livingProcesses();
  const server = rows.find(({ pid }) => pid === world.server.pid);
  const runner = rows.find((row) => isRunnerOf(world, row));
  console.log([done, killed(), seconds(), server?.residentMb ?? '-', runner?.residentMb ?? '-'].join('\t'));
}

/** A kill or a hang is due with every few runs started, and comes at a random moment after that. */
const faultsDue = () => Math.min(faults, Math.floor((started * faults) / (runs * STORMY_SHARE)));

async function storm() {
  const roll = dice(seed);
  for (let hangsMade = 0; faultsMade < faults; faultsMade++) {
    await until('the next fault', () => faultsMade < faultsDue(), 600_000);
    await sleep(roll() * 600);
    const isHang = roll() * (faults - faultsMade) < hangs - hangsMade;
    if (!isHang) await trial.kill(VICTIMS[Math.floor(roll() * VICTIMS.length)]);
    else if (hangsMade++ % 2 === 0) await trial.freezeRunner();
    else await trial.lockDatabase(roll() * LONGEST_LOCK_MS);
  }
}

async function client({ repo, merge }: { repo: Repository; merge: (typeof WAYS_TO_LAND)[number] }) {
  while (started < runs) {
    await until('the faults to catch up', () => faultsDue() - faultsMade <= 1, 600_000);
    if (started === runs) return;
    await trial.play(`soak-${++started}`, repo, merge);
    if (trial.totals.runs % Math.ceil(runs / SAMPLES) === 0) await sample(trial.totals.runs);
  }
}

process.once('SIGINT', () => void world.close().finally(() => process.exit(130)));
try {
  await world.start({ concurrency: 4 });
  const places = WAYS_TO_LAND.map((merge) => ({ repo: world.newRepo(), merge }));
  for (const place of places) addRemote(place);
  console.log(['runs', 'kills', 'seconds', 'server MB', 'runner MB'].join('\t'));
  await Promise.all([storm(), ...Array.from({ length: AT_ONCE }, (_, n) => client(places[n % places.length]))]);
  await trial.finish();
} catch (error) {
  trial.faults.push(`the soak could not go on: ${error}\n${world.server.output.slice(-2000)}`);
} finally {
  await world.close();
}
console.log({
  seed,
  seconds: seconds(),
  kills: trial.kills,
  hangs: trial.hangs,
  ...trial.totals,
  faults: trial.faults,
});
// Clients that were cut off by a failure would otherwise wait out their patience.
process.exit(trial.faults.length > 0 ? 1 : 0);
