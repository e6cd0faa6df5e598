import { sha256 } from '../../hash.ts';
import type { FileVersion, StoredChange } from '../../workspace/commit-files.ts';

/** A tree to run the tests on, given by the files in which it differs from the head. Null is a file that it lacks. */
export type Variant = ReadonlyMap<string, FileVersion | null>;

export const HEAD: Variant = new Map();

/** The head, with each of these changed files in the given version. */
export function variantWith(versions: [StoredChange, FileVersion | null][]): Variant {
  const differing = versions.filter(([{ after }, version]) => version !== after);
  return new Map<string, FileVersion | null>([
    ...differing.flatMap(([{ after }]) => (after ? [[after.path, null] as const] : [])),
    ...differing.flatMap(([, version]) => (version ? [[version.path, version] as const] : [])),
  ]);
}

/** Is the same for variants with the same files. */
export function keyOf(variant: Variant): string {
  const files = [...variant].map(([path, file]) =>
    JSON.stringify([path, file?.mode, file && ('id' in file ? file.id : [file.text])]),
  );
  return sha256(files.sort().join());
}
