// Follows the test command through a commit's scripts, to find all that decides what it runs.
import { basename, dirname, join } from 'node:path';
import type { PathKind } from '../../core/patterns/path-kinds.ts';
import type { CommitFiles } from '../../workspace/commit-files.ts';
import { MAKEFILE, makefileRegions } from './makefile.ts';
import { testsIn } from './regions.ts';
import { readSource } from './source.ts';
import { JSON_MANIFEST, runnerSettingsIn, scriptsIn } from './test-settings.ts';

export interface TestScripts {
  /** Every word on the way. A script, target or variable with such a name is taken to be used. */
  names: Set<string>;
  /** The scripts and settings that are files. */
  files: Set<string>;
  /** The scripts and targets that the command itself names, and the commit has. */
  entryPoints: Set<string>;
}

/** Text that the command goes through. */
interface Passage {
  text: string;
  /** The file that it is from. Empty for the command itself. */
  file: string;
  /** It is a line of shell from the settings or a manifest, and no program's source. */
  isCommand: boolean;
}

const WORD = /[\w@.:*/-]+/g;
const INTERPRETER = String.raw`(?:(?:ba|z|da)?sh|source|\.|node|tsx|ts-node|zx|bun(?: run)?|deno run|python[\d.]*|ruby|perl|php|lua)`;
const AT_THE_START = String.raw`(?:^|[;&\n])[\s@+-]*(?:\w+=\S* )*`;
/** With options such as `-n`, an interpreter only checks the file's syntax. */
const AFTER_INTERPRETER = String.raw`(?<![\w(\x60./-])${INTERPRETER}(?: (?!(?:-[ncl]|--check) )-\S+)* `;
const AFTER_OPTION = String.raw`\s(?:--config|--require|--import|--rcfile|-m|-[cr](?= \S+\.(?:ini|cfg|toml|json|ya?ml|xml|[cm]?[jt]s)\b))[ =]`;
/** A file that a command runs or takes its settings from, unless the command examines what that file prints. */
const FILE = String.raw`['"]?(\.?[\w/][\w./-]*|\.\./[\w./-]+)(?![\w./-]|[^;&\n]*\|\s*(?:grep|diff|cmp)\b)`;
const RUN_FILES = [AT_THE_START, AFTER_INTERPRETER, AFTER_OPTION].map((place) => new RegExp(place + FILE, 'g'));
const CHANGE_OF_FOLDER = /(?:\bcd|\s-C|--prefix|--cwd)[ =]['"]?([\w./-]+)/g;
/** These run the examples in a document as tests. */
const RUNS_PROSE = /\b(doctest|cram|prysk)\b/;
const TOOL_IN_BIN = /(^|\/)bin\/(ci|checks?|verify)(\.sh)?$/;
const PRODUCT = /(^|\/)(src|lib|app|bin|cmd|pkg|internal|dist|build)\/|^(index|main|app|cli|server)\.\w+$/;
const TOOLS_FOLDER = /(^|\/)(scripts?|tools|\.?ci|hack|config)\//;
const NAMED_FOR_TESTS = /(^|[._-])(test(s|ing)?|specs?|suite|harness|unit)([._-]|$)|^run-?tests/i;
const NAMED_FOR_TOOLS = /(^|[._-])(checks?|verify|run(ner)?|setup|ci|asserts?)([._-]|$)/i;
const EXTENSIONS = ['', '.js', '.mjs', '.cjs', '.ts', '.py', '/__main__.py'];
const TASK_FILES = new Map([
  ['just', /^\.?[Jj]ustfile$/],
  ['rake', /^Rakefile$/],
  ['task', /^Taskfile\.ya?ml$/],
  ['turbo', /^turbo\.json$/],
]);

/** The words of a passage, with the scripts that a package manager runs along with them. */
function namesIn({ text }: Passage): string[] {
  const words = (text.replace(/\bnpm (t|tst)\b/g, 'test').match(WORD) ?? []).map((word) =>
    word.replace(/^(npm:|@|-(?=\w+$))|:$/g, ''),
  );
  const settings = words.map((word) => word.replace(/^npm_package_config_/, ''));
  return settings.flatMap((word) => [word, `pre${word}`, `post${word}`]);
}

/** `test:*` names several scripts. */
function namedIn(names: Set<string>): (script: string) => boolean {
  const prefixes = [...names].flatMap((name) => /^(\w.*:)\*+$/.exec(name)?.[1] ?? []);
  return (script) => names.has(script) || prefixes.some((prefix) => script.startsWith(prefix));
}

const definedIn = (manifest: string, text: string): string[] =>
  MAKEFILE.test(manifest) ? (text.match(/^[\w-]+(?= *:)/gm) ?? []) : scriptsIn(text).map(([name]) => name);

/** A command may run the product too, which is none of its scripts. */
export const mayBeScript = (path: string): boolean => !PRODUCT.test(path) || TOOL_IN_BIN.test(path);

class Search {
  readonly found: TestScripts = { names: new Set(), files: new Set(), entryPoints: new Set() };
  private readonly seen = new Set<string>();

  constructor(
    private readonly commit: CommitFiles,
    private readonly kindOf: (path: string) => PathKind,
  ) {}

  async follow(passage: Passage): Promise<void> {
    const key = `${passage.file}\0${passage.text}`;
    if (this.seen.has(key)) return;
    this.seen.add(key);
    if (passage.isCommand || this.kindOf(passage.file) !== 'test_settings')
      for (const name of namesIn(passage)) this.found.names.add(name);
    for (const file of this.filesIn(passage)) await this.followFile(file);
  }

  async followFile(file: string): Promise<void> {
    if (this.found.files.has(file)) return;
    this.found.files.add(file);
    const { code } = readSource(file, (await this.commit.text(file)) ?? '');
    await this.follow({ text: code.join('\n').replaceAll('\0', ''), file, isCommand: false });
  }

  /** Follows the scripts and targets that have been named so far. False if none was new. */
  async followNames(manifests: Map<string, string>): Promise<boolean> {
    const before = this.seen.size;
    const { names } = this.found;
    const isNamed = namedIn(names);
    for (const [file, text] of manifests) {
      if (MAKEFILE.test(file)) {
        const rules = names.has('make') ? testsIn(readSource(file, text), (each) => makefileRegions(each, names)) : [];
        for (const rule of rules) await this.follow({ text: rule, file, isCommand: true });
        continue;
      }
      for (const [name, script] of scriptsIn(text).filter(([each]) => isNamed(each))) {
        names.add(name).add(`pre${name}`).add(`post${name}`);
        await this.follow({ text: script, file, isCommand: true });
      }
    }
    for (const [tool, name] of TASK_FILES)
      for (const file of names.has(tool) ? this.commit.paths.filter((path) => name.test(path)) : [])
        await this.followFile(file);
    return this.seen.size > before;
  }

  /** Tests name the product's files too, and those must never be taken for tests. */
  private filesIn({ text, file, isCommand }: Passage): string[] {
    const changesOfFolder = [...text.matchAll(CHANGE_OF_FOLDER)].map(([, folder = '']) => join(dirname(file), folder));
    const folders = [dirname(file), '.', ...(isCommand ? changesOfFolder : [])];
    const pathsOf = (word: string): string[] =>
      folders
        .flatMap((folder) => EXTENSIONS.map((extension) => join(folder, word + extension)))
        .filter((path) => this.commit.has(path));
    const resolve = (word: string): string[] =>
      pathsOf(word).filter((path) => this.kindOf(path) !== 'manifest' && this.kindOf(path) !== 'prose');
    const isTool = (path: string): boolean =>
      NAMED_FOR_TOOLS.test(basename(path)) || (TOOLS_FOLDER.test(path) && TOOLS_FOLDER.test(file));
    const words = [...new Set(text.match(WORD))].filter((word) => /[./]/.test(word));
    const mentioned = words.flatMap(resolve);
    const documents = isCommand && RUNS_PROSE.test(text) ? words.flatMap(pathsOf) : [];
    const matches = isCommand ? RUN_FILES.flatMap((pattern) => [...text.matchAll(pattern)]) : [];
    const run = matches.flatMap(([, word = '']) => resolve(word));
    return [
      ...run.filter(mayBeScript),
      ...documents.filter((path) => this.kindOf(path) === 'prose'),
      ...mentioned.filter((path) => NAMED_FOR_TESTS.test(basename(path)) && !/(^|\/)(src|lib)\//.test(path)),
      ...mentioned.filter((path) => !PRODUCT.test(path) && isTool(path) && this.kindOf(file) !== 'test'),
    ];
  }
}

/** `withRunners` also follows the settings of test runners, which they read without being told. */
export async function findTestScripts(
  command: string,
  commit: CommitFiles,
  kindOf: (path: string) => PathKind,
  { withRunners = true } = {},
): Promise<TestScripts> {
  const search = new Search(commit, kindOf);
  const isManifest = (path: string): boolean => JSON_MANIFEST.test(path) || MAKEFILE.test(path);
  const settings = commit.paths.filter(
    (path) => withRunners && kindOf(path) === 'test_settings' && !path.endsWith('.py'),
  );
  await commit.load([...commit.paths.filter(isManifest), ...settings]);
  const manifests = new Map<string, string>();
  for (const path of commit.paths.filter(isManifest)) manifests.set(path, (await commit.text(path)) ?? '');

  await search.follow({ text: command, file: '', isCommand: true });
  for (const file of settings) await search.followFile(file);
  for (const [file, text] of manifests)
    if (withRunners && JSON_MANIFEST.test(file))
      await search.follow({ text: runnerSettingsIn(text), file, isCommand: false });
  while (await search.followNames(manifests));
  const words = new Set(command.match(WORD));
  for (const [file, text] of manifests)
    for (const name of definedIn(file, text)) if (words.has(name)) search.found.entryPoints.add(name);
  return search.found;
}
