import type { Diff, FileDiff } from '@countersign/shared';
import { bullets, fenced, paragraphs } from './markdown.ts';

export const DIFF_LIMIT_BYTES = 256 * 1024;
const MAX_NAMED = 300;

const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.lockb?)$|\.(min\.(js|css)|map|snap|pb\.go|generated\.\w+)$|(^|\/)(dist|vendor|generated|__generated__|__snapshots__)\//;

const CHECK_DEFINITIONS =
  /(^|\/)(package\.json|countersign\.yaml|[Mm]akefile|justfile|Cargo\.toml|pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini|conftest\.py|\.gitattributes|\.gitlab-ci\.yml|tsconfig[^/]*\.json|biome\.jsonc?|\.eslintrc[^/]*|(jest|vitest|eslint|playwright)\.config\.\w+)$|^\.(github\/workflows|ci|circleci|husky)\//;

const bytes = (text: string): number => new TextEncoder().encode(text).length;

/** Whole files only. What people wrote is kept before what was generated, and small before large. */
function fitting(files: FileDiff[], limit: number): Set<FileDiff> {
  const sized = files.flatMap((file) =>
    file.patch === null ? [] : [{ file, size: bytes(file.patch), generated: Number(GENERATED.test(file.path)) }],
  );
  const kept = new Set<FileDiff>();
  let room = limit;
  for (const { file, size } of sized.sort((a, b) => a.generated - b.generated || a.size - b.size)) {
    if (size > room) continue;
    room -= size;
    kept.add(file);
  }
  return kept;
}

export function presentDiff({ from, to, files }: Diff, limit: number): { text: string; truncated: boolean } {
  if (files.length === 0) return { text: 'No file differs.', truncated: false };
  const kept = fitting(files, limit);
  const omitted = files.filter((file) => !kept.has(file));
  const patch = files.flatMap((file) => (kept.has(file) ? `${file.patch?.replace(/\n$/, '')}\n` : [])).join('');
  const names = omitted
    .slice(0, MAX_NAMED)
    .map(
      ({ path, status, additions, deletions }) => `${JSON.stringify(path)} (${status}, +${additions} −${deletions})`,
    );
  const notice =
    omitted.length > 0 &&
    paragraphs(
      `The diff is too large to show whole. These files are left out; read them in the worktree, or with \`git diff ${from} ${to} -- <file>\`:`,
      bullets(omitted.length > MAX_NAMED ? [...names, `and ${omitted.length - MAX_NAMED} more`] : names),
    );
  return { text: paragraphs(patch !== '' && fenced(patch, 'diff'), notice), truncated: omitted.length > 0 };
}

/** Changes that could make checks pass for the wrong reason. */
export function suspiciousChanges(
  { files }: Diff,
  isTestFile: (path: string) => boolean,
  commands: string[],
): string[] {
  const isRun = (path: string): boolean =>
    commands.some((command) => command.split(/[\s"']+/).some((word) => word.replace(/^\.\//, '') === path));
  return files
    .slice(0, 5000)
    .flatMap(({ path, oldPath, status }) => {
      const name = JSON.stringify(path);
      if (status === 'deleted' && isTestFile(path)) return `The test file ${name} is deleted.`;
      if (oldPath !== null && isTestFile(oldPath) && !isTestFile(path))
        return `The test file ${JSON.stringify(oldPath)} is renamed to ${name}, which is no test's name.`;
      return CHECK_DEFINITIONS.test(path) || isRun(path) ? `${name} is ${status}, and may define how checks run.` : [];
    })
    .slice(0, MAX_NAMED);
}
