// Uploads the files of Git LFS, which git itself leaves to the pre-push hook.

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findExecutable } from '../execution/executables.ts';
import { readConfig } from '../workspace/config.ts';
import { withTemporaryFolder } from '../workspace/files/folders.ts';
import { type GitExit, type GitOptions, tryGit } from '../workspace/git.ts';
import { commonDirOf } from '../workspace/layout.ts';

const UPLOAD_TIMEOUT_MS = 60 * 60_000;

export async function mayHaveLfsObjects(repository: GitOptions, commit: string): Promise<boolean> {
  const hasStore = existsSync(join(commonDirOf(repository.cwd) ?? '', 'lfs', 'objects'));
  if (hasStore && findExecutable('git-lfs', repository.env.PATH)) return true;
  const args = ['grep', '--quiet', '-E', '^[^#]*filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  return (await tryGit(args, repository)).code === 0;
}

/**
 * `.lfsconfig` says where the files and the login go, and an agent can write it. So git-lfs runs in a folder that holds
 * only the one of the commit `trusted`, whatever the run's branch or the user's checkout has.
 */
export async function pushLfsObjects(
  repository: GitOptions,
  remote: string,
  commit: string,
  trusted: string | null,
): Promise<GitExit> {
  return withTemporaryFolder('lfs', async (folder) => {
    const settings = trusted === null ? null : await tryGit(['cat-file', 'blob', `${trusted}:.lfsconfig`], repository);
    await writeFile(join(folder, '.lfsconfig'), settings?.code === 0 ? settings.stdout : '');
    // Unless told whether to look for locks, git-lfs finds out, and writes the answer into the user's settings.
    const config = (await readConfig(repository)).has('lfs.locksverify') ? [] : ['lfs.locksverify=false'];
    const env = { ...repository.env, GIT_DIR: commonDirOf(repository.cwd) ?? '', GIT_WORK_TREE: folder };
    return tryGit(['lfs', 'push', remote, commit], {
      cwd: folder,
      env,
      config,
      signal: repository.signal,
      timeoutMs: UPLOAD_TIMEOUT_MS,
    });
  });
}
