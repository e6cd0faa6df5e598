import { expect, test } from 'vitest';
import { concealerOfRun, withoutUrlLogins } from './concealer.ts';

const ofCommands = (...verify) => concealerOfRun([{ setup: [], verify, test: null, env: {} }]);

test.for([
  ['npm run typecheck', 'npm run typecheck'],
  ['./scripts/check.sh --all', './scripts/check.sh --all'],
  ['npm test -- --key=abc', 'npm test (hidden 1)'],
  ['KEY=abc npm test', '(hidden 1)'],
  ['mysql -pabc', 'mysql (hidden 1)'],
  ['make\n"login" abc', '(hidden 1)'],
  [`echo ${'long '.repeat(20_000)}abc`, 'echo (hidden 1)'],
])('command %# is shown only as far as it is plain', ([command, shown]) => {
  const conceal = ofCommands(command);
  expect([conceal(command), conceal(JSON.stringify([command]))]).toEqual([shown, JSON.stringify([shown])]);
});

test('commands that begin alike stay apart, and a word of one is hidden where a program repeats it', () => {
  const conceal = ofCommands('probe src/totals.js', 'probe "Bearer made-up-key"');
  expect(conceal('probe src/totals.js; probe "Bearer made-up-key"')).toBe('probe (hidden 1); probe (hidden 2)');
  expect(conceal('src/totals.js: made-up-key was refused')).toBe('src/totals.js: (hidden) was refused');
});

test('a URL loses its login, with or without a password', () => {
  expect(withoutUrlLogins('https://key@a.example/x ssh://me:p@ss@b.example https://c.example/@me')).toBe(
    'https://(hidden)@a.example/x ssh://(hidden)@b.example https://c.example/@me',
  );
});
