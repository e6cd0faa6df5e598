import { askGit, type GitOptions, tryGit } from './git.ts';

/** Throws if the repository lacks one of the two. */
export async function isAncestor(ancestor: string, commit: string, repository: GitOptions): Promise<boolean> {
  return (await askGit(['merge-base', '--is-ancestor', ancestor, commit], repository)) !== null;
}

/** As `isAncestor`, for commits that git may have thrown away since, or never fetched. It is false of those. */
export async function isKnownAncestor(ancestor: string, commit: string, repository: GitOptions): Promise<boolean> {
  return (
    ancestor === commit || (await tryGit(['merge-base', '--is-ancestor', ancestor, commit], repository)).code === 0
  );
}

/** The latest commit that `head` shares with any of `others`, if there is one. */
export async function mergeBase(head: string, others: string[], repository: GitOptions): Promise<string | null> {
  return others.length === 0 ? null : askGit(['merge-base', head, ...others], repository);
}

/** False for a commit that git has thrown away, or never fetched. */
export async function hasCommit(commit: string, repository: GitOptions): Promise<boolean> {
  return (await tryGit(['cat-file', '-e', `${commit}^{commit}`], repository)).code === 0;
}
