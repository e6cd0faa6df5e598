// The scripts of the checks that no probe runs, such as a linter's. Nothing shows that an edit has not weakened one.
import { isDeepStrictEqual } from 'node:util';
import { kindOfPath } from '../../core/patterns/path-kinds.ts';
import type { CommitFiles } from '../../workspace/commit-files.ts';
import type { ReadVersions } from '../../workspace/history/manifest-parts.ts';
import { MAKEFILE, makefileRegions } from './makefile.ts';
import { testsIn } from './regions.ts';
import { readSource } from './source.ts';
import { findTestScripts, mayBeScript, type TestScripts } from './test-scripts.ts';
import { JSON_MANIFEST, scriptsIn } from './test-settings.ts';

const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

export const findCheckScripts = (commands: string[], base: CommitFiles): Promise<TestScripts> =>
  findTestScripts(commands.join('\n'), base, (path) => kindOfPath(path, false), { withRunners: false });

function namedScriptsIn(manifest: string, text: string, names: Set<string>): unknown {
  if (JSON_MANIFEST.test(manifest)) return new Map(scriptsIn(text).filter(([name]) => names.has(name)));
  return names.has('make') && testsIn(readSource(manifest, text), (source) => makefileRegions(source, names));
}

/** `findScripts` is called only for a file that may be one, which spares most changes the search. */
export async function changesCheckScript(
  path: string,
  findScripts: () => Promise<TestScripts>,
  readVersions: ReadVersions,
): Promise<boolean> {
  const isManifest = JSON_MANIFEST.test(path) || MAKEFILE.test(path);
  if (!isManifest) return mayBeScript(path) && (await findScripts()).files.has(asBytes(path));
  const { names } = await findScripts();
  const [before, after] = (await readVersions(path)).map((text) => namedScriptsIn(path, asBytes(text), names));
  return !isDeepStrictEqual(before, after);
}
