import { repoName } from '@countersign/shared/wording';

/** Each repository by its name, or by its whole path where two share a name. */
export function repositoryOptions(paths: string[]): [string, string][] {
  const unique = [...new Set(paths)].sort();
  const isAmbiguous = (path: string): boolean =>
    unique.some((other) => other !== path && repoName(other) === repoName(path));
  return unique.map((path) => [path, isAmbiguous(path) ? path : repoName(path)]);
}
