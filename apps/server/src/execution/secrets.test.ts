import { expect, test } from 'vitest';
import { newSecret } from '../access/secrets.ts';
import { scrubberFor, secretsIn, secretsInDotenv } from './secrets.ts';

test('secrets are told from other variables', () => {
  const secret = {
    OPENAI_API_KEY: 'a',
    NPM_TOKEN: 'b',
    DB_PASSWORD: 'c',
    AWS_SECRET_ACCESS_KEY: '/d+d/d',
    HTTPS_PROXY: 'http://me:e@proxy',
  };
  const plain = {
    GIT_AUTHOR_NAME: 'Me',
    KEYBOARD: 'us',
    MAX_OUTPUT_TOKENS: '10000000',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/me/key.json',
  };
  expect(secretsIn({ ...secret, ...plain })).toEqual(['a', 'b', 'c', '/d+d/d', 'e']);
});

test('a .env file gives up its secrets, quoted or not', () => {
  const text = 'PORT=1\nexport API_KEY="a b"\nDB=postgres://me:c@db/app\n# OLD_KEY=d\nTOKEN=e # mine';
  expect(secretsInDotenv(text)).toEqual(['a b', 'c', 'e']);
});

test('a secret is scrubbed whole, by the line and inside JSON, and a short one is left', () => {
  const scrub = scrubberFor(['made-up-key', 'made-up-key-longer', 'first line\nsecond line', 'with "quotes"', 'test']);
  expect(scrub('made-up-key-longer, second line, test')).toBe('[redacted], [redacted], test');
  expect(scrub(JSON.stringify(['with "quotes"']))).toBe('["[redacted]"]');
});

test("a named token and one of GitHub's are scrubbed unasked, and a name like them is left", () => {
  const scrub = scrubberFor([]);
  expect(scrub(`Bearer ${newSecret()}, gho_${'a1'.repeat(18)}`)).toBe('Bearer [redacted], [redacted]');
  const names = `docs_${'a'.repeat(43)} cs_${'a'.repeat(50)} ghp_short`;
  expect(scrub(names)).toBe(names);
});
