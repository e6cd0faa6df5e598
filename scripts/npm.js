import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url)).replace(/\/$/, '');

/** Runs npm on this checkout, whatever the npm that started this script was aimed at. Ends the process if it fails. */
export function npm(...args) {
  const { status, error } = spawnSync('npm', [...args, '--global=false', '--prefix', root], {
    cwd: root,
    stdio: 'inherit',
  });
  if (error) console.error(`Cannot run npm: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}
