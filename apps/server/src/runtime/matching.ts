import { createHash } from 'node:crypto';
import picomatch from 'picomatch';

/** As long as a commit's hash, since it stands wherever one does. */
export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 40);

/** A glob without a slash names a file in any folder. */
export const matches = (path: string, globs: string[]): boolean =>
  globs.some((glob) => picomatch.isMatch(path, glob, { dot: true, basename: !glob.includes('/') }));
