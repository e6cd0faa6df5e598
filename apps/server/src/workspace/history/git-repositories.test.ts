import { chmodSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { Repository } from '../../../../../test/executor/rig.ts';
import { repositories } from './git-repositories.ts';

let dir: string;
let repo: Repository;

beforeEach(() => {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'history-')));
  repo = new Repository(join(dir, 'the repo'), { PATH: process.env.PATH, HOME: dir });
  return () => rmSync(dir, { recursive: true });
});

test('locates the base from a subfolder, a link, a branch, a tag and a detached HEAD', async () => {
  const base = repo.commit({ 'src/a': '1' });
  repo.git('branch', '-m', 'trunk');
  repo.git('tag', '-am', 'First', 'v1');
  repo.git('branch', 'src');
  symlinkSync(repo.path, join(dir, 'link'));
  const at = (baseRef) => ({ repo: repo.path, base, baseRef });
  expect(await repositories.locate(join(dir, 'link', 'src'), undefined)).toEqual(at('trunk'));
  expect(await repositories.locate(repo.path, 'src')).toEqual(at('src'));
  expect(await repositories.locate(repo.path, 'v1')).toEqual(at(null));
  expect(await repositories.locate(repo.path, base.slice(0, 10))).toEqual(at(null));
  repo.git('checkout', '-q', '--detach');
  expect(await repositories.locate(repo.path, undefined)).toEqual(at(null));
});

test('refuses by name what is no repository, has no commit, or is no base', async () => {
  await expect(repositories.locate(dir, undefined)).rejects.toThrow(/not a git repository/);
  await expect(repositories.locate(join(dir, 'absent'), undefined)).rejects.toThrow(/no such folder/);
  await expect(repositories.locate(repo.path, undefined)).rejects.toThrow(/no commit yet/);
  repo.commit({ a: '1' });
  for (const base of ['nope', '--all', 'main..main', '^main', 'main^@', 'main:a', 'a', '']) {
    await expect(repositories.locate(repo.path, base)).rejects.toMatchObject({
      kind: 'invalid',
      message: expect.stringContaining(`"${base}"`),
    });
  }
});

test('finds a tip loose or packed, also from a linked worktree', async () => {
  const head = repo.commit();
  repo.git('worktree', 'add', '-q', '--detach', join(dir, 'linked'));
  expect(await repositories.tip(join(dir, 'linked'), 'main')).toBe(head);
  repo.git('pack-refs', '--all');
  expect([await repositories.tip(repo.path, 'main'), await repositories.tip(repo.path, 'gone')]).toEqual([head, null]);
});

test('reads the files that exist at a commit, through links', async () => {
  symlinkSync('AGENTS.md', join(repo.path, 'CLAUDE.md'));
  symlinkSync('/etc/hosts', join(repo.path, 'outside'));
  const commit = repo.commit({ 'AGENTS.md': 'règles\n', 'docs/a b': '' });
  const files = await repositories.readFiles(repo.path, commit, [
    'absent 12',
    'outside',
    'docs',
    'CLAUDE.md',
    'docs/a b',
  ]);
  expect(files).toEqual({ 'CLAUDE.md': 'règles\n', 'docs/a b': '' });
});

test('gives each file its own patch, whatever its kind of change', async () => {
  const from = repo.commit({ gone: '1\n', 'link-to-be': '1\n', mode: '1\n', old: 'same\ntext\n', 'z "é"': '1\n' });
  for (const name of ['gone', 'link-to-be', 'old']) rmSync(join(repo.path, name));
  symlinkSync('mode', join(repo.path, 'link-to-be'));
  chmodSync(join(repo.path, 'mode'), 0o755);
  const to = repo.commit({ binary: '\0\0\0', new: 'same\ntext\n', 'z "é"': 'diff --git a/x b/x\n日本\n' });

  const { files } = await repositories.diff(repo.path, from, to);
  expect(
    files.map((file) => [file.path, file.oldPath, file.status, file.additions, file.deletions, file.binary]),
  ).toEqual([
    ['binary', null, 'added', 0, 0, true],
    ['gone', null, 'deleted', 0, 1, false],
    ['link-to-be', null, 'modified', 1, 1, false],
    ['mode', null, 'modified', 0, 0, false],
    ['new', 'old', 'renamed', 0, 0, false],
    ['z "é"', null, 'modified', 2, 1, false],
  ]);
  expect(files.at(-1).patch).toMatch(/^diff --git .*\+日本\n$/s);
  expect(files.map(({ patch }) => patch).join('')).toBe(
    `${repo.git('-c', 'core.quotePath=false', 'diff', from, to)}\n`,
  );
  expect((await repositories.diff(repo.path, to, to)).files).toEqual([]);
  await expect(repositories.diff(repo.path, '--output=x', to)).rejects.toMatchObject({ kind: 'invalid' });
  await expect(repositories.diff(repo.path, 'abcdef12', to)).rejects.toMatchObject({ kind: 'invalid' });
});

test('lists a huge file without its patch, and keeps the small ones around it', async () => {
  const from = repo.commit();
  const many = Object.fromEntries(Array.from({ length: 700 }, (_, n) => [`many/${n}`, `${n}\n`]));
  const to = repo.commit({ a: '1\n', huge: 'line\n'.repeat(400_000), ...many });
  const { files } = await repositories.diff(repo.path, from, to);
  expect(files[1]).toMatchObject({ path: 'huge', additions: 400_000, patch: null });
  expect(files.filter(({ path, patch }) => patch?.startsWith(`diff --git a/${path} `))).toHaveLength(701);
});

test('reads source as text though git takes it for binary', async () => {
  const from = repo.commit({ '.gitattributes': '*.sql -diff\n' });
  const wide = Buffer.from('Write-Host "wide"\n', 'utf16le').toString();
  const to = repo.commit({
    '[a].js': "const NUL = '\0';\n",
    'b.sql': 'drop table a;\n',
    'c.ps1': wide,
    'd.bin': 'echo "a script" #\0\n',
  });
  expect((await repositories.diff(repo.path, from, to)).files).toMatchObject([
    { binary: false, additions: 1, patch: expect.stringContaining('+const NUL') },
    { binary: false, additions: 1, patch: expect.stringContaining('+drop table') },
    { binary: true, patch: expect.stringContaining('Binary files') },
    { binary: false, patch: expect.stringContaining('+echo') },
  ]);
});

test('keeps the patch of an edit after megabytes of deletions', async () => {
  const names = Array.from({ length: 20 }, (_, n) => `a/${n}`);
  const from = repo.commit(Object.fromEntries(names.map((name) => [name, `${name.padEnd(999)}\n`.repeat(450)])));
  rmSync(join(repo.path, 'a'), { recursive: true });
  const to = repo.commit({ z: `${'edit'.padEnd(999)}\n`.repeat(450) });
  expect((await repositories.diff(repo.path, from, to)).files.at(-1).patch).toContain('+edit');
});
