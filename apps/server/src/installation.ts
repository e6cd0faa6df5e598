import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Finds the package's root by its contents, because the bundle and the source are at different depths below it. */
function findRoot(folder: string): string {
  if (existsSync(join(folder, 'drizzle/meta/_journal.json'))) return folder;
  if (dirname(folder) === folder) throw new Error('This installation lacks its drizzle folder. Install it again.');
  return findRoot(dirname(folder));
}

const root = findRoot(dirname(fileURLToPath(import.meta.url)));

/** What ships beside the code. */
export const installation = {
  migrations: join(root, 'drizzle'),
  dashboard: join(root, 'dist/web'),
  version: (): string => JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).version,
};
