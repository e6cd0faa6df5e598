import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished } from 'vitest';
import { licencesOf, packagesOf, requireNodeSupport } from '../../scripts/bundled-packages.js';
import { test } from '../support/index.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-package-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Makes a package, and finds it again from a file inside it. */
function bundled(manifest: object, files: Record<string, string> = {}) {
  const folder = join(scratchFolder(), 'node_modules/outer/node_modules/@scope/inner');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: '@scope/inner', version: '1.0.0', ...manifest }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return packagesOf([join(folder, 'lib/a.js'), join(folder, 'lib/b.js'), join(ROOT, 'apps/own.ts')]);
}

describe('a bundled package', () => {
  test.each(['>=22', '>=20.20', '^18 || >=22'])('is refused if it needs Node %s', (node) => {
    expect(() => requireNodeSupport(bundled({ engines: { node } }), '>=20.19')).toThrow(
      `@scope/inner@1.0.0 needs Node ${node}`,
    );
  });

  test.each([undefined, '>= 18', '^20.19.0 || >=22.12.0'])('is accepted if it needs Node %s', (node) => {
    expect(() => requireNodeSupport(bundled({ engines: { node } }), '>=20.19')).not.toThrow();
  });

  test('brings its licence and notice files, or else the standard text of its licence', () => {
    expect(licencesOf(bundled({}, { 'LICENSE.md': 'Terms', NOTICE: 'Credits' }))).toMatch(
      /^=+\n@scope\/inner@1\.0\.0\n\nTerms\n\nCredits\n$/,
    );
    expect(licencesOf(bundled({ license: 'MIT', author: { name: 'Ada' } }))).toMatch(
      /licence MIT, by Ada.*Permission is hereby granted/s,
    );
  });

  test('is refused if it states no licence', () => {
    expect(() => licencesOf(bundled({}))).toThrow('@scope/inner@1.0.0 has no licence file');
  });
});

test.each([
  // Direct and indirect dependencies.
  ['server', ['fastify', 'zod', 'drizzle-orm', 'cookie', 'content-type', 'content-disposition']],
  // Scripts, a lazily loaded grammar, styles and fonts.
  ['dashboard', ['react', 'scheduler', '@shikijs/langs', 'tailwindcss', 'uplot', '@fontsource-variable/inter']],
])('the build has the licences of what the %s bundles', (part, names) => {
  const sections = read(`dist/licenses/${part}.txt`).split(/^={80}\n/m);
  for (const name of names)
    expect(
      sections.find((text) => text.startsWith(`${name}@`)),
      name,
    ).toMatch(/copyright/i);
  expect(sections.filter((text) => /^(vitest|better-sqlite3|@countersign\/\w+)@/.test(text))).toEqual([]);
});

test('the package ships the licences, and a changelog that has its version', () => {
  // A copy without scripts is packed, because `prepare` would rebuild the dist/ that other tests are running.
  const { name, version, files } = JSON.parse(read('package.json'));
  const copy = scratchFolder();
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ name, version, files }));
  for (const path of ['.gitignore', 'LICENSE', 'CHANGELOG.md', 'dist/licenses'])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), npm_config_update_notifier: 'false' };
  const [packed] = JSON.parse(
    execFileSync('npm', ['pack', '--dry-run', '--json'], { cwd: copy, env, encoding: 'utf8' }),
  );
  expect(packed.files.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['LICENSE', 'CHANGELOG.md', 'dist/licenses/server.txt', 'dist/licenses/dashboard.txt']),
  );
  expect(read('CHANGELOG.md')).toContain(`\n## ${version}\n`);
});
