import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { newSecret } from '../access/secrets.ts';
import { workFor } from '../engines/testing/work.ts';
import { Home } from '../home.ts';
import { parseConfig } from '../settings/files.ts';
import { allowedVariables } from './environment.ts';
import { scrubberFor, scrubberForJob, scrubberForMachine, secretVariablesOf } from './secrets.ts';

const home = new Home(mkdtempSync(join(tmpdir(), 'secrets-')));
afterAll(() => rmSync(home.root, { recursive: true }));

const scrubberOf = (env) => scrubberFor({ home, env, withheld: [] });
const survivors = (scrub, texts: string[]) => texts.filter((text) => scrub(text) !== '[redacted]');

function dotenvScrubber(text: string) {
  writeFileSync(join(home.root, '.env.local'), text);
  return scrubberFor({ home, env: {}, withheld: [], copied: { repo: home.root, copy: ['.env.local', '.env'] } });
}

test('secrets are told from other variables', () => {
  const secret = { OPENAI_API_KEY: 'made-up-a', DB_PASSWORD: 'made-up-b', AWS_SECRET_ACCESS_KEY: '/made+up/c' };
  const plain = {
    GIT_AUTHOR_NAME: 'Some Author',
    KEYBOARD: 'us-international',
    MAX_OUTPUT_TOKENS: '10000000',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/me/key.json',
  };
  const scrub = scrubberOf({ ...secret, ...plain, HTTPS_PROXY: 'http://me:made-up-d@proxy' });
  expect(survivors(scrub, [...Object.values({ ...secret, ...plain }), 'made-up-d'])).toEqual(Object.values(plain));
});

test('jobs and notifications are scrubbed of the same secrets of the machine, which no step gets', () => {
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
  const forJob = scrubberForJob({ workplace, work: workFor(machine.agents.mine) }, { home, env, withheld });

  const secrets = [...Object.values(env), 'made-up-admin', 'made-up-agent'];
  expect(survivors(forJob, [...secrets, 'made-up-run'])).toEqual([]);
  expect(survivors(scrubberForMachine(machine, home, env), secrets)).toEqual([]);
  expect(allowedVariables(env, { passEnv: Object.keys(env), withheld })).toEqual({ NPM_TOKEN: 'made-up-npm' });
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
