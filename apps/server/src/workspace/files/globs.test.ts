import { globProblem } from '@countersign/shared';
import picomatch from 'picomatch';
import { expect, test, vi } from 'vitest';
import { matcher, matches, matchesFromTop } from './globs.ts';

vi.mock('picomatch', async (original) => ({ default: vi.fn((await original()).default) }));

const SIGNS = [...' !"#$%&\'()+,-.:;<=>@[\\]^_`{|}~\n\té日🙂'];
const NAMES = [
  ...['(auth)', '[id]', '[user-id]', '[...slug]', '[[...slug]]', '(.)photo', '@modal', '{{name}}', '{a,b}', '(a|b)'],
  ...['c++', '+(a)', '!(a)', 'a (1)', '$id.edit', '[a', '1..3'],
  ...SIGNS.flatMap((sign) => [`${sign}a`, `a${sign}b`, `a${sign}`, `a${sign}${sign}b`]),
];

test.for(NAMES)('the name %j stands for itself', (name) => {
  for (const glob of [`${name}/**`, `${name}/*.ts`, `**/${name}/page.ts`, '**/page.ts', '*/*'])
    expect(matches(`${name}/page.ts`, [glob]), glob).toBe(true);
  expect(matches(`app/${name}`, [name])).toBe(true);
  expect(matches(`app/${name}/deep/page.ts`, ['app/**'])).toBe(true);
  expect(matches('other/page.ts', [`${name}/**`])).toBe(name === '!(a)');
});

test.for([
  ['app/(auth)/**', 'app/(auth)/login/page.ts', 'app/auth/page.ts'],
  ['!notes.md', 'docs/!notes.md', 'docs/other.md'],
  ['app/(shop)/[id]/*.{ts,tsx}', 'app/(shop)/[id]/page.tsx', 'app/(shop)/[id]/page.js'],
  ['app/[...slug]/*.[jt]s', 'app/[...slug]/page.js', 'app/[...slug]/page.cs'],
  ['app/(shop)/*.+(js|ts)', 'app/(shop)/page.ts', 'app/shop/page.ts'],
  ['**/?(*.)+(spec|test).[jt]s?(x)', 'src/a.test.tsx', 'src/a.tsx'],
  ['{src,lib/core}/**', 'lib/core/.hidden', 'lib/a'],
  ['v[0-9]/?.md', 'v1/a.md', 'v1/ab.md'],
  ['[!a].md', 'b.md', 'a.md'],
  ['app/\\[id\\]/*', 'app/[id]/a', 'app/i/a'],
  ['./src/*', 'src/a', 'src/a/b'],
  ['caf\u00e9/**', 'cafe\u0301/menu', 'cafe/menu'],
])('%s names %s and not %s', ([glob, named, other]) => {
  expect([matches(named, [glob]), matches(other, [glob])]).toEqual([true, false]);
});

test.for([
  `${'*a'.repeat(20)}b`,
  `${'**/a/'.repeat(20)}b`,
  `${'{a,a}'.repeat(30)}b`,
  `${'?(a)'.repeat(30)}b`,
  `${'{a,a,a,a,a,a,a,a,a}'.repeat(9)}b`,
  `${'!(b)'.repeat(9)}b`,
  '+(a|aa)b',
  '*(*a)b',
  'a'.repeat(2000),
])('a glob that could take too long is named, and then stands only for itself (%#)', (glob) => {
  expect(globProblem(glob)).not.toBeNull();
  const paths = ['a'.repeat(200), 'a/'.repeat(100), glob];
  expect(paths.map((path) => matchesFromTop(path, glob))).toEqual([false, false, true]);
});

test.for([
  'apps/*/src/**/__tests__/**/*.{test,spec}.{js,jsx,ts,tsx}',
  '**/{*.js,*.ts,*.tsx,*.jsx,*.css,*.test.*,*.spec.*}',
  '**/?(*.)+(spec|test).[jt]s?(x)',
  'v+([0-9]).+([0-9])/**',
])('%s is within the limits', (glob) => expect(globProblem(glob)).toBeNull());

test('a glob is compiled once for all files, however many globs there are', () => {
  const folders = Array.from({ length: 600 }, (_, n) => `private/d${n}`);
  const files = Array.from({ length: 50 }, (_, n) => `src/f${n}.ts`);
  const globs = folders.flatMap((folder) => [`${folder}/*.js`, `${folder}/*.ts`]);
  vi.mocked(picomatch).mockClear();
  expect([...files, 'private/d599/key'].filter(matcher(folders))).toEqual(['private/d599/key']);
  expect(files.filter((file) => matches(file, globs))).toEqual([]);
  expect(picomatch).toHaveBeenCalledTimes(2400);
});
