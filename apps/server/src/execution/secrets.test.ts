import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { newSecret } from '../access/secrets.ts';
import { workFor } from '../engines/testing/work.ts';
import { Home } from '../home.ts';
import { parseConfig } from '../settings/files.ts';
import { allowedVariables } from './environment.ts';
import { agentVariablesOf, knownSecrets, secretsOfJob, secretsOnServer, secretVariablesOf } from './secrets.ts';

const home = new Home(mkdtempSync(join(tmpdir(), 'secrets-')));
afterAll(() => rmSync(home.root, { recursive: true }));

const scrubberOf = (env) => knownSecrets({ home, env, withheld: [] }).scrub;
const survivors = (scrub, texts: string[]) => texts.filter((text) => scrub(text) !== '[redacted]');

function secretsOfCopy(path: string, text: string) {
  const source = join(home.root, 'copy');
  writeFileSync(source, text);
  return knownSecrets({ home, env: {}, withheld: [], copies: [{ path, source }] });
}
const dotenvScrubber = (text: string) => secretsOfCopy('.env.local', text).scrub;

test('secrets are told from other variables', () => {
  const secret = { OPENAI_API_KEY: 'made-up-a', DB_PASSWORD: 'made-up-b', AWS_SECRET_ACCESS_KEY: '/made+up/c' };
  const plain = {
    GIT_AUTHOR_NAME: 'Some Author',
    KEYBOARD: 'us-international',
    MAX_OUTPUT_TOKENS: '10000000',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/me/key.json',
    FIREBASE_CREDENTIALS: 'service-account.json',
    PWD: '/workspace',
    GIT_CONFIG_KEY_0: 'safe.directory',
    SECRETS_REGION: 'eu-central-1',
  };
  const scrub = scrubberOf({ ...secret, ...plain, HTTPS_PROXY: 'http://me:made-up-d@proxy' });
  expect(survivors(scrub, [...Object.values({ ...secret, ...plain }), 'made-up-d'])).toEqual(Object.values(plain));
});

test('a secret is also known in base64, wherever it begins, and as a URL has it', () => {
  const password = `made up/ü+?~${'0a1b2c3d'.repeat(9)}`;
  const secrets = knownSecrets({ home, env: { PASSWORD: password, DB: 'db://me:made%40up-a@host' }, withheld: [] });
  const inBase64 = ['', 'a:', 'me:', 'you:'].flatMap((before) =>
    (['base64', 'base64url'] as const).map((kind) => Buffer.from(`${before}${password}\n`).toString(kind)),
  );
  const inLines = Buffer.from(password)
    .toString('base64')
    .match(/.{1,76}/g);
  const inUrl = [encodeURIComponent(password), String(new URLSearchParams({ p: password })), 'made@up-a'];
  for (const text of [...inBase64, ...inLines, ...inUrl]) {
    expect(secrets.scrub(text), text).toMatch(/^.{0,6}\[redacted].{0,6}$/);
    expect(secrets.findIn(Buffer.from(text))[0].plain).toBeDefined();
  }
});

test('the logins that an agent or setup can read are secrets', () => {
  const user = join(home.root, 'user');
  const files = {
    '.claude/.credentials.json': '{"claudeAiOauth":{"refreshToken":"made-up-a","subscriptionType":"enterprise"}}',
    'second/auth.json': '{"tokens":{"access_token":"made-up-b"}}',
    '.npmrc': 'registry=https://example.com/\n//example.com/:_authToken=made-up-c',
    '.config/pip/pip.conf': '[global]\nindex-url = https://me:made-up-d@example.com/simple',
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(user, name)), { recursive: true });
    writeFileSync(join(user, name), text);
  }
  const variables = [{ CODEX_HOME: join(user, 'second') }];
  const { scrub } = knownSecrets({ home, env: { HOME: user }, withheld: [], variables });
  const plain = ['enterprise', 'https://example.com/'];
  expect(survivors(scrub, ['made-up-a', 'made-up-b', 'made-up-c', 'made-up-d', ...plain])).toEqual(plain);
});

test('jobs and notifications are scrubbed of the same secrets of the machine, which no step gets', async () => {
  const { machine } = parseConfig(
    home.config,
    `github: { tokenEnv: FORGE }
notify: [{ url: 'http://127.0.0.1/hook', secretEnv: SIGNING }]
agents: { mine: { engine: claude, env: { ANTHROPIC_API_KEY: made-up-agent } } }`,
    [],
    {},
  ).config;
  const env = { FORGE: 'made-up-forge', SIGNING: 'made-up-signing', GH_TOKEN: '1234567890', NPM_TOKEN: 'made-up-npm' };
  writeFileSync(home.token, 'made-up-admin\n');
  const withheld = secretVariablesOf(machine);
  const workplace = { repo: home.root, copy: [], env: { DB_PASSWORD: 'made-up-run' } };
  const forJob = secretsOfJob({ workplace, work: workFor(machine.agents.mine) }, { withheld }, { home, env }).scrub;
  const agentVariables = agentVariablesOf(machine);
  const forCommit = secretsOfJob(
    { workplace, work: { kind: 'commit' } },
    { withheld, agentVariables },
    { home, env },
  ).scrub;

  const secrets = [...Object.values(env), 'made-up-admin', 'made-up-agent'];
  expect(survivors(forJob, [...secrets, 'made-up-run'])).toEqual([]);
  expect(survivors(forCommit, secrets)).toEqual([]);
  expect(survivors((await secretsOnServer({ settings: machine, home, env }, null)).scrub, secrets)).toEqual([]);
  expect(allowedVariables(env, { passEnv: Object.keys(env), withheld })).toEqual({
    NPM_TOKEN: 'made-up-npm',
    TURBO_CACHE_DIR: '.turbo/cache',
  });
});

test.each([
  ['export API_KEY="made up key"', ['made up key']],
  ["  API_KEY = 'made#up#key' # mine", ['made#up#key']],
  ['DB=postgres://me:made-up#pass@db/app', ['made-up#pass']],
  ['TOKEN=made-up-key # mine', ['made-up-key']],
  ['TOKEN=made-up-key from the wiki', ['made-up-key']],
  ['PASSWORD=made-up-key#2', ['made-up-key#2', 'made-up-key']],
  ['TOKEN=made-up-old\r\nTOKEN=made-up-new\r\n', ['made-up-old', 'made-up-new']],
  ['no assignment\nTOKEN=made-up-key', ['made-up-key']],
  ['KEY="made-up-one\nmadeupend=\n"\nKEY="made-up-two\nnext=made-up"', ['made-up-one', 'madeupend=', 'next=made-up']],
  ['KEY="made-up-one\\nmade-up-two"', ['made-up-one\\nmade-up-two', 'made-up-two']],
])('a copied .env file gives up the secrets in %j', (text, secrets) => {
  expect(survivors(dotenvScrubber(text), secrets)).toEqual([]);
});

test('the other values and the comments of a .env file are left', () => {
  const plain = ['development', 'made-up-key'];
  expect(survivors(dotenvScrubber('MODE=development\n# OLD_KEY=made-up-key'), plain)).toEqual(plain);
});

const KEY = 'made-up-7c41e9b05d';
const RANDOM = 'q7Lm2Xv9Rt4Bn8Kc1Zp6Wd3H';
const pem = (body: string) => `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----\n`;

test.each([
  ['shop/production.env', `PAYMENTS_KEY=${KEY}`, KEY],
  ['.envrc', `export MAPS=${RANDOM}`, RANDOM],
  ['.env', `ALERTS=https://hooks.example.org/${RANDOM}`, `https://hooks.example.org/${RANDOM}`],
  ['.env', `GOOGLE_CREDENTIALS='{"type":"service_account","client_secret":"${KEY}"}'`, KEY],
  ['config/local.json', `{"payments":{"region":"eu-central","apiKey":"${KEY}"}}`, KEY],
  ['account.json', JSON.stringify({ type: 'service_account', private_key: pem(RANDOM) }), RANDOM],
  ['config/database.yml', `db:\n  password: ${KEY}\n`, KEY],
  ['settings.toml', `[api]\nauth-token = '${KEY}'`, KEY],
  ['local_settings.py', `SECRET_KEY = "${KEY}"\nDB_PASSWORD = os.environ.pop`, KEY],
  ['.npmrc', `//localhost:4873/:_authToken=${KEY}`, KEY],
  ['.netrc', `machine example.org login me password ${KEY}\n`, KEY],
  ['.pgpass', `localhost:5432:shop:me:${KEY}\n`, KEY],
  ['.git-credentials', `https://me:${KEY}@example.org\n`, KEY],
  ['settings.xml', `<server><password>${KEY}</password></server>`, KEY],
  ['certs/server.pem', pem(RANDOM), RANDOM],
  ['config/master.key', `${KEY}\n`, KEY],
])('a copied %s gives up its secret and nothing else', (path, text, secret) => {
  const found = secretsOfCopy(path, text).findIn(Buffer.from(`${text}\n${secret}`));
  expect(found.map(({ value }) => value)).toContain(secret);
  expect(found.filter(({ name, value }) => !value.includes(secret) || !name.includes(path))).toEqual([]);
});

test.each([
  ['.env', 'NODE_ENV=development\nAPI_URL=http://localhost:3000/api\nTOKEN_URL=http://localhost:3000/token'],
  ['.env', 'JWT_SECRET=changeme\nAPI_KEY=your-api-key-here\nDB_PASSWORD=password123\nSTRIPE_KEY=sk_test_xxxxxxxx'],
  ['.env', 'DATABASE_URL=postgres://postgres:postgres@localhost/shop\nSSH_KEY=./keys/deploy.pem'],
  ['.env', `NEXT_PUBLIC_MAPS=${RANDOM}\nCLIENT_ID=${RANDOM}\nCACHE_KEY_PREFIX=ledger-cache`],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: This is how npm names a variable.
  ['.npmrc', '//registry.example.org/:_authToken=${NPM_TOKEN}\nregistry=https://registry.example.org'],
  ['labels.json', '{"key":"dashboard.title","password":"Choose a password","credentials":{"user":"somebody"}}'],
  ['config.local.js', 'export default { apiKey: process.env.PAYMENTS_KEY };'],
  ['test.js', `const token = 'ghp_${'x'.repeat(36)}';`],
])('ordinary values in %s are no secrets: %j', (path, text) => {
  expect(secretsOfCopy(path, text).findIn(Buffer.from(text))).toEqual([]);
});

test('a secret is scrubbed whole, by the line and inside JSON, and a short one is left', () => {
  const secrets = ['made-up-key', 'made-up-key-longer', 'first line\nsecond line', 'with "quotes"', 'test'];
  const scrub = scrubberOf(Object.fromEntries(secrets.map((secret, index) => [`KEY_${index}`, secret])));
  expect(scrub('made-up-key-longer, second line, test')).toBe('[redacted], [redacted], test');
  expect(scrub(JSON.stringify(['with "quotes"']))).toBe('["[redacted]"]');
});

test("a named token and one of GitHub's are scrubbed unasked, and a name like them is left", () => {
  const scrub = scrubberOf({});
  expect(scrub(`Bearer ${newSecret()}, gho_${'a1'.repeat(18)}`)).toBe('Bearer [redacted], [redacted]');
  const names = `docs_${'a'.repeat(43)} cs_${'a'.repeat(50)} ghp_short`;
  expect(scrub(names)).toBe(names);
});
