import { existsSync, mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const TOOLS =
  `awk basename bash bwrap cat chmod cp cut date df diff dirname du env false find git grep head id kill ln ls
  mkdir mkfifo mktemp mv node npm printf ps pwd readlink rm rmdir sed seq sh sleep sort tail tee test touch tr true uname wc
  xargs yes git-lfs`.split(/\s+/);

/** Outside the temporary folder, which the sandbox hides. */
const FOLDER = fileURLToPath(new URL('../../node_modules/.cache/test-tools', import.meta.url));

let isLinked = false;

/** A folder for PATH with the usual tools and nothing else, so that no test can find an installed agent CLI. */
export function toolsFolder(): string {
  if (isLinked) return FOLDER;
  mkdirSync(FOLDER, { recursive: true });
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => folder !== FOLDER);
  for (const tool of TOOLS) {
    const target = tool === 'node' ? process.execPath : folders.map((folder) => join(folder, tool)).find(existsSync);
    if (!target) continue;
    // Renamed into place, as other test processes are using and making the same links.
    const draft = join(FOLDER, `.${tool}.${process.pid}`);
    symlinkSync(target, draft);
    renameSync(draft, join(FOLDER, tool));
  }
  isLinked = true;
  return FOLDER;
}
