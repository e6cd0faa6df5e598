import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resumeCommand } from '../../resume-command.ts';
import { TestCall } from '../../testing/calls.ts';
import { play, recording } from '../../testing/recordings.ts';

function write(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), 'opencode-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  write(folder, files);
  return folder;
}

const read = (folder: string, name: string): string => readFileSync(join(folder, name), 'utf8');

test("what it changes as it starts is undone before the brief, and a writer's edit is kept", async () => {
  const worktree = folderWith({ 'opencode.json': '{}', '.opencode/opencode.json': '{ }' });
  const host = await TestCall.start('acp', { worktree });
  const edited = '{"$schema": "…"}';
  write(worktree, { 'opencode.json': edited, '.opencode/opencode.json': edited, '.opencode/package.json': '{}' });
  await play(host, recording('acp', 'success'));
  write(worktree, { 'opencode.json': edited });
  host.exits();
  expect([read(worktree, 'opencode.json'), read(worktree, '.opencode/opencode.json')]).toEqual([edited, '{ }']);
  expect(existsSync(join(worktree, '.opencode/package.json'))).toBe(false);
});

test('it is undone after a failed start too, but never through a link that has appeared', async () => {
  const worktree = folderWith({ 'opencode.json': '{}', '.opencode/opencode.json': '{}' });
  const outside = folderWith({ 'opencode.json': 'mine', 'package.json': 'mine' });
  const host = await TestCall.start('acp', { worktree });
  write(worktree, { 'opencode.json': '{"$schema": "…"}' });
  rmSync(join(worktree, '.opencode'), { recursive: true });
  symlinkSync(outside, join(worktree, '.opencode'));
  host.exits(1);
  expect([read(worktree, 'opencode.json'), read(outside, 'opencode.json'), read(outside, 'package.json')]).toEqual([
    '{}',
    'mine',
    'mine',
  ]);
});

test("each call has a password of its own, and keeps the settings in the agent's env", async () => {
  const env = { OPENCODE_CONFIG_CONTENT: '{ "plugin": ["mine"], /* and */ "model": "a/b" }' };
  const [first, second] = [await TestCall.start('acp', { env }), await TestCall.start('acp')].map(
    ({ call }) => call.launch.env,
  );
  expect(first.OPENCODE_SERVER_PASSWORD).not.toBe(second.OPENCODE_SERVER_PASSWORD);
  expect(JSON.parse(first.OPENCODE_CONFIG_CONTENT)).toMatchObject({
    plugin: ['mine', expect.stringMatching(/^file:/)],
    model: 'a/b',
  });
});

test.each([
  [{ 'opencode.json': '{"mcp": {"a": {"headers": {"key": "{env:KEY}"}}}}' }, true],
  [{ '.opencode/plugins/a.js': '' }, false],
  [{ 'opencode.jsonc': '{"plugin": ["./a.js"]}' }, false],
  [{ '.opencode/opencode.json': '{"plu{env:NONE}gin": ["./a.js"]}' }, false],
])('with %j in the worktree, a person is given a command to resume: %s', (files, isGiven) => {
  const agent = { name: 'a', engine: 'acp' as const, command: ['opencode', 'acp'] };
  const command = resumeCommand(agent, 'ses_1', folderWith(files), {})?.command ?? '';
  expect(/OPENCODE_DB=.* opencode --session ses_1$/.test(command)).toBe(isGiven);
});
