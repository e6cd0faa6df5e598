// What part a file plays in a change, as far as its path tells.
import { isBinaryFormat, isGenerated } from './file-kinds.ts';

/**
 * - `test`: a test, or what only tests use, such as a fixture, snapshot or mock.
 * - `test_settings`: it decides which tests run, and how.
 * - `manifest`: it may hold test settings beside dependencies and other things, as `package.json` does.
 * - `prose`: it is for people to read.
 * - `other`: no test is expected to notice it, such as a lock file, an image, an example or a linter's settings.
 */
export type PathKind = 'test' | 'test_settings' | 'manifest' | 'prose' | 'other' | 'code';

const anyOf = (patterns: string[]): string => `(${patterns.join(' ').replaceAll(' ', '|')})`;
/** Matches a file name in any folder. Spaces separate the alternatives. */
export const named = (...patterns: string[]): RegExp => new RegExp(`(^|/)${anyOf(patterns)}$`);
const inFolder = (...patterns: string[]): RegExp => new RegExp(`(^|/)${anyOf(patterns)}/`);

const TEST_SETTINGS = named(
  String.raw`(jest|vitest|playwright|cypress|ava|wdio|web-test-runner)([.-][\w-]+)*\.(config|workspace|projects|setup)(\.[\w-]+)+`,
  String.raw`(karma|wdio|protractor)\.conf\.\w+ (setupTests|test-setup|setup-tests|setup-jest)\.\w+ jasmine\.json`,
  String.raw`\.(mocharc|nycrc|c8rc)(\.\w+)? mocha\.opts \.taprc bunfig\.toml tsconfig\.(test|spec)\.json \.env\.test`,
  String.raw`conftest\.py \.?pytest\.(ini|toml) tox\.(ini|toml) noxfile\.py \.coveragerc (site|user)customize\.py`,
  String.raw`\.rspec(-local)? (spec|rails|test)_helper\.(rb|exs) phpunit(\.dist)?\.xml(\.dist)? nextest\.toml`,
  String.raw`testng\.xml junit-platform\.properties [^/]+\.runsettings xunit\.runner\.json dart_test\.yaml \.mvn/(maven|jvm)\.config`,
);
const MANIFEST = named(
  String.raw`package\.json deno\.jsonc? composer\.json pyproject\.toml setup\.(cfg|py) Cargo\.toml \.cargo/config(\.toml)? go\.mod mix\.exs`,
  String.raw`pom\.xml (build|settings)\.gradle(\.kts)? CMakeLists\.txt meson\.build [^/]+\.(cs|fs)proj Package\.swift`,
  String.raw`(GNUm|[Mm])akefile [^/]+\.mk \.?[Jj]ustfile Rakefile Taskfile\.ya?ml`,
);
const TEST_FOLDER = inFolder(
  '__(tests|snapshots|image_snapshots|mocks|fixtures)__ test[-_]?(data|fixtures|utils?|helpers?|support) e2e cypress',
  String.raw`testFixtures androidTest integrationTest Tests [\w.]+\.Tests?`,
);
/** Deeper down, these names are as likely to be the product's own. */
const TOP_TEST_FOLDER = /^((packages|apps|crates|gems)\/[^/]+\/)?(spec|fixtures|t)\//;
const TEST_FILE = named(
  String.raw`tests?\.([cm]?[jt]sx?|py|rs|rb) test-[^/]+\.[cm]?[jt]s [^/]+[-_]tests?\.([cm]?[jt]s|rs|py)`,
  String.raw`[^/]+\.(snap|snapshot|golden|ambr|feature|bats) [^/]+\.(cy|test-d|e2e-spec)\.\w+`,
);

const PROSE_NAME = named(
  String.raw`(README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUT(ING|ORS)|TODO|NOTES)(-\w+)?(\.(md|rst|txt))?`,
);
const PROSE_FORMAT = /\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc|org|pod)$/i;
const DOCUMENTATION = /^((packages|apps|crates)\/[^/]+\/)?(docs?|documentation|man|changelog\.d|\.changeset)\//;
const TEXT_FORMAT = /\.txt$/i;

const BESIDE_THE_PRODUCT = /^((packages|apps|crates)\/[^/]+\/)?(examples?|samples?|bench(es|marks?)?)\//;
const TOOLING = named(
  String.raw`\.[^/]+ \.(github|gitlab|circleci|buildkite|husky|vscode|idea|devcontainer)/.+ Jenkinsfile CODEOWNERS`,
  String.raw`(eslint|prettier|stylelint|commitlint)\.config\.\w+ (biome|renovate|knip|[tj]sconfig[\w.-]*)\.jsonc?`,
  String.raw`(ruff|rustfmt|clippy)\.toml mypy\.ini countersign\.ya?ml mkdocs\.ya?ml (azure-pipelines|appveyor|codecov)\.ya?ml MANIFEST\.in`,
  String.raw`(requirements|constraints)[\w.-]*\.(txt|in) Pipfile Gemfile [^/]+\.gemspec pnpm-workspace\.yaml`,
  String.raw`[^/]+\.(d\.[cm]?ts|pyi|svg) py\.typed`,
);

/** `matchesTestFiles`: the path matches the run's `testFiles`. Well-known names count as tests even if it does not. */
export function kindOfPath(path: string, matchesTestFiles: boolean): PathKind {
  const isAmongTests = matchesTestFiles || TEST_FOLDER.test(path) || TOP_TEST_FOLDER.test(path);
  if (TEST_SETTINGS.test(path)) return 'test_settings';
  if (PROSE_NAME.test(path) && !/fixture|testdata|snapshot/i.test(path)) return 'prose';
  if (isAmongTests || TEST_FILE.test(path)) return 'test';
  if (MANIFEST.test(path)) return 'manifest';
  if (TOOLING.test(path)) return 'other';
  if (PROSE_FORMAT.test(path) || (DOCUMENTATION.test(path) && TEXT_FORMAT.test(path))) return 'prose';
  const isUntestable = DOCUMENTATION.test(path) || BESIDE_THE_PRODUCT.test(path);
  return isUntestable || isGenerated(path) || isBinaryFormat(path) ? 'other' : 'code';
}
