import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { without } from './environment.ts';
import { meansOfPayment, strayKeys } from './payment.ts';

const STATUS = { claude: '{ "loggedIn": true, "authMethod": "claude.ai" }', codex: 'Logged in using ChatGPT' };

/** The keys that are withheld, and what then pays. */
async function outcome(
  engine,
  { inherited = {}, files = {}, passEnv = [], loggedIn = true, timedOut = false, ...agent },
) {
  const HOME = mkdtempSync(join(tmpdir(), 'payment-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text);
  }
  // Like the real one, this CLI takes a key for a login.
  const askWith = (env) => async () => ({
    succeeded: loggedIn || 'ANTHROPIC_API_KEY' in env,
    timedOut,
    output: STATUS[engine],
  });
  const payer = {
    agent: { name: 'junior', engine, ...agent },
    env: { HOME, ...inherited, ...agent.env },
    passEnv,
    askWith,
  };
  const stray = await strayKeys(payer);
  return [stray.join(), await meansOfPayment({ ...payer, env: without(payer.env, stray) })];
}

const KEY = { ANTHROPIC_API_KEY: 'made-up' };
const BILLED = 'ANTHROPIC_API_KEY, billed by the token';
const at = (ANTHROPIC_BASE_URL) => ({ ANTHROPIC_BASE_URL });

test.each([
  ['a stray key', { inherited: KEY }, 'ANTHROPIC_API_KEY', 'the Claude subscription'],
  ['a stray token', { inherited: { ANTHROPIC_AUTH_TOKEN: 'x' } }, 'ANTHROPIC_AUTH_TOKEN', 'the Claude subscription'],
  ['no login', { inherited: KEY, loggedIn: false }, '', BILLED],
  ['a key in passEnv', { inherited: KEY, passEnv: ['ANTHROPIC_API_KEY'] }, '', BILLED],
  ["a key in the agent's env", { env: KEY }, '', BILLED],
  [
    "the vendor's own address",
    { inherited: { ...KEY, ...at('https://api.anthropic.com') } },
    'ANTHROPIC_API_KEY',
    'the Claude subscription',
  ],
  [
    'a gateway that came with the key',
    { inherited: { ...KEY, ...at('http://localhost:4000') } },
    '',
    `${BILLED}, through localhost:4000`,
  ],
  [
    'a gateway on another machine',
    { inherited: KEY, env: at('https://u:p@llm.example') },
    '',
    `${BILLED}, through llm.example`,
  ],
  [
    "a gateway in the CLI's settings",
    { inherited: KEY, files: { '.claude/settings.json': JSON.stringify({ env: at('https://llm.example') }) } },
    '',
    `${BILLED}, through llm.example`,
  ],
  [
    'a named proxy on this machine',
    { inherited: KEY, env: at('http://127.0.0.1:9') },
    'ANTHROPIC_API_KEY',
    'the Claude subscription, through 127.0.0.1:9',
  ],
])('Claude Code with %s', async (_, given, withheld, means) => {
  expect(await outcome('claude', given)).toEqual([withheld, means]);
});

test('a CLI that does not answer is not taken to have no login', async () => {
  await expect(outcome('claude', { inherited: KEY, loggedIn: false, timedOut: true })).rejects.toThrow('in time');
});

test('Codex keeps the key that a provider in its settings reads', async () => {
  const inherited = { CODEX_API_KEY: 'a', OPENAI_API_KEY: 'b' };
  const provider = '[model_providers.mine]\nenv_key = "OPENAI_API_KEY"\n# env_key = "CODEX_API_KEY"';
  expect(await outcome('codex', { inherited })).toEqual(['CODEX_API_KEY,OPENAI_API_KEY', 'the ChatGPT subscription']);
  expect(await outcome('codex', { inherited, files: { '.codex/config.toml': provider } })).toEqual([
    'CODEX_API_KEY',
    'the ChatGPT subscription',
  ]);
  const files = { '.codex/config.toml': `model_provider = 'mine'\n${provider}` };
  expect(await outcome('codex', { inherited: { OPENAI_API_KEY: 'b' }, files })).toEqual([
    '',
    'OPENAI_API_KEY, billed by the token',
  ]);
});

test('Gemini CLI has a login only if that method is selected', async () => {
  const selecting = (selectedType) => ({
    inherited: { GEMINI_API_KEY: 'a' },
    files: {
      '.gemini/oauth_creds.json': '{}',
      '.gemini/settings.json': `// Mine\n${JSON.stringify({ security: { auth: { selectedType } } })}`,
    },
  });
  expect(await outcome('gemini', selecting('oauth-personal'))).toEqual(['GEMINI_API_KEY', 'the Google account']);
  expect(await outcome('gemini', selecting('gemini-api-key'))).toEqual(['', 'GEMINI_API_KEY, billed by the token']);
});

test('opencode gets no key beside its login for the same provider, unless its settings read one', async () => {
  const files = { '.local/share/opencode/auth.json': JSON.stringify({ openai: { type: 'oauth' } }) };
  const agent = { command: ['opencode', 'acp'], inherited: KEY, files };
  expect(await outcome('acp', agent)).toEqual(['ANTHROPIC_API_KEY', "opencode's login to openai"]);
  expect(await outcome('acp', { ...agent, model: 'anthropic/claude-sonnet-4-5' })).toEqual(['', BILLED]);
  const reading = { ...files, '.config/opencode/opencode.json': '{"apiKey": "{env:ANTHROPIC_API_KEY}"}' };
  expect((await outcome('acp', { ...agent, files: reading }))[0]).toBe('');
});

test("pi gets another provider's key only if that provider is asked for", async () => {
  const files = { '.pi/agent/auth.json': JSON.stringify({ 'openai-codex': { type: 'oauth' } }, null, 2) };
  expect(await outcome('pi', { inherited: KEY, files })).toEqual(['ANTHROPIC_API_KEY', "pi's login to openai-codex"]);
  expect(await outcome('pi', { inherited: KEY, files, model: 'anthropic/claude-sonnet-4-5' })).toEqual(['', BILLED]);
  expect(await outcome('pi', { inherited: KEY })).toEqual(['', BILLED]);
});
