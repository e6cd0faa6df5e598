// npm run freeze -- <name>: freezes today's stored format, for every later version to open. It needs `temporal` on PATH.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { freezeFleet } from './freeze-fleet.ts';
import { freezeOneMachine } from './freeze-one-machine.ts';
import { FORMATS, fleetFolderOf } from './frozen.ts';

const [name = ''] = process.argv.slice(2);
const folder = join(FORMATS, name);
if (!/^\w[\w.-]*$/.test(name) || existsSync(folder))
  throw new Error('Give a name that test/upgrades/formats does not have yet. A frozen format is never made again.');

try {
  await freezeOneMachine(folder);
  await freezeFleet(fleetFolderOf(name));
  console.log(`Froze ${folder}`);
} catch (error) {
  rmSync(folder, { recursive: true, force: true });
  throw error;
}
