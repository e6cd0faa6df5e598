// Removes the folders of ended steps, and remembers that it did, so that a missing transcript is not taken for an empty one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TranscriptEntry } from '@countersign/shared';
import { z } from 'zod';
import type { StepKey } from '../core/model/jobs.ts';
import { stepFile } from '../execution/step-files.ts';
import type { Home } from '../home.ts';
import { removeTree } from '../workspace/files/folders.ts';
import { readJson, writeAtomically } from '../workspace/files/json-file.ts';

export const PRUNED_NOTE = 'pruned.json';

/** When each step's transcript was pruned. */
const PrunedNote = z.record(z.string(), z.string()).catch({});

const noteFile = (home: Home, runId: string): string => join(home.steps(runId), PRUNED_NOTE);

export const hasRecords = (home: Home, key: StepKey): boolean =>
  existsSync(stepFile(home, key, 'transcript.index')) || existsSync(stepFile(home, key, 'brief.md'));

export async function removeStepFolders(home: Home, runId: string, stepIds: string[]): Promise<void> {
  const at = new Date().toISOString();
  const note = PrunedNote.parse(readJson(noteFile(home, runId)));
  for (const stepId of stepIds) if (hasRecords(home, { runId, stepId })) note[stepId] = at;
  // The note comes last, as a full disk has no room for it before.
  for (const stepId of stepIds) await removeTree(home.step(runId, stepId));
  writeAtomically(noteFile(home, runId), note);
}

/** What stands in place of a pruned step's brief and transcript. Null for any other step. */
export function prunedNotice(home: Home, { runId, stepId }: StepKey): TranscriptEntry | null {
  const at = PrunedNote.parse(readJson(noteFile(home, runId)))[stepId];
  if (at === undefined) return null;
  return { kind: 'notice', at, text: `This step's brief and transcript were pruned on ${at.slice(0, 10)}.` };
}
