import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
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

test('what it changes as it starts is undone once its session is open, and before the brief', async () => {
  const host = await TestCall.start('acp');
  await play(host, recording('acp', 'success'));
  expect(host.sentBeforeUndo).toContain('session/new');
  expect(host.sentBeforeUndo).not.toContain('session/prompt');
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
  [{ 'opencode.json': '{"mcp": {"a": {"headers": {"key": "{env:KEY}"}}}}' }, undefined],
  [{ '.opencode/plugins/a.js': '' }, '.opencode/plugins'],
  [{ 'opencode.jsonc': '{"plugin": ["./a.js"]}' }, 'opencode.jsonc'],
  [{ '.opencode/opencode.json': '{"plu{env:NONE}gin": ["./a.js"]}' }, '.opencode/opencode.json'],
])('with %j in the worktree, a person who resumes is told to read %s', (files, source) => {
  const agent = { name: 'a', engine: 'acp' as const, command: ['opencode', 'acp'] };
  const { command, warning } = resumeCommand(agent, 'ses_1', folderWith(files), {});
  expect(command).toMatch(/OPENCODE_DB=.* opencode --session ses_1$/);
  expect(warning?.split(' ')[1]).toBe(source);
});
