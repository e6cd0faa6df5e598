import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Home } from '../../../home.ts';
import { readTranscript, stepFile } from '../../step-files.ts';
import { TranscriptCopy } from './transcript-copy.ts';

test('a copy goes on after the last entry that a crash left whole', async () => {
  const home = new Home(mkdtempSync(join(tmpdir(), 'transcript-')));
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  const key = { runId: 'run', stepId: 'work.1' };
  const entry = (text: string) => ({ kind: 'text' as const, text, at: new Date().toISOString() });
  mkdirSync(home.step(key.runId, key.stepId), { recursive: true });

  new TranscriptCopy(home, key).append([entry('é'), entry('two')]);
  appendFileSync(stepFile(home, key, 'transcript.jsonl'), '{"kind":"te');
  appendFileSync(stepFile(home, key, 'transcript.index'), 'x');
  new TranscriptCopy(home, key).append([entry('three')]);
  expect((await readTranscript(home, key, 0, 10)).entries.map(({ text }) => text)).toEqual(['é', 'two', 'three']);
});
