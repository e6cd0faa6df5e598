import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { sandboxSupport } from '../../apps/server/src/execution/sandbox/availability.ts';
import { writeFiles } from './repository.ts';

const { bubblewrap } = await sandboxSupport(process.env.PATH);

export const SANDBOX_WORKS = bubblewrap !== null;
export const NO_SANDBOX = 'Bubblewrap is missing, or does not work here.';

/** Puts a bubblewrap that the kernel seems to refuse into a folder that is first on PATH. */
export function breakSandbox(bin: string) {
  writeFiles(bin, { bwrap: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1' });
}

export const mendSandbox = (bin: string) => rmSync(join(bin, 'bwrap'));

/** Puts a working bubblewrap there, which `breakSandbox` then takes from under a job that has already found it. */
export function interposeSandbox(bin: string) {
  writeFiles(bin, { bwrap: `#!/bin/sh\nexec ${bubblewrap} "$@"` });
}
