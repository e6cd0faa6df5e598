// Splits the change to one file into what it does to tests and what it does to code.
import type { PathKind } from '../../core/patterns/path-kinds.ts';
import { type FileVersion, lineEdits, type StoredChange, type StoredFile } from '../../workspace/commit-files.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { hasCode, hunksOfCode, undone } from './hunks.ts';
import { inlineTestFinder } from './inline-tests.ts';
import { type Mixture, testsIn, withTestsOf } from './regions.ts';
import { readSource } from './source.ts';
import { JSON_MANIFEST, testSettingsFinder, withIdleTestScripts, withJsonSettingsOf } from './test-settings.ts';

export interface ChangeWithText extends StoredChange {
  path: string;
  kind: PathKind;
  /** A missing version is empty. Null if either is no text. */
  texts: { before: string; after: string } | null;
}

export interface CodeAndTests extends ChangeWithText {
  /** The head's code with the base's tests. */
  underOldTests: FileVersion | null;
  /** The base's code with the head's tests. */
  underNewTests: FileVersion | null;
  /** It adds, edits or deletes a test. A runner's settings are none. */
  touchesTests: boolean;
  /** It edits or deletes tests or test settings that the base has. */
  changesOldTests: boolean;
  /** It holds new tests that have no place on the base, since they are attached to new code. */
  hasTestsInNewCode: boolean;
}

export interface FileHunk {
  line: number;
  undo(): FileVersion | null;
}

/** `like` with this text. A stored version is preferred, so that equal trees are known to be equal. */
function versionWith(
  { before, after, texts }: ChangeWithText,
  like: StoredFile | null,
  text: string,
): FileVersion | null {
  if (!like) return null;
  const isLike = (file: StoredFile | null): boolean => file?.path === like.path && file.mode === like.mode;
  if (isLike(after) && text === texts?.after) return after;
  return isLike(before) && text === texts?.before ? before : { path: like.path, mode: like.mode, text };
}

function mixed(
  file: ChangeWithText,
  underOld: string,
  underNew: Mixture,
  isTest: boolean,
  hadTests: boolean,
): CodeAndTests {
  const hasChanged = underOld !== file.texts?.after || (hadTests && !file.after);
  return {
    ...file,
    underOldTests: versionWith(file, file.after, underOld),
    underNewTests: versionWith(file, file.before, underNew.text),
    touchesTests: isTest && hasChanged,
    changesOldTests: hadTests && hasChanged,
    hasTestsInNewCode: isTest && hasChanged && (underNew.lacksTests || !file.before),
  };
}

/** `names` are those of the scripts, targets and variables that the test command goes through. */
export function splitFile(file: ChangeWithText, names: ReadonlySet<string>): CodeAndTests {
  const { path, kind, before, after, texts } = file;
  const whole = { ...file, touchesTests: false, changesOldTests: false, hasTestsInNewCode: false };
  if (kind === 'test' || kind === 'test_settings') {
    const changesOldTests = before !== null;
    return { ...whole, underOldTests: before, underNewTests: after, touchesTests: kind === 'test', changesOldTests };
  }
  const withoutTests = { ...whole, underOldTests: after, underNewTests: before };
  if (!texts) return withoutTests;
  if (JSON_MANIFEST.test(path)) {
    const underNew = { text: withJsonSettingsOf(texts.before, texts.after, names), lacksTests: false };
    const oldSettings = !before && path.includes('/') ? withIdleTestScripts(texts.after) : texts.before;
    return mixed(
      file,
      withJsonSettingsOf(texts.after, oldSettings, names),
      underNew,
      false,
      after !== null && before !== null,
    );
  }
  const settingsFinder = testSettingsFinder(path, names);
  const find = settingsFinder ?? (kind === 'code' ? inlineTestFinder(path) : undefined);
  if (!find) return withoutTests;
  const [old, now] = [readSource(path, texts.before), readSource(path, texts.after)];
  const [oldTests, newTests] = [testsIn(old, find), testsIn(now, find)];
  if (oldTests.join('\0') === newTests.join('\0')) return withoutTests;
  return mixed(
    file,
    withTestsOf(now, old, find).text,
    withTestsOf(old, now, find),
    !settingsFinder,
    oldTests.length > 0,
  );
}

/** A file that is added, deleted or no text is one hunk. Renaming a file, or changing its mode, is none. */
export async function hunksOf(worktree: Worktree, file: CodeAndTests): Promise<FileHunk[]> {
  const { path, kind, before, after, texts, underNewTests } = file;
  if (kind !== 'code' || before?.id === after?.id) return [];
  if (!texts || !underNewTests || !after) {
    const isCode = !texts || hasCode(readSource(path, texts.before + texts.after));
    return isCode ? [{ line: 1, undo: () => before }] : [];
  }
  const old = readSource(
    path,
    'text' in underNewTests ? underNewTests.text : underNewTests === after ? texts.after : texts.before,
  );
  const now = readSource(path, texts.after);
  return hunksOfCode(old, now, await lineEdits(worktree, underNewTests, after)).map((hunk) => ({
    line: Math.max(1, Math.min(hunk.start + 1, now.lines.length)),
    undo: () => versionWith(file, after, undone(old, now, hunk)),
  }));
}
