import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../support/repository.ts';
import { test } from './rig.ts';

const claudeAiOauth = {
  accessToken: 'made-up-subscription',
  refreshToken: 'made-up',
  expiresAt: 4e12,
  scopes: ['user:inference'],
};

test("Claude Code uses a key from the server's environment only until it has a login", async ({ rig }) => {
  rig.world.env.ANTHROPIC_API_KEY = 'made-up-stray-key';
  await rig.open('claude');
  const CLAUDE_CONFIG_DIR = join(rig.userHome, 'elsewhere');
  const { ANTHROPIC_API_KEY: _, ...env } = rig.agent.env ?? {};
  rig.agent.env = { ...env, CLAUDE_CONFIG_DIR };
  const sent = async () => {
    expect(await rig.call([{ say: 'Done.' }])).toMatchObject({ exit: 'completed' });

    return rig.model.requests.at(-1).authorization;
  };
  expect(await sent()).toBeUndefined();

  writeFiles(CLAUDE_CONFIG_DIR, { '.credentials.json': JSON.stringify({ claudeAiOauth }) });
  expect(await sent()).toBe('Bearer made-up-subscription');
  const refused = await rig.call([{ refuse: 'auth' }]);
  expect(refused.failure?.message).toMatch(/ANTHROPIC_API_KEY is withheld.*passEnv/);
});

test("Codex uses its stored login, and not a key from the server's environment", async ({ rig }) => {
  rig.world.env.CODEX_API_KEY = 'made-up-stray-key';
  await rig.open('codex');
  rig.agent.env = {};
  writeFiles(rig.userHome, { '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: 'made-up-stored-key' }) });
  expect(await rig.call([{ say: 'Done.' }])).toMatchObject({ exit: 'completed' });
  expect(rig.model.requests.at(-1).authorization).toBe('Bearer made-up-stored-key');
});
