import { expect, test } from 'vitest';
import { isRuleFile } from '../../core/patterns/check-files.ts';
import { readHouseRules } from './house-rules.ts';

async function rulesOf(files, changed = []) {
  const read = async (paths) =>
    Object.fromEntries(paths.flatMap((path) => (path in files ? [[path, files[path]]] : [])));
  return Object.keys(await readHouseRules(Object.keys(files).filter(isRuleFile), changed, read));
}

test("each CLI's files count in the top folder and on the way to a changed file, outer ones first", async () => {
  const top = [
    'AGENTS.md',
    'AGENTS.override.md',
    'CLAUDE.md',
    '.claude/CLAUDE.md',
    '.claude/rules/a/b.md',
    'GEMINI.md',
  ];
  const nested = ['app/.claude/CLAUDE.md', 'app/(pay)/AGENTS.md'];
  const others = ['app/other/AGENTS.md', 'ap/CLAUDE.md', 'app/(pay)/deep/CLAUDE.md', 'README.md', 'MY-AGENTS.md'];
  const files = Object.fromEntries([...nested, ...top, ...others].map((path) => [path, 'A rule.']));
  expect(await rulesOf(files, ['app/(pay)/total.ts'])).toEqual([...top, ...nested]);
});

test('a rule that names its paths counts when one of them changed', async () => {
  const scoped = (paths) => `---\npaths: ${paths}\n---\nA rule.`;
  const files = {
    '.claude/rules/listed.md': scoped('\n  - "src/**/*.{ts,tsx}"'),
    '.claude/rules/commas.md': scoped('docs/**, src/{api,db}'),
    '.claude/rules/unreadable.md': scoped('['),
    '.claude/rules/other.md': scoped('docs/**'),
  };
  expect(await rulesOf(files, ['src/api/a.ts'])).toEqual(Object.keys(files).slice(0, 3));
});

test('imports are followed from the importing file, five deep, but not in code or out of the repository', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`docs/${n}.md`, `@./${n + 1}.md @../CLAUDE.md`]));
  const files = {
    'CLAUDE.md': 'See @docs/1.md, and @my\\ notes.\n`@code.md` me@code.md @../code.md @/code.md\n```\n@code.md\n```',
    'my notes': '',
    'code.md': '',
    ...chain,
  };
  expect((await rulesOf(files)).sort()).toEqual(['CLAUDE.md', ...Object.keys(chain).slice(0, 5), 'my notes']);
});
