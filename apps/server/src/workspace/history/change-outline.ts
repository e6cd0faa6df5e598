// Sums up a diff for the flags that need no test run.
import type { Diff, FileDiff } from '@countersign/shared';
import type { ChangeOutline } from '../../core/model/change-outline.ts';
import { kindOfPath, type PathKind } from '../../core/patterns/path-kinds.ts';
import { matcher, matches } from '../files/globs.ts';
import { changesDependencies, type ReadVersions } from './dependency-changes.ts';

const MAX_LISTED = 100;

const CI_FILE =
  /^\.(github\/(workflows|actions)|gitlab\/ci|(forgejo|gitea)\/workflows|ci|circleci|buildkite|woodpecker|husky)\/|^(\.(gitlab-ci|travis|drone|woodpecker|cirrus|pre-commit-config)|(azure|bitbucket)-pipelines|\.?appveyor|cloudbuild|lefthook)\.ya?ml$|(^|\/)(Jenkinsfile|countersign\.yaml)$/;
const HASH_COMMENTS = /\.(py|rb|sh|bash|pl|r|exs?|ya?ml|toml|txt|cfg|ini|tf|nix)$|(^|\/)[^./]+$/i;
const DASH_COMMENTS = /\.(sql|lua|hs|elm)$/;
const INLINE_TEST =
  /^(#\[(cfg\(test\)|(\w+::)*test\b)|>>> |test ".*\{$|(debug_)?assert(_eq|_ne)!\(|if \(import\.meta\.vitest)/;
const SKIP =
  /^(@(pytest\.mark\.(skip|xfail)|unittest\.(skip|expectedFailure)|Disabled|Ignore)|#\[ignore|\[Ignore|pytestmark\b|(t\.Skip|pytest\.skip|self\.skipTest|this\.skip|\$this->markTestSkipped)\w*\(|(it|test|describe)\.only\()/;
const IMPORT = /^((import|from|use|using|require(_relative)?|#include) |(const|let|var) [^=]+= require\()/;

function commentIn(path: string): RegExp {
  if (HASH_COMMENTS.test(path)) return /^#(?!!)/;
  return DASH_COMMENTS.test(path) ? /^--/ : /^(\/\/|\/\*(?!.*\*\/.)|\*( |\/?$)|<!--(?!.*-->.))/;
}

/** The lines with one of these signs that are neither blank nor comments. Null if the patch does not show them. */
function linesOfSubstance({ path, patch, binary }: FileDiff, sign = /^[+-]/): string[] | null {
  if (patch === null || binary) return null;
  const comment = commentIn(path);
  const lines = patch.split('\n');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  return (firstHunk < 0 ? [] : lines.slice(firstHunk))
    .filter((line) => sign.test(line))
    .map((line) => line.slice(1).trim())
    .filter((line) => line !== '' && !comment.test(line));
}

/** Lines that were only moved, indented or given a comma are not lost. */
function losesLines(file: FileDiff): boolean {
  const [removed, added] = [/^-/, /^\+/].map((sign) =>
    linesOfSubstance(file, sign)?.map((line) => line.replace(/[,;]$/, '')),
  );
  if (!removed) return file.status !== 'added';
  const kept = new Set(added);
  return removed.some((line) => /\w/.test(line) && !IMPORT.test(line) && !kept.has(line));
}

const addsSkip = (file: FileDiff): boolean =>
  file.status !== 'added' && (linesOfSubstance(file, /^\+/) ?? []).some((line) => SKIP.test(line));

export async function outlineChange(
  { from, to, files }: Diff,
  { testFiles, scope }: { testFiles: string[]; scope: string[] },
  readVersions: ReadVersions,
): Promise<ChangeOutline> {
  const pathsOf = ({ path, oldPath }: FileDiff): string[] => (oldPath === null ? [path] : [path, oldPath]);
  const kindOf = (path: string): PathKind => kindOfPath(path, matches(path, testFiles));
  const changed = files
    .map((file) => ({ ...file, kind: kindOf(file.path), lines: linesOfSubstance(file) }))
    .filter(({ kind, lines, oldPath }) => kind !== 'prose' && (lines?.length !== 0 || oldPath !== null));
  const code = changed.filter(({ kind, lines }) => kind === 'code' && lines?.length !== 0);

  const dependencyFiles: string[] = [];
  for (const file of changed.filter(({ kind }) => kind !== 'test'))
    if (dependencyFiles.length < MAX_LISTED && (await changesDependencies(file, readVersions)))
      dependencyFiles.push(file.path);

  return {
    head: to,
    base: from,
    codeFiles: code.length,
    codeLines: code.reduce((sum, file) => sum + (file.lines?.length ?? file.additions + file.deletions), 0),
    touchesTests: changed.some(({ kind, lines }) => kind === 'test' || lines?.some((line) => INLINE_TEST.test(line))),
    rewrittenTests: changed
      .filter((file) => kindOf(file.oldPath ?? file.path) === 'test')
      .filter((file) => file.kind !== 'test' || losesLines(file) || addsSkip(file))
      .map(({ path, oldPath }) => oldPath ?? path)
      .slice(0, MAX_LISTED),
    missesScope:
      scope.length > 0 &&
      !scope.some((path) => /^[./]*$/.test(path)) &&
      files.length > 0 &&
      !files.flatMap(pathsOf).some(matcher(scope)),
    ciFiles: changed
      .flatMap(pathsOf)
      .filter((path) => CI_FILE.test(path) && kindOf(path) !== 'test')
      .slice(0, MAX_LISTED),
    dependencyFiles,
  };
}
