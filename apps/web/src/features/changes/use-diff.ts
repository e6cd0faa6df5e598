import { type FileDiff, WORKTREE } from '@countersign/shared';
import { fileChangeNotes, hasMixedLineEnds } from '@countersign/shared/wording';
import { type FileDiffMetadata, processFile } from '@pierre/diffs';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { api } from '../../live/client.ts';

export interface ChangedFile extends Omit<FileDiff, 'status'> {
  /** An unchanged file is listed only for a finding. */
  status: FileDiff['status'] | 'unchanged';
  /** Null for a binary file, or one too large to show. */
  parsed: FileDiffMetadata | null;
  /** What changed besides its lines. */
  changeNotes: string[];
}

const SLICE_MS = 8;
const WORKTREE_REFRESH_MS = 3000;
const CONTROL_PICTURES = 0x2400;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being looked for
const HIDDEN = /[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** Whoever reviews code must see the characters that could make it read differently than it runs. */
export function revealHidden(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20
      ? String.fromCharCode(CONTROL_PICTURES + code)
      : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}

/** git prints a file that became a link, or the reverse, as a deletion and an addition. The viewer takes one patch. */
function asOnePatch(patch: string): string {
  const [deletion = '', addition] = patch.split(/^(?=diff --git )/m);
  if (addition === undefined) return patch;
  const hunk = (part: string): string[] => /^@@ -(\S+) \+(\S+) @@\n(.*)/ms.exec(part) ?? [];
  const [, oldRange = '0,0', , removed = ''] = hunk(deletion);
  const [, , newRange = '0,0', added = ''] = hunk(addition);
  return `${patch.split('\n', 1)[0]}\n@@ -${oldRange} +${newRange} @@\n${removed}${added}`;
}

function displayed(patch: string): string {
  return revealHidden(asOnePatch(hasMixedLineEnds(patch) ? patch.replaceAll('\r\n', '<CR>\n') : patch));
}

let parsedCount = 0;

function parse(file: FileDiff): ChangedFile {
  const { patch, binary } = file;
  const parsed = patch && !binary && processFile(displayed(patch), { isGitDiff: true, cacheKey: `${parsedCount++}` });
  return { ...file, parsed: parsed || null, changeNotes: fileChangeNotes(file).map(revealHidden) };
}

/** Parses in slices of time, so that hundreds of files do not freeze the page. A file that is `known` is kept. */
async function loadDiff(id: string, from: string, to: string, known: ChangedFile[] = []): Promise<ChangedFile[]> {
  const diff = await api.runs.diff.query({ id, from, to });
  const before = new Map(known.map((file) => [file.path, file]));
  const files: ChangedFile[] = [];
  let sliceEnd = 0;
  for (const file of diff.files) {
    if (performance.now() > sliceEnd) {
      await new Promise((resolve) => setTimeout(resolve));
      sliceEnd = performance.now() + SLICE_MS;
    }
    const same = before.get(file.path);
    files.push(same?.patch === file.patch ? same : parse(file));
  }
  return files.length === known.length && files.every((file, index) => file === known[index]) ? known : files;
}

export function useDiff(id: string, from: string, to: string): UseQueryResult<ChangedFile[]> {
  return useQuery({
    queryKey: ['diff', id, from, to],
    queryFn: ({ client, queryKey }) => loadDiff(id, from, to, client.getQueryData(queryKey)),
    // What lies between two commits never changes, not even across a reconnect.
    ...(to === WORKTREE ? { refetchInterval: WORKTREE_REFRESH_MS } : { staleTime: 'static' }),
    structuralSharing: false,
  });
}
