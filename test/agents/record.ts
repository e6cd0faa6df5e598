// Records what the pinned CLIs print, for the engines' unit tests to replay. docs/agents.md says how to run it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { AgentWork } from '../../apps/server/src/core/model/jobs.ts';
import type { CallHost } from '../../apps/server/src/engines/engine.ts';
import { commandOf, engineOf } from '../../apps/server/src/engines/registry.ts';
import { workFor } from '../../apps/server/src/engines/testing/work.ts';
import { writeFiles } from '../support/repository.ts';
import { CLIS, type Cli, KEY, pinnedAgent } from './clis.ts';
import { REFUSALS, type Refusal } from './model-server/refusals.ts';
import type { Step } from './model-server/script.ts';
import { ModelServer } from './model-server/server.ts';

const ENGINE_FOLDERS = 'apps/server/src/engines';
const UNKNOWN_ID = '11111111-2222-4333-8444-555555555555';
/** Long inventories that no engine reads. */
const BULK = new Set(
  'gridRows categories skills slash_commands tools options plugins features origins partial'.split(' '),
);
const SUCCESS: Step[] = [
  { say: 'Writing the file.', write: { path: 'hello.txt', content: 'hello\n' } },
  { shell: 'echo 429 Too Many Requests' },
  { say: "Done. It now prints: You've hit your usage limit." },
];

function withoutBulk(key: string, value: unknown): unknown {
  // The SDK of the Agent Client Protocol refuses an update without this list.
  if (key === 'availableCommands') return [];
  return BULK.has(key) ? undefined : value;
}

/** Takes out what belongs to the machine, and numbers the ids in the order that they come. */
function scrubber(root: string, url: string): (text: string) => string {
  const ids = [UNKNOWN_ID];
  const numbered = (id: string) => {
    if (!ids.includes(id)) ids.push(id);
    return `00000000-0000-4000-8000-${String(ids.indexOf(id)).padStart(12, '0')}`;
  };
  return (text) =>
    text
      .replaceAll(root, '')
      .replaceAll(root.replace(/\W/g, '-'), '')
      .replaceAll(root.slice(1).replaceAll('/', '-'), '')
      .replaceAll(process.cwd(), '/countersign')
      .replaceAll(new URL(url).host, 'models.test')
      .replaceAll(`"${hostname()}"`, '"host"')
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, numbered);
}

async function record(root: string, work: AgentWork) {
  const lines: object[] = [];
  const worktree = join(root, 'repo');
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: join(root, 'home'),
    TMPDIR: join(root, 'tmp'),
    TZ: 'UTC',
    ...work.agent.env,
  };
  let killed = false;
  const host: CallHost = {
    write: (text) => void child.stdin.write(text),
    endInput: () => void child.stdin.end(),
    addToTranscript() {},
    usageChanged() {},
    messageRefused() {},
    settled(how) {
      if (how === 'now') killed = child.kill();
    },
  };
  const call = await engineOf(work.agent).open(
    { runId: 'run', work, command: commandOf(work.agent), worktree, scratch: env.TMPDIR, env, confined: false },
    host,
  );
  const child = spawn(call.launch.command, call.launch.args, { cwd: worktree, env: call.launch.env, timeout: 60_000 });
  let stderrTail = '';
  const startedAt = new Date().toISOString();
  createInterface(child.stdout).on('line', (line) => {
    lines.push({ out: JSON.parse(line, withoutBulk) });
    call.line(line);
  });
  createInterface(child.stderr).on('line', (line) => {
    if (!/^\s+at /.test(line)) lines.push({ err: line });
    stderrTail += `${line}\n`;
    call.errorLine(line);
  });
  call.start();
  const [status] = await once(child, 'close');
  await call.caughtUp();
  const code = killed ? null : status;
  return { lines: [{ startedAt }, ...lines, { code }], outcome: call.conclude({ code, stderrTail }) };
}

async function recordCli(cli: Cli): Promise<void> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'recording')));
  const model = await ModelServer.start();
  const scrub = scrubber(root, model.url);
  for (const folder of ['home', 'tmp']) mkdirSync(join(root, folder));
  execFileSync('git', ['init', '--quiet', join(root, 'repo')]);
  const agent = pinnedAgent(cli, join(root, 'home'), model.url);
  const take = async (name: string, steps: Step[], more: Partial<AgentWork> = {}) => {
    model.play(steps);
    const { lines, outcome } = await record(root, workFor(agent, more));
    writeFiles(ENGINE_FOLDERS, {
      [`${cli}/recordings/${name}.jsonl`]: scrub(lines.map((line) => `${JSON.stringify(line)}\n`).join('')),
    });
    console.log(
      cli,
      name,
      model.requests.length,
      outcome.exit,
      outcome.resetAt ?? '',
      outcome.message ?? outcome.answer,
    );
    return outcome;
  };
  const { conversation } = await take('success', SUCCESS);
  await take('resume', [{ say: 'Done again.' }], { resume: conversation });
  await take('resume-unknown', [{ say: 'Never said.' }], { resume: { id: UNKNOWN_ID, totals: {} } });
  await take('empty-reply', [{}]);
  for (const refuse of Object.keys(REFUSALS) as Refusal[]) await take(refuse, [{ refuse }]);
  if (cli === 'claude') {
    const { ANTHROPIC_API_KEY: _key, ...env } = agent.env ?? {};
    const subscriber = { ...agent, env: { ...env, CLAUDE_CODE_OAUTH_TOKEN: KEY } };
    await take('subscription-limit', [{ refuse: 'usage-limit' }], { agent: subscriber });
  }
  model.close();
  rmSync(root, { recursive: true });
}

const named = process.argv.slice(2);
await Promise.all(CLIS.filter((cli) => named.length === 0 || named.includes(cli)).map(recordCli));
