import { posix } from 'node:path';
import type { Finding, FindingSource } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { RunRecord } from '../../core/model/run.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';

const CONTEXT_LINES = 2;
const LINE_CHARS = 400;
/** As in `total.ts:12`, `total.ts:12:3`, `total.ts:12-14` and `total.ts#L12`. */
const LINE_SUFFIX = /(?::|#L)([1-9]\d{0,8})(?:[:-]L?\d+)?$/;

type Located = Pick<Finding, 'id' | 'file' | 'line'>;

/** The paths in the repository that a reviewer may have meant, the likeliest first. */
function candidatesFor(file: string): string[] {
  const readings = [file, file.replace(LINE_SUFFIX, '')].flatMap((written) => {
    const path = posix.normalize(written.replace(/^file:\/\//, ''));
    if (!path.startsWith('/')) return [path, path.replace(/^[ab]\//, '')];
    // The reviewer's checkout may have been anywhere, on any machine.
    const parts = path.split('/').slice(1);
    return parts.map((_, index) => parts.slice(index).join('/'));
  });
  return [...new Set(readings)].filter((path) => path !== '' && !/^\.\.?(\/|$)|\0/.test(path));
}

function excerptOf(text: string | undefined, line: number | null): FindingSource['excerpt'] {
  if (!text || line === null || text.includes('\0')) return [];
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  if (line > lines.length) return [];
  const start = Math.max(0, line - 1 - CONTEXT_LINES);
  return lines
    .slice(start, line + CONTEXT_LINES)
    .map((each, index) => ({ line: start + index + 1, text: clip(each, LINE_CHARS) }));
}

async function sourcesAt(
  git: Repositories,
  run: RunRecord,
  head: string,
  findings: Located[],
): Promise<FindingSource[]> {
  const paths = [...new Set(findings.flatMap(({ file }) => candidatesFor(file ?? '')))];
  const atHead = await git.readFiles(run.repo, head, paths);
  // A finding may be about a file that the run deleted.
  const missing = paths.filter((path) => !Object.hasOwn(atHead, path));
  const atBase = await git.readFiles(run.repo, run.base, missing);
  const texts = new Map(Object.entries(atHead));
  return findings.flatMap(({ id, file, line: given }) => {
    const path = candidatesFor(file ?? '').find((each) => texts.has(each) || Object.hasOwn(atBase, each));
    if (!file || !path) return [];
    const suffix = file.endsWith(path) ? undefined : LINE_SUFFIX.exec(file)?.[1];
    const line = given ?? (suffix ? Number(suffix) : null);
    return { finding: id, path, line, excerpt: excerptOf(texts.get(path), line) };
  });
}

/** Where each finding points. One that names no file of the repository is left out. */
export async function findingSources(git: Repositories, run: RunRecord): Promise<FindingSource[]> {
  const located = run.review.findings.filter(({ file }) => file !== null);
  const sources: FindingSource[] = [];
  for (const head of new Set(located.map((finding) => finding.head))) {
    const raisedThere = located.filter((finding) => finding.head === head);
    sources.push(...(await sourcesAt(git, run, head, raisedThere)));
  }
  return sources;
}
