// Sums up a diff for the flags that need no test run.
import type { Diff, FileDiff } from '@countersign/shared';
import type { ChangeOutline } from '../../core/model/change-outline.ts';
import { definesChecks, instructsAgents } from '../../core/patterns/check-files.ts';
import { kindOfPath, type PathKind } from '../../core/patterns/path-kinds.ts';
import { matcher, matches } from '../files/globs.ts';
import { changesDependencies } from './dependency-changes.ts';
import { changesLinterSettings } from './linter-settings.ts';
import type { ReadVersions } from './manifest-parts.ts';

const MAX_LISTED = 100;

interface OutlineSettings {
  testFiles: string[];
  scope: string[];
  /** The probes try the base's test settings, so an edit of those needs no flag. */
  isProbed: boolean;
}

interface OutlineReaders {
  readVersions: ReadVersions;
  /** Of a file that the base has: whether the change alters a script that a check runs. */
  changesCheckScript(path: string): Promise<boolean>;
}

const HASH_COMMENTS = /\.(py|rb|sh|bash|pl|r|exs?|ya?ml|toml|txt|cfg|ini|tf|nix)$|(^|\/)\.?[^./]+$/i;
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

const pathsOf = ({ path, oldPath }: FileDiff): string[] => (oldPath === null ? [path] : [path, oldPath]);

async function changesChecks(
  file: FileDiff & { kind: PathKind },
  isProbed: boolean,
  { readVersions, changesCheckScript }: OutlineReaders,
): Promise<boolean> {
  if (pathsOf(file).some(definesChecks) || (file.kind === 'test_settings' && !isProbed)) return true;
  if (await changesLinterSettings(file.path, readVersions)) return true;
  return file.status !== 'added' && changesCheckScript(file.oldPath ?? file.path);
}

export async function outlineChange(
  { from, to, files }: Diff,
  { testFiles, scope, isProbed }: OutlineSettings,
  readers: OutlineReaders,
): Promise<ChangeOutline> {
  const kindOf = (path: string): PathKind => kindOfPath(path, matches(path, testFiles));
  const changed = files
    .map((file) => ({ ...file, kind: kindOf(file.path), lines: linesOfSubstance(file) }))
    .filter(({ kind, lines, oldPath }) => kind !== 'prose' && (lines?.length !== 0 || oldPath !== null));
  const code = changed.filter(({ kind, lines }) => kind === 'code' && lines?.length !== 0);

  const [dependencyFiles, ciFiles]: [string[], string[]] = [[], []];
  for (const file of changed.filter((each) => pathsOf(each).some((path) => kindOf(path) !== 'test'))) {
    if (dependencyFiles.length < MAX_LISTED && (await changesDependencies(file, readers.readVersions)))
      dependencyFiles.push(file.path);
    if (ciFiles.length < MAX_LISTED && (await changesChecks(file, isProbed, readers)))
      ciFiles.push(file.oldPath ?? file.path);
  }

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
    ciFiles,
    ruleFiles: files
      .flatMap(pathsOf)
      .filter((path) => instructsAgents(path) && !/fixture|testdata/i.test(path))
      .slice(0, MAX_LISTED),
    dependencyFiles,
  };
}
