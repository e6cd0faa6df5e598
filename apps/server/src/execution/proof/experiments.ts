// Works out, from git alone, which trees the probes of a change need.
import { kindOfPath, type PathKind } from '../../core/patterns/path-kinds.ts';
import { CommitFiles, changedFiles, type FileVersion, type StoredChange } from '../../workspace/commit-files.ts';
import { matches } from '../../workspace/files/globs.ts';
import { decodePath } from '../../workspace/files/raw-paths.ts';
import { GITLINK } from '../../workspace/git-output.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { type KindOf, kindsByUse } from './kinds-by-use.ts';
import { type ChangeWithText, type CodeAndTests, hunksOf, splitFile } from './split-file.ts';
import { findTestScripts } from './test-scripts.ts';
import { type Variant, variantWith } from './variant.ts';

export interface Hunk {
  file: string;
  line: number;
  /** Its file holds new tests that cannot be put on the base. */
  holdsNewTests: boolean;
  undone(): Variant;
}

/** The base's code under the new tests, and under its own. Only if the second passes does the first say anything. */
export interface Comparison {
  newTests: Variant;
  ownTests: Variant;
}

export interface Experiments {
  base: Variant;
  oldTests: Variant;
  /** To be tried in order. Empty if no test was touched. */
  newTests: Comparison[];
  hunks: Hunk[];
  changedTests: string[];
  changesDependencies: boolean;
  /** It changes how the tests are run, and not only which there are. */
  changesSettings: boolean;
  /** False if the base has no tests, or lacks a file or script that the command names. */
  baseHasTests: boolean;
}

export interface Subject {
  base: string;
  head: string;
  command: string;
  testFiles: string[];
  signal: AbortSignal;
}

const PLACEHOLDER = /(^|\/)(\.[^/]+|__init__\.py)$/;
/** A file that the command goes through is a test, unless its name says that it holds settings. */
const KIND_OF_SCRIPT: Partial<Record<PathKind, PathKind>> = { test_settings: 'test_settings', other: 'test_settings' };
const DEPENDENCY_LIST =
  /(^|\/)([^/]*[.-]lock(b|\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum|requirements[\w.-]*\.txt|Pipfile|Gemfile|[^/]+\.gemspec|pnpm-workspace\.yaml)$/;

const namesDependencies = ({ kind, path }: CodeAndTests): boolean => kind === 'manifest' || DEPENDENCY_LIST.test(path);
const pathOf = ({ before, after }: StoredChange): string => after?.path ?? before?.path ?? '';

function classifier(testFiles: string[]): KindOf {
  const kinds = new Map<string, PathKind>();
  return (path) => {
    const kind = kinds.get(path) ?? kindOfPath(decodePath(path), matches(decodePath(path), testFiles));
    kinds.set(path, kind);
    return kind;
  };
}

/** A file that moves into the tests, or out of them, counts as one deleted and one added. */
function withKinds(changes: StoredChange[], kindOf: KindOf): Omit<ChangeWithText, 'texts'>[] {
  return changes
    .flatMap(({ before, after }) =>
      before && after && kindOf(before.path) !== kindOf(after.path)
        ? [
            { before, after: null },
            { before: null, after },
          ]
        : { before, after },
    )
    .map((file) => {
      const [path, isSubmodule] = [pathOf(file), (file.after ?? file.before)?.mode === GITLINK];
      return { ...file, path, kind: isSubmodule && kindOf(path) === 'code' ? 'other' : kindOf(path) };
    });
}

async function withTexts(
  files: Omit<ChangeWithText, 'texts'>[],
  base: CommitFiles,
  head: CommitFiles,
): Promise<ChangeWithText[]> {
  const wanted = new Set(
    files.filter(({ kind, path }) => kind === 'code' || kind === 'manifest' || path.endsWith('.npmrc')),
  );
  await base.load([...wanted].flatMap(({ before }) => before?.path ?? []));
  await head.load([...wanted].flatMap(({ after }) => after?.path ?? []));
  const read = async (file: Omit<ChangeWithText, 'texts'>): Promise<ChangeWithText> => {
    if (!wanted.has(file)) return { ...file, texts: null };
    const before = file.before ? await base.text(file.before.path) : '';
    const after = file.after ? await head.text(file.after.path) : '';
    return { ...file, texts: before === null || after === null ? null : { before, after } };
  };
  return Promise.all(files.map(read));
}

/**
 * The head's dependencies come first: a test that fails only for want of a new package proves nothing. The base's own
 * follow, for code that cannot do with the head's, and stand alone where changing them may be the fix.
 */
function comparisons(files: CodeAndTests[], changesCode: boolean): Comparison[] {
  const variant = (pick: (file: CodeAndTests) => FileVersion | null): Variant =>
    variantWith(files.map((file) => [file, pick(file)]));
  const asTheBase = { newTests: variant((file) => file.underNewTests), ownTests: variant((file) => file.before) };
  const withNewPackages = {
    newTests: variant((file) => (namesDependencies(file) ? file.after : file.underNewTests)),
    ownTests: variant((file) => (namesDependencies(file) ? file.underOldTests : file.before)),
  };
  return changesCode ? [withNewPackages, asTheBase] : [asTheBase];
}

/** Time may run out, so the files take turns. Whole new ones come last, as something nearly always misses them. */
async function hunksIn(worktree: Worktree, files: CodeAndTests[], signal: AbortSignal): Promise<Hunk[]> {
  const found: { turn: number; hunk: Hunk }[] = [];
  for (const file of files) {
    signal.throwIfAborted();
    const shared = { file: decodePath(file.path), holdsNewTests: file.hasTestsInNewCode };
    for (const [place, { line, undo }] of (await hunksOf(worktree, file)).entries()) {
      const hunk = { ...shared, line, undone: () => variantWith([[file, undo()]]) };
      found.push({ turn: file.before ? place : Number.MAX_SAFE_INTEGER, hunk });
    }
  }
  return found.sort((a, b) => a.turn - b.turn).map(({ hunk }) => hunk);
}

function experimentsOn(files: CodeAndTests[], hunks: Hunk[], hasTests: boolean, isNewCommand: boolean): Experiments {
  return {
    base: variantWith(files.map((file) => [file, file.before])),
    oldTests: variantWith(files.map((file) => [file, file.underOldTests])),
    newTests: files.some(({ touchesTests }) => touchesTests) ? comparisons(files, hunks.length > 0) : [],
    hunks,
    // To give a repository its first tests, and a script that runs them, weakens nothing.
    changedTests: files.flatMap(({ changesOldTests, before }) =>
      hasTests && changesOldTests && before ? decodePath(before.path) : [],
    ),
    changesDependencies: files.some((file) => namesDependencies(file) && file.underOldTests !== file.before),
    changesSettings: files.some((file) => !file.touchesTests && file.underOldTests !== file.after),
    baseHasTests: hasTests && !isNewCommand,
  };
}

/** Whether the command names a file or folder that only the head has. */
function namesNewPath(command: string, base: CommitFiles, head: CommitFiles): boolean {
  const has = ({ paths }: CommitFiles, name: string): boolean =>
    paths.some((path) => path === name || path.startsWith(`${name}/`));
  const names = (command.match(/[\w.-]*[./][\w./-]*/g) ?? []).map((word) => word.replace(/^\.\/|\/$/g, ''));
  return names.some((name) => has(head, name) && !has(base, name));
}

export async function planExperiments(worktree: Worktree, subject: Subject): Promise<Experiments> {
  const changes = await changedFiles(worktree, subject.base, subject.head);
  const base = await CommitFiles.list(worktree, subject.base);
  const head = await CommitFiles.list(worktree, subject.head);
  const kindByName = classifier(subject.testFiles);
  const old = await findTestScripts(subject.command, base, kindByName);
  const now = await findTestScripts(subject.command, head, kindByName);
  // What the base has as code stays code, or a change could hide it by having a script name it.
  const isScript = (path: string): boolean => old.files.has(path) || (now.files.has(path) && !base.has(path));
  const paths = changes.flatMap(({ before, after }) => [before?.path ?? [], after?.path ?? []].flat());
  const kindOf = await kindsByUse(
    [...new Set(paths)]
      .filter((path) => !isScript(path))
      .map((path) => ({ path, commit: base.has(path) ? base : head })),
    (path) => (isScript(path) ? (KIND_OF_SCRIPT[kindByName(path)] ?? 'test') : kindByName(path)),
  );

  const names = new Set([...old.names, ...now.names]);
  const files = (await withTexts(withKinds(changes, kindOf), base, head)).map((file) => splitFile(file, names));
  const hasTests =
    base.paths.some((path) => kindOf(path) === 'test' && !PLACEHOLDER.test(path)) ||
    files.some((file) => file.touchesTests && file.changesOldTests && !PLACEHOLDER.test(file.path));
  const isNewCommand =
    namesNewPath(subject.command, base, head) || [...now.entryPoints].some((name) => !old.entryPoints.has(name));
  return experimentsOn(files, await hunksIn(worktree, files, subject.signal), hasTests, isNewCommand);
}
