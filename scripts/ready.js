// Takes a checkout from any state to installed and built, for `npm start` and `npm test`.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, root } from './npm.js';

const INSTALLED = join(root, 'node_modules/.package-lock.json');
const QUIET = ['--include=dev', '--no-audit', '--no-fund'];

const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, 'utf8')).packages;

function matchesLockFile() {
  const installed = packagesIn(INSTALLED);
  return Object.entries(packagesIn(join(root, 'package-lock.json'))).every(
    ([path, { version, optional }]) =>
      !path.includes('node_modules/') || optional || installed[path]?.version === version,
  );
}

/** It does not after an install without scripts, or under another major version of Node. */
function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', 'require("better-sqlite3")(":memory:")'], { cwd: root }).status === 0;
}

// Both ways of installing end in the `prepare` script, which builds.
if (!existsSync(INSTALLED)) npm('ci', ...QUIET);
else if (!matchesLockFile()) npm('install', '--no-save', ...QUIET);
else await import('./build.js');
if (!sqliteLoads()) npm('rebuild', 'better-sqlite3', '--ignore-scripts=false');
