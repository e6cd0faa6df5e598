import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Diff } from '@countersign/shared';
import { withTemporaryFolder } from '../files/folders.ts';
import { tryGit } from '../git.ts';
import { readDiff } from './diff.ts';

/**
 * How `to` differs from git's own merge of `base` into `from`, in which conflicts are left marked. Null where git cannot
 * make that merge: before version 2.38, or between unrelated histories.
 */
export async function readResolution(
  commonDir: string,
  gitEnv: NodeJS.ProcessEnv,
  { from, base, to }: { from: string; base: string; to: string },
): Promise<Diff | null> {
  // The merge's objects stay out of the repository, and the empty folder has no attributes that name a merge driver.
  return withTemporaryFolder('merge', async (cwd) => {
    const objects = join(cwd, 'objects');
    await mkdir(join(objects, 'info'), { recursive: true });
    await writeFile(join(objects, 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
    const env = { ...gitEnv, GIT_DIR: commonDir, GIT_WORK_TREE: cwd, GIT_OBJECT_DIRECTORY: objects };
    const { stdout } = await tryGit(['merge-tree', '--write-tree', '--no-messages', from, base], { cwd, env });
    const tree = /^[0-9a-f]+$/m.exec(stdout.toString())?.[0];
    return tree ? { ...(await readDiff(tree, to, { cwd, env })), from } : null;
  });
}
