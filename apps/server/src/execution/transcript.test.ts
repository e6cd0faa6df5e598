import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { Home } from '../home.ts';
import { readBrief, readTranscript } from './step-files.ts';
import { TranscriptWriter } from './transcript.ts';

const key = { runId: 'run', stepId: 'work.1/try.1' };
let home: Home;

beforeEach(() => {
  home = new Home(mkdtempSync(join(tmpdir(), 'transcript-')));
  mkdirSync(home.step(key.runId, key.stepId), { recursive: true });
  return () => rmSync(home.root, { recursive: true });
});

function record(count: number, textOf: (n: number) => string) {
  const transcript = new TranscriptWriter(home, key, String, () => {});
  for (let n = 0; n < count; n++) transcript.add('output', textOf(n));
  transcript.close();
}

const texts = async (offset, limit) => (await readTranscript(home, key, offset, limit)).entries.map(({ text }) => text);

test('a step that said nothing has an empty transcript and no brief', async () => {
  expect([await readTranscript(home, key, 0, 10), await readBrief(home, key)]).toEqual([
    { offset: 0, total: 0, entries: [] },
    null,
  ]);
});

test('any page of 100,000 entries can be read', async () => {
  record(100_000, (n) => `é\n${n}`);
  expect([await texts(0, 2), await texts(1, 1), await texts(99_999, 50)]).toEqual([
    ['é\n0', 'é\n1'],
    ['é\n1'],
    ['é\n99999'],
  ]);
  expect(await readTranscript(home, key, 200_000, 5)).toMatchObject({ total: 100_000, entries: [] });
});

test('a negative offset counts from the end, and stops at the start', async () => {
  record(3, String);
  expect(await readTranscript(home, key, -2, 10)).toMatchObject({ offset: 1, entries: [{ text: '1' }, { text: '2' }] });
  expect(await texts(-1000, 2)).toEqual(['0', '1']);
});

test('entries, pages and the whole are capped, and say what was cut', async () => {
  record(600, () => 'x'.repeat(65_000));
  const { total, entries } = await readTranscript(home, key, 0, 1000);
  expect(entries.length).toBeLessThan(100);
  expect(entries[0].text).toMatch(/x… \[1,000 more characters were cut\]$/);
  expect(await texts(total - 2, 2)).toEqual([
    expect.stringContaining('is full'),
    expect.stringContaining(`${602 - total} entries were left out`),
  ]);
});

test('of a lasting flood little is passed on live, but always its latest entry', async () => {
  const live: [index: number, text: string][] = [];
  const transcript = new TranscriptWriter(home, key, String, (index, entries) =>
    live.push(...entries.map(({ text }, place): [number, string] => [index + place, text])),
  );
  for (let n = 0; n < 30_000; n++) {
    transcript.add('output', String(n));
    if (n % 500 === 0) await nextTick();
  }
  transcript.close();
  expect(live.length).toBeLessThan(15_000);
  expect(live.filter(([index, text]) => String(index) !== text)).toEqual([]);
  expect(live.at(-1)).toEqual([29_999, '29999']);
});
