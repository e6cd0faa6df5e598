// What another program says when it is short of something for a moment. The runner cannot confirm that, as it does a
// fault of the machine, so the step is tried again within seconds. A result that is marked as a fault is not read here.

/**
 * A worktree's record is written and removed in steps, with no lock. Any git that reads all worktrees meanwhile, as a
 * fetch does, dies with one of these paths in its message, whatever its language.
 */
export const HALF_MADE_WORKTREE =
  /\bworktrees\/[^/\s]+\/(HEAD|commondir)(?![\w.])|Invalid path '.+\/worktrees(\/[^/']+)?'/;

/** Read from the message, since the error may come from Node, git, bubblewrap or a worker. */
const TEMPORARY = [
  /\b(EAGAIN|ENOMEM|EMFILE|ENFILE|ENOBUFS|ETXTBSY|EBUSY|EINTR|ESTALE|ECONNRESET|ETIMEDOUT|SQLITE_BUSY)\b/,
  /resource temporarily unavailable|cannot allocate memory|too many open files|text file busy|resource busy/i,
  /\b(cannot|can't|unable to|failed to) (fork|create (a )?thread)/i,
  /^Another git holds |\.lock'?: File exists|could not lock config file .*File exists|database is locked/i,
  /^The runner process (did not start|keeps ending)/,
  HALF_MADE_WORKTREE,
];

export const isTemporaryError = (message: string): boolean => TEMPORARY.some((sign) => sign.test(message));
