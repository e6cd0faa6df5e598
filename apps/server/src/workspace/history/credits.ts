// Keeps the names on a branch's commits when those are squashed into one.
import { fallbackIdentity, readConfig } from '../config.ts';
import { type GitOptions, git } from '../git.ts';

const FIELDS = [
  '%an <%ae>',
  '%(trailers:key=Countersign-Run)',
  '%(trailers:key=Co-authored-by,key=Signed-off-by,unfold)',
].join('%x00');

const addressOf = (identity: string): string | undefined => /<(.*)>/.exec(identity)?.[1]?.toLowerCase();

async function ownAddress(options: GitOptions): Promise<string | undefined> {
  const config = fallbackIdentity(await readConfig(options));
  return addressOf(await git(['var', 'GIT_AUTHOR_IDENT'], { ...options, config }));
}

/**
 * Adds to `message`, which ends with trailers, the other authors, the co-authors and the sign-offs of the commits that
 * `head` has and `landed` lack. Git may have thrown some of `landed` away.
 */
export async function withCredits(
  message: string,
  head: string,
  landed: string[],
  options: GitOptions,
): Promise<string> {
  const flags = ['--reverse', '--no-merges', '--no-show-signature', '--ignore-missing', '-z', `--format=${FIELDS}`];
  const log = await git(['log', ...flags, head, '--not', ...landed, '--'], options);
  const commits = [...log.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)];
  const authors = commits.flatMap(([, author = '', run]) => (run ? [] : author));
  const own = authors.length > 0 ? await ownAddress(options) : undefined;
  const credits = [
    ...authors.filter((author) => addressOf(author) !== own).map((author) => `Co-authored-by: ${author}`),
    ...commits.flatMap(([, , , trailers = '']) => trailers.split('\n').filter(Boolean)),
  ];
  const lines = message.trimEnd().split('\n');
  for (const credit of credits)
    if (!lines.some((line) => line.toLowerCase() === credit.toLowerCase())) lines.push(credit);
  return `${lines.join('\n')}\n`;
}
