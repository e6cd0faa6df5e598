// Tells a change to what a project installs from any other edit of its manifest, such as a new version or script.

import { isDeepStrictEqual } from 'node:util';
import { isLockFile } from '../../core/patterns/file-kinds.ts';
import { GITLINK } from '../git-output.ts';
import { manifestParts, type ReadVersions, STRUCTURED_MANIFEST } from './manifest-parts.ts';

const DEPENDENCY_LIST =
  /(^|\/)(pnpm-workspace\.yaml|go\.(mod|work)|(requirements|constraints)([\w.-]*|\/[\w.-]+)\.(txt|in)|Pipfile|Gemfile|Podfile|libs\.versions\.toml|\.gitmodules)$/;

/** A package that leaves a workspace is no longer installed, and takes its tests out of the command's reach. */
const DEPENDENCY_KEY =
  /dependenc|^(requires?|require-dev|overrides|resolutions|catalogs?|patch|sources?|repositories|imports|workspaces|(default-)?members|(pre|post)?install)$/i;

const SCRIPTED_MANIFEST =
  /(^|\/)(pom\.xml|(build|settings)\.gradle(\.kts)?|[^/]+\.((cs|fs)proj|gemspec)|Directory\.Packages\.props|setup\.(py|cfg)|mix\.exs|Package\.swift|pubspec\.yaml)$/;
const DEPENDENCY_LINE =
  /dependenc|_requires?\b|^include\b|<(artifactId|version|module|PackageReference|PackageVersion)\b|["'][\w.-]+:[\w.-]+(:[^"']+)?["']|\blibs\.|\.package\(|[<>~=]= ?\d|~> ?\d|\^\d/i;

export async function changesDependencies(
  file: { path: string; lines: string[] | null; oldMode: string | null; newMode: string | null },
  readVersions: ReadVersions,
): Promise<boolean> {
  const { path, lines } = file;
  if (isLockFile(path) || DEPENDENCY_LIST.test(path)) return true;
  if ([file.oldMode, file.newMode].includes(GITLINK)) return true;
  if (SCRIPTED_MANIFEST.test(path)) return lines?.some((line) => DEPENDENCY_LINE.test(line)) ?? true;
  if (!STRUCTURED_MANIFEST.test(path)) return false;
  const [before, after] = (await readVersions(path)).map((text) =>
    manifestParts(path, text, (key) => DEPENDENCY_KEY.test(key)),
  );
  return !isDeepStrictEqual(before, after);
}
