// Tells a change to what a project installs from any other edit of its manifest, such as a new version or script.

import { isDeepStrictEqual } from 'node:util';
import { parseToml } from '../files/toml.ts';
import { GITLINK } from '../git-output.ts';

/** A file's text before and after the change. It is empty where the file does not exist. */
export type ReadVersions = (path: string) => Promise<[string, string]>;

const DEPENDENCY_LIST =
  /(^|\/)([^/]+\.lockb?|(package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-(lock|workspace)\.yaml|go\.(mod|sum|work)|(requirements|constraints)([\w.-]*|\/[\w.-]+)\.(txt|in)|Pipfile|Gemfile|Podfile|Package\.resolved|libs\.versions\.toml|gradle\.lockfile|\.gitmodules)$/;

const STRUCTURED_MANIFEST = /(^|\/)((package|composer|deno)\.json|(Cargo|pyproject)\.toml)$/;
/** A package that leaves a workspace is no longer installed, and takes its tests out of the command's reach. */
const DEPENDENCY_KEY =
  /dependenc|^(requires?|require-dev|overrides|resolutions|catalogs?|patch|sources?|repositories|imports|workspaces|(default-)?members|(pre|post)?install)$/i;

const SCRIPTED_MANIFEST =
  /(^|\/)(pom\.xml|(build|settings)\.gradle(\.kts)?|[^/]+\.((cs|fs)proj|gemspec)|Directory\.Packages\.props|setup\.(py|cfg)|mix\.exs|Package\.swift|pubspec\.yaml)$/;
const DEPENDENCY_LINE =
  /dependenc|_requires?\b|^include\b|<(artifactId|version|module|PackageReference|PackageVersion)\b|["'][\w.-]+:[\w.-]+(:[^"']+)?["']|\blibs\.|\.package\(|[<>~=]= ?\d|~> ?\d|\^\d/i;

function parseManifest(path: string, text: string): unknown {
  if (path.endsWith('.toml')) return parseToml(text);
  try {
    return JSON.parse(text);
  } catch {
    // Nothing is known of it, so any edit counts.
    return text === '' ? {} : { dependencies: text };
  }
}

/** The parts of a manifest that name dependencies, by their dotted keys. */
function dependencyParts(value: unknown, prefix = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, part]): [string, unknown][] =>
    DEPENDENCY_KEY.test(key) ? [[prefix + key, part]] : dependencyParts(part, `${prefix}${key}.`),
  );
}

export async function changesDependencies(
  file: { path: string; lines: string[] | null; oldMode: string | null; newMode: string | null },
  readVersions: ReadVersions,
): Promise<boolean> {
  const { path, lines } = file;
  if (DEPENDENCY_LIST.test(path) || [file.oldMode, file.newMode].includes(GITLINK)) return true;
  if (SCRIPTED_MANIFEST.test(path)) return lines?.some((line) => DEPENDENCY_LINE.test(line)) ?? true;
  if (!STRUCTURED_MANIFEST.test(path)) return false;
  const [before, after] = (await readVersions(path)).map((text) => new Map(dependencyParts(parseManifest(path, text))));
  return !isDeepStrictEqual(before, after);
}
