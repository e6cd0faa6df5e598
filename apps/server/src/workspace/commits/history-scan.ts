// Applies the guard's rules to commits that exist. A file that a later commit removes is pushed all the same.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '@countersign/shared/wording';
import type { HistoryFinding } from '../../core/model/results.ts';
import { type GitOptions, git } from '../git.ts';
import { commonDirOf } from '../layout.ts';
import { Baseline, type KnownSecrets, MAX_FILE_BYTES, SecretSearch } from './guard.ts';
import { isProvisional } from './provisional.ts';

interface NewBlob {
  id: string;
  path: string;
  size: number;
}

const LFS_POINTER = /^version https:\/\/git-lfs\S+\n(?:ext-.*\n)*oid sha256:((\w\w)(\w\w)\w{60})\n/;
const MAX_POINTER_BYTES = 1024;

async function newBlobs(repository: GitOptions, range: string[]): Promise<NewBlob[]> {
  const input = `${await git(['rev-list', '--objects', ...range], repository)}\n`;
  const format = '--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)';
  const listing = await git(['cat-file', '--buffer', format], { ...repository, input });
  return [...listing.matchAll(/^blob (\w+) (\d+) (.*)$/gm)].map(([, id = '', size, path = '']) => ({
    id,
    path,
    size: Number(size),
  }));
}

/** Passes each blob to `take` in pieces, as git gives them. Only the last piece of a blob is `isLast`. */
async function readBlobs(
  repository: GitOptions,
  blobs: NewBlob[],
  take: (blob: NewBlob, piece: Buffer, isLast: boolean) => void,
): Promise<void> {
  // Git puts a line with the id before each blob, and a newline after it.
  let [index, offset] = [0, 0];
  const onOutput = (chunk: Buffer): void => {
    for (let at = 0, blob = blobs[index]; blob && at < chunk.length; blob = blobs[index]) {
      const header = blob.id.length + 1;
      const left = header + blob.size + 1 - offset;
      const part = chunk.subarray(at, at + left);
      take(blob, part.subarray(Math.max(0, header - offset)), part.length === left);
      at += part.length;
      [index, offset] = part.length === left ? [index + 1, 0] : [index, offset + part.length];
    }
  };
  const input = blobs.map(({ id }) => `${id}\n`).join('');
  if (blobs.length > 0)
    await git(['cat-file', '--buffer', '--batch=%(objectname)'], { ...repository, input, onOutput });
}

async function scanBlobs(
  repository: GitOptions,
  blobs: NewBlob[],
  secrets: KnownSecrets,
  baseline: Baseline,
): Promise<HistoryFinding[]> {
  const suspects: { blob: NewBlob; search: SecretSearch; lfsObject: string | null }[] = [];
  let [search, small] = [new SecretSearch(secrets), ''];
  await readBlobs(repository, blobs, (blob, piece, isLast) => {
    search.add(piece);
    if (blob.size <= MAX_POINTER_BYTES) small += piece.toString('latin1');
    if (!isLast) return;
    search.add(Buffer.from(blob.path));
    const [, oid, first = '', second = ''] = LFS_POINTER.exec(small) ?? [];
    const lfsObject = oid ? join(commonDirOf(repository.cwd) ?? '', 'lfs', 'objects', first, second, oid) : null;
    if (search.found.length > 0 || lfsObject) suspects.push({ blob, search, lfsObject });
    [search, small] = [new SecretSearch(secrets), ''];
  });

  const findings: HistoryFinding[] = [];
  for (const { blob, search, lfsObject } of suspects) {
    if (lfsObject && existsSync(lfsObject)) await search.addFile(lfsObject);
    const text = await baseline.objectionToSecrets(blob.path, search.found);
    if (text) findings.push({ id: blob.id, text });
  }
  return findings;
}

async function scanMessages(
  repository: GitOptions,
  range: string[],
  secrets: KnownSecrets,
  baseline: Baseline,
): Promise<HistoryFinding[]> {
  const log = await git(['log', '-z', '--no-show-signature', '--format=%H %T %B', ...range], repository);
  const findings: HistoryFinding[] = [];
  for (const [, id = '', tree = '', message = ''] of log.matchAll(/(\w+) (\w+) ([^\0]*)\0/g)) {
    const name = `commit ${shortHash(id)}`;
    const text = await baseline.objectionToSecrets(`The message of ${name}`, secrets.findIn(Buffer.from(message)));
    if (text) findings.push({ id, text });
    else if (isProvisional({ tree, message }))
      findings.push({
        id,
        text: `The provisional ${name} skipped the hooks or its signature, and others build on it.`,
      });
  }
  return findings;
}

/** What may not be delivered among the commits up to `tip` that none of `known` has. No text gives a secret away. */
export async function scanHistory(
  repository: GitOptions,
  tip: string,
  known: string[],
  secrets: KnownSecrets,
): Promise<HistoryFinding[]> {
  // Replacement refs are not pushed, so they must hide nothing here.
  const options = { ...repository, env: { ...repository.env, GIT_NO_REPLACE_OBJECTS: '1' } };
  const baseline = new Baseline(options, [...new Set(known)]);
  const range = [tip, '--not', ...known, '--'];
  const findings = await scanMessages(options, range, secrets, baseline);
  const toRead: NewBlob[] = [];
  for (const blob of await newBlobs(options, range)) {
    const text = blob.size > MAX_FILE_BYTES ? await baseline.objectionToSize(blob.path, blob.size) : null;
    if (text) findings.push({ id: blob.id, text });
    else toRead.push(blob);
  }
  findings.push(...(await scanBlobs(options, toRead, secrets, baseline)));
  return findings.map(({ id, text }) => ({ id, text: secrets.scrub(text) }));
}
