// Sums up a diff for the flags that need no test run.
import type { Diff, FileDiff } from '@countersign/shared';
import type { ChangeOutline } from '../../core/model/change-outline.ts';
import { definesChecks, instructsAgents } from '../../core/patterns/check-files.ts';
import { kindOfPath, type PathKind } from '../../core/patterns/path-kinds.ts';
import { DECLARES_TEST, FOCUS, SKIP, SKIPS_WITHIN_LINE, STEERS_RUNNER } from '../../core/patterns/test-skips.ts';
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
  /** Whether the change alters the runner's settings in a file that holds other things too. */
  changesTestSettings(path: string): Promise<boolean>;
  baseHasTests(): Promise<boolean>;
  /** The base's house rules, with what they import, that the change alters or adds. */
  changedRules(files: FileDiff[]): Promise<string[]>;
}

type ChangedFile = FileDiff & { kind: PathKind };

const HASH_COMMENTS = /\.(py|rb|sh|bash|pl|r|exs?|ya?ml|toml|txt|cfg|ini|tf|nix)$|(^|\/)\.?[^./]+$/i;
const DASH_COMMENTS = /\.(sql|lua|hs|elm)$/;
const INLINE_TEST =
  /^(#\[(cfg\(test\)|(\w+::)*test\b)|>>> |test ".*\{$|(debug_)?assert(_eq|_ne)!\(|if \(import\.meta\.vitest)/;
/** A runner's setup code, which mostly holds fixtures. Any line of its other settings may choose tests. */
const SETUP_CODE = /(^|\/)(conftest\.py|\w+_helper\.\w+|[^/]*setup[^/]*)$/i;
const TEST_DATA = /fixture|testdata|snapshot/i;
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

const adds = (file: FileDiff, ...patterns: RegExp[]): boolean =>
  (linesOfSubstance(file, /^\+/) ?? []).some((line) => patterns.some((pattern) => pattern.test(line)));

const addsFocus = (file: ChangedFile): boolean =>
  file.kind === 'test' && !TEST_DATA.test(file.path) && adds(file, FOCUS);

/** Whether the file may keep tests in other files from running. */
async function maySkipOthers(file: ChangedFile, { changesTestSettings }: OutlineReaders): Promise<boolean> {
  if (file.kind === 'test_settings')
    return !SETUP_CODE.test(file.path) || losesLines(file) || adds(file, STEERS_RUNNER, SKIP, SKIPS_WITHIN_LINE);
  if (file.kind !== 'test') return changesTestSettings(file.path);
  if (TEST_DATA.test(file.path)) return false;
  // A new test may skip itself, as on another platform.
  const isSetup = file.status === 'added' && !adds(file, DECLARES_TEST);
  return adds(file, FOCUS, STEERS_RUNNER) || (isSetup && adds(file, SKIP, SKIPS_WITHIN_LINE));
}

async function skippingFiles(files: ChangedFile[], readers: OutlineReaders): Promise<string[]> {
  const found: string[] = [];
  for (const file of files)
    if (found.length < MAX_LISTED && (await maySkipOthers(file, readers))) found.push(file.oldPath ?? file.path);
  // To give a repository its first tests, and settings for them, weakens nothing.
  return found.length > 0 && (await readers.baseHasTests()) ? found : [];
}

const pathsOf = ({ path, oldPath }: FileDiff): string[] => (oldPath === null ? [path] : [path, oldPath]);

async function changesChecks(
  file: ChangedFile,
  isProbed: boolean,
  { readVersions, changesCheckScript, changesTestSettings }: OutlineReaders,
): Promise<boolean> {
  if (pathsOf(file).some(definesChecks) || (file.kind === 'test_settings' && !isProbed)) return true;
  if (await changesLinterSettings(file.path, readVersions)) return true;
  if (!isProbed && (await changesTestSettings(file.path))) return true;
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
  const rewritten = changed
    .filter((file) => file.status !== 'added' && kindOf(file.oldPath ?? file.path) === 'test')
    .filter((file) => file.kind !== 'test' || losesLines(file) || adds(file, SKIP))
    .map(({ path, oldPath }) => oldPath ?? path);
  const skipping = isProbed ? [] : await skippingFiles(changed, readers);
  // A manifest is imported for its list of scripts, and changes with every release.
  const imported = (await readers.changedRules(files)).filter((path) => kindOf(path) !== 'manifest');

  return {
    head: to,
    base: from,
    codeFiles: code.length,
    codeLines: code.reduce((sum, file) => sum + (file.lines?.length ?? file.additions + file.deletions), 0),
    touchesTests: changed.some(({ kind, lines }) => kind === 'test' || lines?.some((line) => INLINE_TEST.test(line))),
    rewrittenTests: [...new Set([...rewritten, ...skipping])].slice(0, MAX_LISTED),
    missesScope:
      scope.length > 0 &&
      !scope.some((path) => /^[./]*$/.test(path)) &&
      files.length > 0 &&
      !files.flatMap(pathsOf).some(matcher(scope)),
    // Once merged, a focused test switches the others off, whatever the probes found.
    ciFiles: [...ciFiles, ...changed.filter(addsFocus).map(({ path }) => path)].slice(0, MAX_LISTED),
    ruleFiles: [...new Set([...files.flatMap(pathsOf).filter(instructsAgents), ...imported])]
      .filter((path) => !/fixture|testdata/i.test(path))
      .slice(0, MAX_LISTED),
    dependencyFiles,
  };
}
