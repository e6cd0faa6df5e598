// What a diff's added and removed lines do not show of a change.
import type { FileDiff } from '../views/diff.ts';

const EXECUTABLE = '100755';
const LINK = '120000';
const KINDS: Record<string, string> = { [LINK]: 'symbolic link', '160000': 'submodule' };
const kindOf = (mode: string): string => KINDS[mode] ?? 'file';

/** The lines of a patch's hunks, each with its sign. */
function hunkLines(patch: string | null): string[] {
  let inHunk = false;
  return (patch ?? '').split('\n').filter((line) => {
    const isHeader = line.startsWith('@@') || line.startsWith('diff ');
    if (isHeader) inHunk = line.startsWith('@@');
    return inHunk && !isHeader && line !== '';
  });
}

/** Those of the lines with one of the signs that have a line end. */
const withEnds = (lines: string[], signs: string): string[] =>
  lines.filter((line, index) => signs.includes(line.charAt(0)) && !lines[index + 1]?.startsWith('\\'));

function endsOf(lines: string[]): 'LF' | 'CRLF' | 'mixed' | null {
  if (lines.length === 0) return null;
  const count = lines.filter((line) => line.endsWith('\r')).length;
  if (count === 0) return 'LF';
  return count === lines.length ? 'CRLF' : 'mixed';
}

/** Whether some lines of the patch end in CRLF and others do not, so that each must show which. */
export const hasMixedLineEnds = (patch: string): boolean =>
  patch.includes('\r\n') && endsOf(withEnds(hunkLines(patch), '+- ')) === 'mixed';

function modeNote({ oldMode, newMode, patch }: FileDiff): string | null {
  if (newMode === null) return oldMode && oldMode in KINDS ? `Was a ${kindOf(oldMode)}` : null;
  const target = newMode === LINK && hunkLines(patch).find((line) => line.startsWith('+'));
  const now = `${newMode === EXECUTABLE ? 'executable ' : ''}${kindOf(newMode)}${target ? ` to ${target.slice(1)}` : ''}`;
  if (oldMode === null) return now === 'file' ? null : `New ${now}`;
  if (kindOf(oldMode) !== kindOf(newMode)) return `Changed from ${kindOf(oldMode)} to ${now}`;
  if (newMode in KINDS) return `A ${now}`;
  if (oldMode === newMode) return null;
  return `${newMode === EXECUTABLE ? 'Made executable' : 'No longer executable'} (${oldMode} to ${newMode})`;
}

function lineEndNote(lines: string[]): string | null {
  const [before, after] = [endsOf(withEnds(lines, '- ')), endsOf(withEnds(lines, '+ '))];
  if (after === null || after === (before ?? 'LF')) return null;
  if (after === 'mixed') return 'Line ends are now a mix of LF and CRLF';
  return before === null ? 'Lines end in CRLF' : `Line ends changed from ${before} to ${after}`;
}

function lastLineNote(lines: string[]): string | null {
  const lacksEnd = (sign: string): boolean =>
    lines.some((line, index) => line.startsWith('\\') && lines[index - 1]?.startsWith(sign));
  if (lacksEnd('+') === lacksEnd('-')) return null;
  return lacksEnd('+') ? 'The last line lost its line end' : 'The last line gained a line end';
}

/** Changes of mode, links and line ends, each in a few words. */
export function fileChangeNotes(file: FileDiff): string[] {
  const { oldMode, newMode, patch } = file;
  const isPlainFile = [oldMode, newMode].every((mode) => mode === null || !(mode in KINDS));
  const lines = isPlainFile && newMode !== null ? hunkLines(patch) : [];
  return [modeNote(file), lineEndNote(lines), oldMode && lastLineNote(lines)].flatMap((note) => note || []);
}
