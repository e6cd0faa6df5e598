// The files in a step's folder. They can be read whether or not the runner and the server are alive.

import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import type { TranscriptEntry, TranscriptPage } from '@countersign/shared';
import type { StepKey } from '../core/model/jobs.ts';
import { StepResult } from '../core/model/results.ts';
import { hasCode } from '../error-code.ts';
import type { Home } from '../home.ts';
import { readJson } from '../workspace/files/json-file.ts';

/**
 * `claim.json` says that the step was launched, and by which runner. `progress.json` holds what is needed to recover it
 * if that runner dies. `transcript.index` holds the offset at which each line of the transcript ends.
 */
export type StepFile =
  'brief.md' | 'claim.json' | 'progress.json' | 'result.json' | 'transcript.jsonl' | 'transcript.index';

export const OFFSET_BYTES = 4;
const PAGE_BYTES = 4 << 20;

export const nameOf = ({ runId, stepId }: StepKey): string => `${runId}/${stepId}`;

export const stepFile = (home: Home, key: StepKey, file: StepFile): string =>
  join(home.step(key.runId, key.stepId), file);

export function readResult(home: Home, key: StepKey): StepResult | null {
  return StepResult.safeParse(readJson(stepFile(home, key, 'result.json'))).data ?? null;
}

async function withFile<T>(path: string, read: (file: FileHandle) => Promise<T>): Promise<T | null> {
  const file = await open(path).catch((error) => {
    if (hasCode(error, 'ENOENT', 'ENAMETOOLONG')) return null;
    throw error;
  });
  try {
    return file && (await read(file));
  } finally {
    await file?.close();
  }
}

async function readRange(file: FileHandle, from: number, to: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(to - from), 0, to - from, from);
  return buffer.subarray(0, bytesRead);
}

export function readBrief(home: Home, key: StepKey): Promise<string | null> {
  return withFile(stepFile(home, key, 'brief.md'), (file) => file.readFile('utf8'));
}

/**
 * Reads a page through the index, without scanning the transcript. A negative `start` counts from the end. A page of
 * very long entries holds fewer than `limit`.
 */
export async function readTranscript(home: Home, key: StepKey, start: number, limit: number): Promise<TranscriptPage> {
  const page = await withFile(stepFile(home, key, 'transcript.index'), async (index) => {
    const total = Math.floor((await index.stat()).size / OFFSET_BYTES);
    const offset = start < 0 ? Math.max(total + start, 0) : start;
    const end = Math.min(offset + limit, total);
    if (end <= offset) return { offset, total, entries: [] };

    const bytes = await readRange(index, Math.max(offset - 1, 0) * OFFSET_BYTES, end * OFFSET_BYTES);
    const ends = Array.from({ length: bytes.length / OFFSET_BYTES }, (_, n) => bytes.readUInt32LE(n * OFFSET_BYTES));
    const from = offset === 0 ? 0 : (ends.shift() ?? 0);
    const to = ends.findLast((at) => at - from <= PAGE_BYTES) ?? from;
    const text = await withFile(stepFile(home, key, 'transcript.jsonl'), (file) => readRange(file, from, to));
    const lines = (text?.toString() ?? '').split('\n').slice(0, -1);
    return { offset, total, entries: lines.map((line): TranscriptEntry => JSON.parse(line)) };
  });
  return page ?? { offset: Math.max(start, 0), total: 0, entries: [] };
}
