import { z } from 'zod';

const Strings = z.record(z.string(), z.string()).catch({});
const Package = z.object({
  name: z.string().optional().catch(undefined),
  packageManager: z.string().catch(''),
  scripts: Strings,
  workspaces: z.unknown().optional(),
  dependencies: Strings,
  devDependencies: Strings,
  optionalDependencies: Strings,
  volta: Strings,
});
export type Package = z.infer<typeof Package>;

/** A file that cannot be parsed counts as empty: it has no script that could run, and mending it may be the task. */
export function parsePackage(text: string): Package {
  try {
    return Package.parse(JSON.parse(text.trimStart()));
  } catch {
    return Package.parse({});
  }
}
