/**
 * What tells a repository from another one that later takes its path. No single mark would do: a new clone has another
 * git folder, a rewritten or shallow history lacks the commit, and many repositories have no remote.
 */
export interface RepositoryMarks {
  /** Stays the same while the git folder exists, wherever it is moved. Null where the file system cannot tell. */
  gitFolder: string | null;
  /** A hash of the address of the remote `origin`. */
  origin: string | null;
}

/** Something that comes from a repository. One that holds the commit `base` is that repository too. */
export interface FromRepository {
  /** A run stored by 0.1.0 has none. */
  marks?: RepositoryMarks | undefined;
  base: string;
}

export const hasSameGitFolder = ({ marks }: FromRepository, { gitFolder }: RepositoryMarks): boolean =>
  gitFolder !== null && marks?.gitFolder === gitFolder;

export const sharesMark = (from: FromRepository, marks: RepositoryMarks): boolean =>
  hasSameGitFolder(from, marks) || (marks.origin !== null && from.marks?.origin === marks.origin);
