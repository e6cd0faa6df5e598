// Corrects what a path says about a file, by what the file holds and who uses it.
import { basename, dirname, extname, join } from 'node:path';
import type { PathKind } from '../../core/patterns/path-kinds.ts';
import type { CommitFiles } from '../../workspace/commit-files.ts';

export type KindOf = (path: string) => PathKind;

/** A changed file, in the base if that has it: a change must not decide what the files that it edits count as. */
export interface FileInCommit {
  path: string;
  commit: CommitFiles;
}

/** Each search reads the whole commit. */
const MAX_SEARCHES = 40;

const DECLARES_TESTS =
  /^(((describe|suite|test|it)(\.\w+)?|Deno\.test)\(\s*['"`]|(async )?def test_\w+\(|class \w+\([\w.]*TestCase\)|RSpec\.describe |[ \t]*@Test\b)/m;
const ASSERTS = /\b(assert|expect|should\b|describe\(|testing\b|unittest|pytest)|#\[(cfg\()?test|exit 1/i;
const SUPPORTS_TESTS =
  /(^|[._-])(expect(ed|ations?)?|goldens?|fixtures?|snapshots?|baselines?|cases|vectors|approved|assert(s|ions?)?|matchers?|mocks?|stubs?|fakes?|harness|test(s|ing|lib|utils?|helpers?)?)([._-]|$)/i;
const HELPER = /helper|support|util|common|check/i;
const LOADS_ASSERTIONS = /(require\(|from |import )['"]?(node:)?(assert|chai|pytest|unittest)\b/;
const SOURCE = /\.([cm]?[jt]sx?|py|rb|rs|go|java|kt|php|lua|[ch](pp)?|cc|cs|swift|exs?)$/;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg)\//;

/** For `git grep`. Any sign in a name stands for any character, which spares quoting it. */
const loosely = (name: string): string => name.replace(/\W/g, '.');
const mentionOf = (name: string): string => `(^|[^[:alnum:]_.-])${loosely(name)}([/'"]|$${extname(name) && '|[ );]'})`;

function importOf(path: string): string {
  const [stem, extension] = [basename(path, extname(path)), extname(path)].map(loosely);
  return `(require|import|from|include|use|mod)([ (_][^;]*)?[/'" .<:]${stem}(${extension}|.js)?(['">;]| import|::|$)`;
}

const referenceTo = (path: string): string => (SOURCE.test(path) ? importOf(path) : mentionOf(basename(path)));

class Uses {
  private readonly searches = new Map<string, Promise<string[]>>();

  constructor(private readonly kindOf: KindOf) {}

  async kindOfFile(file: FileInCommit): Promise<PathKind> {
    const kind = this.kindOf(file.path);
    const text = (await file.commit.text(file.path)) ?? '';
    if (kind === 'test') return (await this.isProduct(file, text)) ? 'code' : kind;
    return (await this.isTest(file, text)) ? 'test' : kind;
  }

  /** Such as `src/abTest.js`, without which the new code would fail the old tests. */
  private async isProduct(file: FileInCommit, text: string): Promise<boolean> {
    const isAmongTests = this.kindOf(join(dirname(file.path), 'neighbour')) === 'test';
    if (isAmongTests || DECLARES_TESTS.test(text) || ASSERTS.test(text)) return false;
    return /(^|\/)src\/main\//.test(file.path) || (await this.users(file, referenceTo(file.path))) === 'product';
  }

  /** Such as `checks/price.js`, `expected/report.txt` or a helper that asserts. */
  private async isTest(file: FileInCommit, text: string): Promise<boolean> {
    const { path } = file;
    if (SOURCE.test(path) && DECLARES_TESTS.test(text))
      return !['product', 'unknown'].includes(await this.users(file, referenceTo(path)));
    if (SOURCE.test(path) && SOURCE_FOLDER.test(path)) return false;
    const folder = dirname(path)
      .split('/')
      .find((name) => SUPPORTS_TESTS.test(name));
    if (folder) return (await this.users(file, `${mentionOf(folder)}|${referenceTo(path)}`, folder)) === 'tests';
    const mayBeSupport = SUPPORTS_TESTS.test(basename(path)) || (HELPER.test(path) && LOADS_ASSERTIONS.test(text));
    return mayBeSupport && (await this.users(file, referenceTo(path))) === 'tests';
  }

  /** `tests` means only tests. The files in `folder` do not count. */
  private async users(
    { path, commit }: FileInCommit,
    pattern: string,
    folder?: string,
  ): Promise<'product' | 'tests' | 'nobody' | 'unknown'> {
    const key = `${commit.id} ${pattern}`;
    if (!this.searches.has(key) && this.searches.size >= MAX_SEARCHES) return 'unknown';
    const search = this.searches.get(key) ?? commit.pathsMatching(pattern);
    this.searches.set(key, search);
    const others = (await search).filter((user) => user !== path && !user.split('/').some((name) => name === folder));
    const kinds = others.map(this.kindOf);
    if (kinds.includes('code')) return 'product';
    return kinds.includes('test') || kinds.includes('test_settings') ? 'tests' : 'nobody';
  }
}

export async function kindsByUse(files: FileInCommit[], kindOf: KindOf): Promise<KindOf> {
  const doubtful = files.filter(({ path }) => ['test', 'code', 'other'].includes(kindOf(path)));
  for (const commit of new Set(doubtful.map((file) => file.commit)))
    await commit.load(doubtful.flatMap((file) => (file.commit === commit ? file.path : [])));
  const uses = new Uses(kindOf);
  const kinds = new Map<string, PathKind>();
  for (const file of doubtful) kinds.set(file.path, await uses.kindOfFile(file));
  return (path) => kinds.get(path) ?? kindOf(path);
}
