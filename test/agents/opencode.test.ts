// What is particular to opencode, and a second real program that speaks its protocol.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { AS_REVIEWER } from '../../apps/server/src/engines/testing/work.ts';
import { writeFiles } from '../support/index.ts';
import { test } from './rig.ts';

const WRITE = { say: 'Writing the file.', write: { path: 'hello.txt', content: 'hello\n' } };
const SETTINGS = '{\n  "share": "disabled"\n}\n';
/** Prints what the opencode that runs it answers on its port. */
const ASK_OWN_PORT = `import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
const files = '/proc/' + process.env.OPENCODE_PID + '/fd/';
const targetOf = (name) => { try { return readlinkSync(files + name); } catch { return 'closed'; } };
const sockets = readdirSync(files).map(targetOf);
const rows = readFileSync('/proc/net/tcp', 'utf8').split('\\n').map((row) => row.trim().split(/ +/));
const [, address] = rows.find((row) => row[3] === '0A' && sockets.includes('socket:[' + row[9] + ']'));
const response = await fetch('http://127.0.0.1:' + parseInt(address.split(':')[1], 16) + '/session');
process.stdout.write('status=' + response.status);
`;

describe.concurrent('opencode', () => {
  test("its own edit of a repository's settings is not committed, and a writer's is", async ({ rig, expect }) => {
    await rig.open('acp', { 'opencode.json': SETTINGS, '.opencode/opencode.json': SETTINGS });
    const shell = 'sed -i s/disabled/manual/ opencode.json';
    const { commit } = await rig.call([{ shell }, { say: 'Done.' }]);
    expect(commit.changes).toEqual([{ path: 'opencode.json', status: 'modified' }]);
    expect(readFileSync(join(rig.worktree, 'opencode.json'), 'utf8')).toBe(SETTINGS.replace('disabled', 'manual'));
  });

  test('its port wants a password that its tools are not given, and its files stay as they were', async ({
    rig,
    expect,
  }) => {
    await rig.open('acp', { 'ask-port.mjs': ASK_OWN_PORT });
    const login = '.local/share/opencode/auth.json';
    writeFiles(rig.userHome, { [login]: '{"acme":{"type":"api","key":"made-up-login"}}' });
    const shell = [
      'node ask-port.mjs',
      'echo " password=<$OPENCODE_SERVER_PASSWORD>"',
      `cat ~/${login}`,
      'touch ~/.config/opencode/AGENTS.md ~/.cache/opencode/models.json',
    ].join('; ');
    expect(await rig.call([{ shell }, { say: 'Done.' }])).toMatchObject({ exit: 'completed' });
    expect(rig.model.requests[1].body.slice(rig.model.requests[1].body.indexOf('tool_result'))).toMatch(
      /status=401 password=<>.*made-up-login/,
    );
    const left = ['.config/opencode/AGENTS.md', '.cache/opencode/models.json'];
    expect(left.filter((path) => existsSync(join(rig.userHome, path)))).toEqual([]);
  });

  test("a subagent's requests are counted, and its questions answered", async ({ rig, expect }) => {
    await rig.open('acp');
    const task = { name: 'task', input: { description: 'Look', prompt: 'Look around.', subagent_type: 'general' } };
    const outside = { tool: { name: 'read', input: { filePath: '/etc/passwd' } } };
    const result = await rig.call([{ tool: task }, outside, { say: 'Found it.' }, outside, { say: 'Done.' }], {
      agent: { ...rig.agent, model: 'anthropic/claude-opus-4-5', effort: 'max' },
    });
    expect(result).toMatchObject({
      exit: 'completed',
      answer: 'Done.',
      telemetry: { ...rig.model.reported, turns: 5 },
    });
    expect(rig.model.requests[0].body).toContain('"model":"claude-opus-4-5"');
    expect([2, 4].map((nth) => rig.model.requests[nth].body.includes('root:'))).toEqual([true, true]);
  });

  test('a full context ends the call at once', async ({ rig, expect }) => {
    await rig.open('acp');
    expect(await rig.call([WRITE, { refuse: 'context-overflow' }])).toMatchObject({ exit: 'context_overflow' });
    expect(rig.model.requests).toHaveLength(2);
  });

  test('a model that it does not offer is asked nothing', async ({ rig, expect }) => {
    await rig.open('acp');
    const result = await rig.call([{ say: 'Never said.' }], { agent: { ...rig.agent, model: 'anthropic/retired' } });
    expect([result.exit, result.telemetry.costUsd, rig.model.requests.length]).toEqual(['unknown_model', 0, 0]);
  });

  test('without the plugin, its cost is known at the end and its tokens are not', async ({ rig, expect }) => {
    await rig.open('acp');
    const agent = { ...rig.agent, command: [...rig.agent.command, '--pure'] };
    const { exit, telemetry } = await rig.call([WRITE, { say: 'Done.' }], { agent });
    expect([exit, telemetry.costUsd, telemetry.inputTokens]).toEqual(['completed', 0.00999, 0]);
    expect(rig.transcript.at(-1)).toContain("did not load Countersign's plugin");
  });
});

test('Gemini CLI writes, resumes and reviews through the protocol', async ({ rig, expect }) => {
  await rig.open('gemini');
  rig.agent = { ...rig.agent, engine: 'acp', command: [...rig.agent.command, '--acp'] };
  const first = await rig.call([WRITE, { shell: 'cp hello.txt copy.txt' }, { say: 'Created hello.txt.' }]);
  expect(first).toMatchObject({ exit: 'completed', answer: 'Created hello.txt.', telemetry: { toolCalls: 2 } });
  expect(first.commit.changes.map(({ path }) => path)).toEqual(['copy.txt', 'hello.txt']);
  expect(first.telemetry).toMatchObject({ ...rig.model.reported, turns: 3, costEstimated: true });

  const second = await rig.call([{ say: 'Nothing more.' }], { resume: first.conversation });
  expect(second).toMatchObject({ exit: 'completed', answer: 'Nothing more.' });
  expect(rig.model.heard).toContain('Created hello.txt.');

  const review = await rig.call([{ write: { path: 'README.md', content: 'no\n' } }, { say: 'Fine.' }], AS_REVIEWER);
  expect(review).toMatchObject({ exit: 'completed', answer: 'Fine.', tampered: false });
  expect(await rig.call([{ refuse: 'auth' }])).toMatchObject({ exit: 'auth' });
});
