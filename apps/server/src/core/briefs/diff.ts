import type { Diff, FileDiff } from '@countersign/shared';
import type { Omission } from '../model/steps.ts';
import { definesChecks, instructsAgents } from '../patterns/check-files.ts';
import { isBinaryFormat, isGenerated, mayBeRun } from '../patterns/file-kinds.ts';
import { kindOfPath } from '../patterns/path-kinds.ts';
import { fileLine, listFiles, listMoves } from './file-lists.ts';
import { type BriefText, bullets, fenced, paragraphs } from './markdown.ts';

export const DIFF_LIMIT_BYTES = 256 * 1024;
const MAX_NAMED = 300;

const bytes = (text: string): number => new TextEncoder().encode(text).length;

const isPureMove = ({ patch, status }: FileDiff): boolean =>
  status === 'renamed' && /^diff .*\nsimilarity index 100%\nrename from .*\nrename to .*\n$/.test(patch ?? '');

/** Git gave no lines for it, though its name does not say that it is binary. */
const isUnreadable = ({ path, binary, patch }: FileDiff): boolean =>
  binary && !isBinaryFormat(path) && /^Binary files /m.test(patch ?? '');

/** As many whole files as fit, smallest first, and the room that is left. */
function fitting(files: FileDiff[], limit: number): { kept: FileDiff[]; room: number } {
  const sized = files.flatMap((file) => (file.patch === null ? [] : [{ file, size: bytes(file.patch) }]));
  const kept: FileDiff[] = [];
  let room = limit;
  for (const { file, size } of sized.sort((a, b) => a.size - b.size)) {
    if (size > room) break;
    room -= size;
    kept.push(file);
  }
  return { kept, room };
}

/** Room goes to hand-written edits, then to generated ones, and what is left, up to an eighth, to deletions. */
function filesToShow(edits: FileDiff[], deletions: FileDiff[], limit: number): Set<FileDiff> {
  const readable = edits.filter((file) => !isUnreadable(file));
  const source = fitting(readable.filter(isSource), limit);
  const generated = fitting(
    readable.filter((file) => !isSource(file)),
    source.room,
  );
  return new Set([...source.kept, ...generated.kept, ...fitting(deletions, Math.min(generated.room, limit / 8)).kept]);
}

const isSource = ({ path, binary }: FileDiff): boolean => !isGenerated(path) && !(binary && isBinaryFormat(path));

function patchOf(files: FileDiff[]): BriefText {
  const patch = files.map((file) => `${file.patch?.replace(/\n$/, '')}\n`).join('');
  // Many programs stop reading at a NUL.
  const note = patch.includes('\0') && 'In this diff, ␀ stands for a NUL byte.';
  return patch !== '' && paragraphs(note, fenced(patch.replaceAll('\0', '␀'), 'diff'));
}

const headed = (heading: string, list: string): BriefText => list !== '' && paragraphs(heading, list);

export function presentDiff({ from, to, files }: Diff, limit: number): { text: string; omitted: Omission } {
  if (files.length === 0) return { text: 'No file differs.', omitted: 'nothing' };
  const deletions = files.filter(({ status }) => status === 'deleted');
  const edits = files.filter((file) => file.status !== 'deleted' && !isPureMove(file));
  const shown = filesToShow(edits, deletions, limit);
  const isShown = (file: FileDiff): boolean => shown.has(file);
  const source = edits.filter((file) => isSource(file) && !isShown(file));
  const generated = edits.filter((file) => !isSource(file) && !isShown(file));
  const unshownDeletions = deletions.filter((file) => !isShown(file));
  const text = paragraphs(
    patchOf([...edits.filter(isSource), ...edits.filter((file) => !isSource(file)), ...deletions].filter(isShown)),
    headed(
      `These files are left out, as the diff is too large or they cannot be shown as text. Read them in the worktree, or with \`git diff --text ${from} ${to} -- <file>\`:`,
      bullets(source.map(fileLine)),
    ),
    headed('These generated or binary files are left out:', listFiles(generated, limit)),
    headed('These files are deleted, and their lines are not shown:', listFiles(unshownDeletions, limit / 4)),
    headed('These files are moved, with no change to their content:', listMoves(files.filter(isPureMove), limit / 8)),
  );
  if (source.length > 0) return { text, omitted: 'source' };
  // Of a binary program the diff has only the name.
  const unread = [...generated, ...edits.filter(({ binary }) => binary)];
  if (unread.some(({ path }) => mayBeRun(path))) return { text, omitted: 'generated_code' };
  return { text, omitted: generated.length > 0 ? 'generated' : 'nothing' };
}

/** Changes that could make checks pass for the wrong reason. */
export function suspiciousChanges(
  { files }: Diff,
  isTestFile: (path: string) => boolean,
  commands: string[],
): string[] {
  const words = new Set(
    commands.flatMap((command) => command.split(/[\s"']+/)).map((word) => word.replace(/^\.\//, '')),
  );
  return files
    .flatMap(({ path, oldPath, status }) => {
      const name = JSON.stringify(path);
      if (status === 'deleted' && isTestFile(path)) return `The test file ${name} is deleted.`;
      if (oldPath !== null && isTestFile(oldPath) && !isTestFile(path))
        return `The test file ${JSON.stringify(oldPath)} is renamed to ${name}, which is no test's name.`;
      if (instructsAgents(path)) return `${name} is ${status}, and instructs the agents of later runs.`;
      const mayHoldChecks = ['manifest', 'test_settings'].includes(kindOfPath(path, false));
      return definesChecks(path) || mayHoldChecks || words.has(path)
        ? `${name} is ${status}, and may define how checks run.`
        : [];
    })
    .slice(0, MAX_NAMED);
}
