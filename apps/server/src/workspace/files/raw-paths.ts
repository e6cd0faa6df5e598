// A path need not be UTF-8. Where none may be altered, it is held as a raw path: text with one character for each byte.

/** As ordinary text, for people and for patterns. */
export const decodePath = (rawPath: string): string => Buffer.from(rawPath, 'latin1').toString();

/** As the file system takes it. `path` is a raw path, or its bytes. */
export const pathOnDisk = (root: string, path: string | Buffer): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), typeof path === 'string' ? Buffer.from(path, 'latin1') : path]);

/** For a git command that reads these lines with `-z`. */
export const rawInput = (lines: string[]): Buffer => Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
