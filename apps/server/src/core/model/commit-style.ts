/** How a repository writes its commit messages. */
export interface CommitStyle {
  /** The latest that people wrote, newest first. */
  subjects: string[];
  /** By path: commitlint's settings, a template, or what the guide for contributors says of commits. */
  rules: Record<string, string>;
  /** Its settings ask for Conventional Commits. */
  requiresConventional: boolean;
}

export const NO_COMMIT_STYLE: CommitStyle = { subjects: [], rules: {}, requiresConventional: false };
