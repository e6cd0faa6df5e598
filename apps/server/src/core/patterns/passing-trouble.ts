// What a machine says when it is short of something for a moment.

/** Read from the message, since the error may come from Node, git, bubblewrap or a worker. */
const PASSING = [
  /\b(EAGAIN|ENOMEM|EMFILE|ENFILE|ENOBUFS|ETXTBSY|EBUSY|EINTR|ESTALE|ECONNRESET|ETIMEDOUT|SQLITE_BUSY)\b/,
  /resource temporarily unavailable|cannot allocate memory|too many open files|text file busy|resource busy/i,
  /\b(cannot|can't|unable to|failed to) (fork|create (a )?thread)/i,
  /\.lock'?: File exists|could not lock config file .*File exists|database is locked/i,
  /^The runner process (did not start|keeps ending)/,
];

export const isPassingTrouble = (message: string): boolean => PASSING.some((sign) => sign.test(message));
