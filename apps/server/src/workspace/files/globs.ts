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

type PathTest = (path: string) => boolean;

/** Takes normalized paths. Most are told apart by the plain start of the glob, at a fraction of the cost. */
function compile(glob: string): PathTest {
  // A user's glob that could take too long is refused. One from an agent or a repository stands only for itself. What
  // `matcher` adds at either end costs nothing.
  if (globProblem(glob.replace(/^\.\/|\/\*\*$/g, ''))) return (path) => path === glob;
  const start = /^[\w/-]*/.exec(glob.replace(/^\.\//, ''))?.[0].replace(/\/+$/, '') ?? '';
  const isMatch = picomatch(readingsOf(glob), { dot: true, posix: true, fastpaths: false, flags: 's' });
  return (path) => (path.startsWith(start) || path === glob) && isMatch(path);
}

const compiled = new LRUCache<string, PathTest>({ max: 1000, memoMethod: compile });

/** macOS may store `é` as two characters, so both globs and paths are normalized. */
const testOf = (glob: string): PathTest => compiled.memo(glob.normalize());

/** Whether the glob names the path from the top folder. */
export const matchesFromTop = (path: string, glob: string): boolean => glob !== '' && testOf(glob)(path.normalize());

function testOfAny(globs: string[]): PathTest {
  const ofPath = globs.filter((glob) => glob.includes('/')).map(testOf);
  const ofName = globs.filter((glob) => glob !== '' && !glob.includes('/')).map(testOf);
  return (given) => {
    const path = given.normalize();
    const name = path.slice(path.lastIndexOf('/') + 1);
    return ofPath.some((test) => test(path)) || ofName.some((test) => test(name));
  };
}

/** A list is asked about each file in turn, and may have more globs than `compiled` keeps. */
const testsOfLists = new WeakMap<string[], PathTest>();

/** A glob without a slash names a file in any folder. */
export function matches(path: string, globs: string[]): boolean {
  const test = testsOfLists.get(globs) ?? testOfAny(globs);
  testsOfLists.set(globs, test);
  return test(path);
}

/**
 * A pattern matches the paths that it names, and everything inside them. With `rooted`, a name without a slash matches
 * only in the top folder.
 */
export function matcher(patterns: string[], { rooted = false } = {}): PathTest {
  const names = new Set(patterns.map((pattern) => normalize(pattern).replace(/^\/|\/$/g, '')).filter(Boolean));
  const isMatch = testOfAny([...names].flatMap((name) => [rooted ? `./${name}` : name, `${name}/**`]));
  return (path) => names.has(path) || isMatch(path);
}
