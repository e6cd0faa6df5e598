// Finds out how a repository writes its commit messages.
import { join } from 'node:path';
import { clip } from '@countersign/shared/wording';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { CommitStyle } from '../../core/model/commit-style.ts';
import { readPlainFile } from '../files/plain-file.ts';
import { type GitOptions, git } from '../git.ts';

const SUBJECTS = 12;
const SUBJECT_LENGTH = 120;
const RULES_LENGTH = 2500;

const SCRIPTS = ['.js', '.cjs', '.mjs', '.ts', '.cts', '.mts'];
const SETTINGS = [
  ...['', '.json', '.yaml', '.yml', ...SCRIPTS].map((ending) => `.commitlintrc${ending}`),
  ...SCRIPTS.map((ending) => `commitlint.config${ending}`),
  ...['.gitlint', 'committed.toml', 'cog.toml', '.cz.toml', '.conform.yaml'],
];
const TEMPLATES = ['.gitmessage', '.gitmessage.txt'];
const GUIDES = ['CONTRIBUTING.md', '.github/CONTRIBUTING.md', 'docs/CONTRIBUTING.md'];
const ASKS_FOR_CONVENTIONAL =
  /config-(conventional|angular)|conventional[-_]commits|['"]conventional['"]|^\s*conventional:/m;

const Package = z.object({ commitlint: z.record(z.string(), z.unknown()) });

/** Every run from one base shares the reading. */
const subjectsByBase = new LRUCache<string, string[]>({ max: 64 });

/** Countersign's own commits are left out, or it would learn its style from itself. */
async function recentSubjects(repository: GitOptions, base: string): Promise<string[]> {
  const known = subjectsByBase.get(base);
  if (known) return known;
  const filter = ['--no-merges', '--invert-grep', '--basic-regexp', '--grep=^Countersign-Run: '];
  const log = await git(
    ['log', `-${SUBJECTS}`, ...filter, '--no-show-signature', '--format=%s', base, '--'],
    repository,
  );
  const subjects = log.split('\n').filter(Boolean);
  subjectsByBase.set(base, subjects);
  return subjects;
}

function commitlintIn(manifest: string): string | null {
  try {
    const settings = Package.safeParse(JSON.parse(manifest)).data?.commitlint;
    return settings ? JSON.stringify(settings, null, 2) : null;
  } catch {
    // A manifest that is no JSON has no settings, and the install says what is wrong with it.
    return null;
  }
}

/** The sections of a Markdown guide whose heading speaks of commits. */
const aboutCommits = (guide: string): string =>
  guide
    .split(/^(?=#{1,6} )/m)
    .filter((part) => /^#.*\bcommit/i.test(part))
    .join('');

/** Like `countersign.yaml`, the rules are read from the user's checkout. */
export async function readCommitStyle(
  repository: GitOptions,
  base: string,
  scrub: (text: string) => string,
): Promise<CommitStyle> {
  const read = (paths: string[], part: (text: string) => string | null = (text) => text): [string, string][] =>
    paths.flatMap((path): [string, string][] => {
      const text = part(readPlainFile(join(repository.cwd, path)) ?? '')?.trim();
      return text ? [[path, text]] : [];
    });
  const settings = [...read(SETTINGS), ...read(['package.json'], commitlintIn)];
  const rules = [...settings, ...read(TEMPLATES), ...read(GUIDES, aboutCommits)];
  return {
    subjects: (await recentSubjects(repository, base)).map((subject) => clip(scrub(subject), SUBJECT_LENGTH)),
    rules: Object.fromEntries(rules.map(([path, text]) => [path, clip(scrub(text), RULES_LENGTH)])),
    requiresConventional: settings.some(([path, text]) => path === 'cog.toml' || ASKS_FOR_CONVENTIONAL.test(text)),
  };
}
