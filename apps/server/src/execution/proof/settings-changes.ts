// Tells a change to the runner's settings in a file that holds other things too from any other edit of it.
import { isDeepStrictEqual } from 'node:util';
import type { ReadVersions } from '../../workspace/history/manifest-parts.ts';
import { MAKEFILE } from './makefile.ts';
import { testsIn } from './regions.ts';
import { readSource } from './source.ts';
import { JSON_MANIFEST, runnerSettingsIn, testSettingsFinder } from './test-settings.ts';

export async function changesTestSettings(path: string, readVersions: ReadVersions): Promise<boolean> {
  // Which of a Makefile's targets matter depends on the checks.
  const find = MAKEFILE.test(path) ? undefined : testSettingsFinder(path, new Set());
  if (!find && !JSON_MANIFEST.test(path)) return false;
  const [before, after] = (await readVersions(path))
    .map((text) => Buffer.from(text).toString('latin1'))
    .map((text) => (find ? testsIn(readSource(path, text), find) : runnerSettingsIn(text)));
  return !isDeepStrictEqual(before, after);
}
