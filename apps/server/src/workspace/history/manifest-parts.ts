// Picks parts out of a manifest in JSON or TOML, so that two versions can be compared in those alone.
import { parseToml } from '../files/toml.ts';

/** A file's text before and after the change. It is empty where the file does not exist. */
export type ReadVersions = (path: string) => Promise<[string, string]>;

type IsWanted = (key: string, dottedKey: string) => boolean;

export const STRUCTURED_MANIFEST = /(^|\/)((package|composer|deno)\.json|(Cargo|pyproject)\.toml)$/;

function parseManifest(path: string, text: string): unknown {
  if (path.endsWith('.toml')) return parseToml(text);
  try {
    return JSON.parse(text);
  } catch {
    // Nothing is known of it, so any edit counts as one of its dependencies.
    return text === '' ? {} : { dependencies: text };
  }
}

function partsOf(value: unknown, isWanted: IsWanted, prefix = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, part]): [string, unknown][] =>
    isWanted(key, prefix + key) ? [[prefix + key, part]] : partsOf(part, isWanted, `${prefix}${key}.`),
  );
}

/** By their dotted keys. */
export const manifestParts = (path: string, text: string, isWanted: IsWanted): Map<string, unknown> =>
  new Map(partsOf(parseManifest(path, text), isWanted));
