import { normalize } from 'node:path';
import { globCostProblem, globProblem } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';

const PUNCTUATION = /[!-),:-@[-^`{-~+]/g;
/** An escape, a group such as `+(a|b)` or `?(x)`, brackets, or a sign that is no wildcard. */
const SYNTAX = /\\[!-/:-@[-`{-~]|[@+*?!]\([^()]*\)|\([^()|]*\|[^()]*\)|\[+[^\]/]+\]+|[!"$()+@[\\\]^|]/g;

/** picomatch hands `\xNN` on to its regular expression, whereas it gives some escaped signs a meaning of its own. */
const literal = (text: string): string => text.replace(PUNCTUATION, (sign) => `\\x${sign.charCodeAt(0).toString(16)}`);

/** A folder such as `[user-id]` holds a range that runs backwards. */
const isCharacterClass = (token: string): boolean =>
  [...token.matchAll(/([^[])-([^\]])/g)].every(([, from = '', to = '']) => from <= to);

function asSyntax(token: string): string {
  if (token.length === 1) return literal(token);
  if (!token.startsWith('[')) return token;
  return isCharacterClass(token) ? `(${literal(token)}|${token})` : literal(token);
}

/**
 * Most of a glob's signs are also found in file names, as in `app/(auth)/[id]/**`. So a glob is read twice: with only
 * `*` and `?` as wildcards, and with its whole syntax.
 */
function readingsOf(glob: string): string[] {
  const plain = glob.replace(/[^*?]+/g, literal);
  return [...(globCostProblem(plain) ? [] : [plain]), glob.replace(SYNTAX, asSyntax)];
}

function compile(glob: string): (path: string) => boolean {
  // A user's glob that could take too long is refused. One from an agent or a repository stands only for itself. What
  // `matcher` adds at either end costs nothing.
  if (globProblem(glob.replace(/^\.\/|\/\*\*$/g, ''))) return (path) => path === glob;
  return picomatch(readingsOf(glob), { dot: true, posix: true, fastpaths: false, flags: 's' });
}

const matchers = new LRUCache<string, (path: string) => boolean>({ max: 1000, memoMethod: compile });

/** Whether the glob names the path from the top folder. macOS may store `é` as two characters, so both are normalized. */
export const matchesFromTop = (path: string, glob: string): boolean =>
  glob !== '' && matchers.memo(glob.normalize())(path.normalize());

/** A glob without a slash names a file in any folder. */
export const matches = (path: string, globs: string[]): boolean =>
  globs.some((glob) => matchesFromTop(glob.includes('/') ? path : path.slice(path.lastIndexOf('/') + 1), glob));

/**
 * A pattern matches the paths that it names, and everything inside them. With `rooted`, a name without a slash matches
 * only in the top folder.
 */
export function matcher(patterns: string[], { rooted = false } = {}): (path: string) => boolean {
  const names = patterns.map((pattern) => normalize(pattern).replace(/^\/|\/$/g, '')).filter(Boolean);
  const globs = names.flatMap((name) => [rooted ? `./${name}` : name, `${name}/**`]);
  return (path) => names.includes(path) || matches(path, globs);
}
