import type { TranscriptPage } from '@countersign/shared';
import type { StepKey } from '../core/model/jobs.ts';
import { readBrief, readTranscript } from '../execution/step-files.ts';
import type { Home } from '../home.ts';
import { prunedNotice } from './step-folders.ts';

/** A pruned transcript is one notice that says so, which every client shows as it shows any other. */
export async function transcriptOf(home: Home, key: StepKey, offset: number, limit: number): Promise<TranscriptPage> {
  const page = await readTranscript(home, key, offset, limit);
  const notice = page.total === 0 ? prunedNotice(home, key) : null;
  return notice ? { offset: page.offset, total: 1, entries: page.offset === 0 && limit > 0 ? [notice] : [] } : page;
}

export async function briefOf(home: Home, key: StepKey): Promise<string | null> {
  return (await readBrief(home, key)) ?? prunedNotice(home, key)?.text ?? null;
}
