// npm run bench [-- part…]: each figure beside its baseline from the same run. It fails if a target is missed.
// npm run bench -- proof <path of a clone>: what the probes say of a repository's own history.
// npm run bench -- night <path of a clone>: thirty of its commits as runs, from submission until all have landed.
import { cpus, loadavg } from 'node:os';
import { World } from '../support/world.ts';
import { measureHistory } from './history.ts';
import { measureLive } from './live.ts';
import { measureNight } from './night.ts';
import { measureProof } from './proof.ts';
import { measureRuns } from './runs.ts';
import { measureStop } from './stop.ts';

const PARTS = { runs: measureRuns, stop: measureStop, live: measureLive, history: measureHistory };
const ON_A_CLONE = { proof: measureProof, night: measureNight };
const NAMES = [...Object.keys(PARTS), 'browser'];

const shown = (amount: number, unit: string) => `${amount.toFixed(amount < 100 ? 1 : 0)} ${unit}`;

async function measureSpeed(chosen: string[]) {
  const unknown = chosen.find((name) => !NAMES.includes(name));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${NAMES.join(', ')}, proof or night.`);

  console.log('| Work | Countersign | Baseline | Ratio | Target |\n|---|---|---|---|---|');
  for (const name of chosen.filter((each) => each in PARTS)) {
    const world = await new World('off').open();
    try {
      for (const { name: work, unit, ours, baseline, target } of await PARTS[name](world)) {
        const missed = ours > baseline * target;
        if (missed) process.exitCode = 1;
        console.log(
          `| ${work} | ${shown(ours, unit)} | ${shown(baseline, unit)} | ${(ours / baseline).toFixed(2)}× | ${target}×${missed ? ', missed' : ''} |`,
        );
      }
    } finally {
      await world.close();
    }
  }
  if (chosen.includes('browser')) await import('./browser.ts');
}

const args = process.argv.slice(2);
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}\n`);
await (args[0] in ON_A_CLONE ? ON_A_CLONE[args[0]](args.slice(1)) : measureSpeed(args.length > 0 ? args : NAMES));
