// Installs this working tree in each way that users do, outside the checkout, and takes a task to ready with each.
// Name some of the ways as arguments to try only those.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { root } from './npm.js';

const scratch = mkdtempSync(join(tmpdir(), 'countersign-install-'));
const source = join(scratch, 'source');
const gitUrl = `git+file://${source}`;

function folder(name) {
  mkdirSync(join(scratch, name), { recursive: true });
  return join(scratch, name);
}

// What `npm run` says of this checkout must not reach the installs, but the user's registry and cache must.
const isOfThisRun = (name) =>
  /^npm_(?!config_)|^npm_config_(local_|global_)?prefix$|^INIT_CWD$|^COUNTERSIGN_/.test(name);
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOfThisRun(name))),
  PATH: process.env.PATH.split(':')
    .filter((path) => !path.startsWith(root))
    .join(':'),
  npm_config_better_sqlite3_local_prebuilds: folder('prebuilds'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

const run = (cwd, command, args, variables = env) =>
  execFileSync(command, args, { cwd, env: variables, encoding: 'utf8', stdio: 'pipe', timeout: 900_000 });

/** What is installed runs with a home and a PATH of its own, so that it can find no agent CLI, login or key. */
function bareEnvironment(way) {
  const tools = folder(`${way}-tools`);
  for (const tool of ['node', 'npm', 'git', 'sh', 'cat', 'env', 'ps']) {
    const path = env.PATH.split(':')
      .map((each) => join(each, tool))
      .find(existsSync);
    if (path) symlinkSync(path, join(tools, tool));
  }
  return {
    PATH: tools,
    HOME: folder(`${way}-user`),
    COUNTERSIGN_HOME: folder(`${way}-home`),
    npm_config_update_notifier: 'false',
  };
}

function commitAll(repo) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  run(repo, 'git', ['init', '--quiet']);
  run(repo, 'git', ['add', '--all']);
  run(repo, 'git', [...identity, 'commit', '--quiet', '--allow-empty', '--no-verify', '--message', 'Start']);
}

function snapshotWorkingTree() {
  const files = run(root, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0');
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(source, file));
  // npm deletes the clone in which it builds a git URL, so have the build keep the list of what was installed there.
  appendFileSync(
    join(source, 'scripts/prepare.js'),
    "(await import('node:fs')).cpSync('node_modules/.package-lock.json', 'dist/installed.json');\n",
  );
  commitAll(source);
}

/** SQLite's own install script takes this in place of a download, or of minutes of compiling for each install. */
function offerBuiltSqlite() {
  const sqlite = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run(sqlite, 'tar', ['-czf', join(folder('prebuilds'), name), 'build/Release/better_sqlite3.node']);
}

function tarball() {
  const packed = folder('packed');
  if (readdirSync(packed).length === 0) run(source, 'npm', ['pack', '--pack-destination', packed]);
  return join(packed, readdirSync(packed)[0]);
}

function installLocally(into, from) {
  writeFileSync(join(into, 'package.json'), '{ "private": true }');
  run(into, 'npm', ['install', from]);
  return { bin: join(into, 'node_modules/.bin/countersign') };
}

function installGlobally(into, from) {
  run(into, 'npm', ['install', '--global', '--prefix', into, from]);
  return { bin: join(into, 'bin/countersign') };
}

function assertBuiltWithoutTestTools(dist) {
  const { packages } = JSON.parse(readFileSync(join(dist, 'installed.json'), 'utf8'));
  assert.ok('node_modules/esbuild' in packages);
  const tools = Object.keys(packages).filter((path) => packages[path].dev);
  assert.equal(tools.length, 0, `The build installed development dependencies, such as ${tools[0]}.`);
}

const WAYS = {
  'tarball-local': (into) => installLocally(into, tarball()),
  'tarball-global': (into) => installGlobally(into, tarball()),
  'git-local': (into) => installLocally(into, gitUrl),
  'git-global'(into) {
    const installed = installGlobally(into, gitUrl);
    assertBuiltWithoutTestTools(join(into, 'lib/node_modules/countersign/dist'));
    return installed;
  },
  'npm-start'(into) {
    run(into, 'git', ['clone', '--quiet', source, '.']);
    run(into, 'npm', ['start', '--', '--help']);
    assertBuiltWithoutTestTools(join(into, 'dist'));
    return { bin: join(into, 'bin/countersign.js'), serve: ['npm', 'start', '--prefix', into, '--'] };
  },
};

async function addressOf(server) {
  for await (const line of createInterface(server.stdout)) {
    const address = /listening on (http\S+)/.exec(line);
    if (address) return address[1];
  }
  throw new Error('The server ended before it listened.');
}

async function takeTaskToReady(way, { bin, serve = [bin, 'serve'] }) {
  const repo = folder(`${way}-repo`);
  const bare = bareEnvironment(way);
  const shell = (script) => ({ engine: 'command', command: ['sh', '-c', `cat > /dev/null; ${script}`] });
  const agents = {
    writer: shell('echo hello > hello.txt; echo Done.'),
    reviewer: shell(`echo '{"verdict":"approve"}'`),
  };
  writeFileSync(join(bare.COUNTERSIGN_HOME, 'config.yaml'), JSON.stringify({ agents, sandbox: 'off' }));
  commitAll(repo);
  const [command, ...args] = serve;
  const server = spawn(command, [...args, '--port', '0'], {
    cwd: repo,
    env: bare,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(server, 'exit');
  try {
    const page = await fetch(await addressOf(server));
    assert.match(await page.text(), /<script type="module"/);
    const result = JSON.parse(
      run(repo, bin, ['run', 'Say hello.', '--set', 'verify=test -f hello.txt', '--wait', '--json'], bare),
    );
    assert.equal(result.state, 'ready');
    assert.equal(run(repo, 'git', ['show', `${result.branch}:hello.txt`]), 'hello\n');
    run(repo, bin, ['shutdown'], bare);
  } finally {
    server.kill();
    await ended;
  }
}

try {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS);
  for (const way of chosen) assert.ok(way in WAYS, `The ways are: ${Object.keys(WAYS).join(', ')}.`);
  snapshotWorkingTree();
  offerBuiltSqlite();
  for (const way of chosen) {
    const start = performance.now();
    await takeTaskToReady(way, WAYS[way](folder(way)));
    console.log(`${way}: ran a task (${Math.round((performance.now() - start) / 1000)} s)`);
  }
} catch (error) {
  // The message already holds what the failed command said.
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
