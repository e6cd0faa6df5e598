// Takes a checkout from any state to installed and built, for `npm start` and `npm test`.
// With --omit=dev it installs only what building and serving need.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, root } from './npm.js';

const INSTALLED = join(root, 'node_modules/.package-lock.json');

const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, 'utf8')).packages;

const installed = existsSync(INSTALLED) ? packagesIn(INSTALLED) : null;
// An install with --omit=dev would remove the test tools from a checkout that has them.
const withDev = !process.argv.includes('--omit=dev') || Object.values(installed ?? {}).some(({ dev }) => dev);
const flags = [withDev ? '--include=dev' : '--omit=dev', '--no-audit', '--no-fund'];

function matchesLockFile() {
  return Object.entries(packagesIn(join(root, 'package-lock.json'))).every(
    ([path, { version, optional, dev, devOptional }]) => {
      const isNeeded = path.includes('node_modules/') && !optional && (withDev || !(dev || devOptional));
      return !isNeeded || installed[path]?.version === version;
    },
  );
}

/** It does not after an install without scripts, or under another major version of Node. */
function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', 'require("better-sqlite3")(":memory:")'], { cwd: root }).status === 0;
}

// Both ways of installing end in the `prepare` script, which builds.
if (!installed) npm('ci', ...flags);
else if (!matchesLockFile()) npm('install', '--no-save', ...flags);
else await import('./build.js');
if (!sqliteLoads()) npm('rebuild', 'better-sqlite3', '--ignore-scripts=false');
