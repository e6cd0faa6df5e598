import picomatch from 'picomatch';

/** A glob without a slash names a file in any folder. */
export const matches = (path: string, globs: string[]): boolean =>
  globs.some((glob) => picomatch.isMatch(path, glob, { dot: true, basename: !glob.includes('/') }));
