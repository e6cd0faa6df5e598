import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../../../test/support/repository.ts';
import { diagnosePrograms } from './agents.ts';

async function diagnosis(engine, { files = {}, env = {}, sandbox = 'auto' } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'doctor-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, files);
  const machine = { sandbox, passEnv: [], notify: [], agents: {}, github: {} };
  const [found] = await diagnosePrograms(machine, [{ name: engine, engine }], { HOME: home, PATH: home, ...env });
  return found;
}

test.each([
  ['claude', '"npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code"'],
  ['pi', '"npm install -g @earendil-works/pi-coding-agent" on Node 22.19 or later'],
])('a missing %s comes with the command that installs it today', async (engine, command) => {
  expect((await diagnosis(engine)).cure).toContain(command);
});

test("Codex's own sandbox must start where it is the only one", async () => {
  const failing = (words) => ({ codex: `#!/bin/sh\n[ "$1" != sandbox ] || { echo '${words}' >&2; exit 1; }` });
  const files = failing('bwrap: setting up uid map: Permission denied');
  expect(await diagnosis('codex', { files, sandbox: 'off' })).toMatchObject({
    status: 'fault',
    detail: expect.stringContaining('uid map'),
  });
  expect((await diagnosis('codex', { files })).status).toBe('ok');
  expect((await diagnosis('codex', { files: failing('Usage: codex sandbox <COMMAND>'), sandbox: 'off' })).status).toBe(
    'ok',
  );
});

test.each([
  ['oauth-personal', {}, 'warning'],
  ['oauth-personal', { GEMINI_API_KEY: 'made-up' }, 'warning'],
  ['oauth-personal', { GOOGLE_CLOUD_PROJECT: 'licensed' }, 'ok'],
  ['gemini-api-key', { GEMINI_API_KEY: 'made-up' }, 'ok'],
])('Gemini CLI with a Google login, set to %s and given %j: %s', async (selectedType, env, status) => {
  const files = {
    gemini: '#!/bin/sh\necho 0.72.0',
    '.gemini/oauth_creds.json': '{}',
    '.gemini/settings.json': JSON.stringify({ security: { auth: { selectedType } } }),
  };
  expect((await diagnosis('gemini', { files, env })).status).toBe(status);
});
