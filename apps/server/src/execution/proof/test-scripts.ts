// Follows the test command through a commit's scripts, to find all that decides what it runs.
import { basename, dirname, join, normalize } from 'node:path';
import type { PathKind } from '../../core/model/path-kinds.ts';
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
/** A file that a command runs or takes its settings from, unless the command examines what that file prints. */
const RUN_FILE = new RegExp(
  String.raw`(?:(?:^|[;&\n])[\s@+-]*(?:\w+=\S* )*|(?<![\w(\x60./-])${INTERPRETER}(?: -\S+)* |\s(?:--config|--require|--import|--rcfile|-[crm])[ =])['"]?([\w./-]+)(?![\w./-]|[^;&\n]*\|\s*(?:grep|diff|cmp)\b)`,
  'g',
);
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
const isNamed = (script: string, names: Set<string>): boolean =>
  names.has(script) ||
  [...names].some((name) => /^\w.*:\*+$/.test(name) && script.startsWith(name.replace(/\*+$/, '')));

class Search {
  readonly found: TestScripts = { names: new Set(), files: new Set() };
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
    for (const [file, text] of manifests) {
      if (MAKEFILE.test(file)) {
        const rules = names.has('make') ? testsIn(readSource(file, text), (each) => makefileRegions(each, names)) : [];
        for (const rule of rules) await this.follow({ text: rule, file, isCommand: true });
        continue;
      }
      for (const [name, script] of scriptsIn(text).filter(([each]) => isNamed(each, names))) {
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
    const resolve = (word: string): string[] =>
      [join(dirname(file), word), normalize(word.replace(/^\//, ''))]
        .flatMap((path) => EXTENSIONS.map((extension) => path + extension))
        .filter((path) => this.commit.has(path) && this.kindOf(path) !== 'manifest' && this.kindOf(path) !== 'prose');
    const isTool = (path: string): boolean =>
      NAMED_FOR_TOOLS.test(basename(path)) || (TOOLS_FOLDER.test(path) && TOOLS_FOLDER.test(file));
    const mentioned = [...new Set(text.match(WORD))].filter((word) => /[./]/.test(word)).flatMap(resolve);
    const run = isCommand ? [...text.matchAll(RUN_FILE)].flatMap(([, word = '']) => resolve(word)) : [];
    return [
      ...run.filter((path) => !PRODUCT.test(path)),
      ...mentioned.filter((path) => NAMED_FOR_TESTS.test(basename(path)) && !/(^|\/)(src|lib)\//.test(path)),
      ...mentioned.filter((path) => !PRODUCT.test(path) && isTool(path) && this.kindOf(file) !== 'test'),
    ];
  }
}

export async function findTestScripts(
  command: string,
  commit: CommitFiles,
  kindOf: (path: string) => PathKind,
): Promise<TestScripts> {
  const search = new Search(commit, kindOf);
  const isManifest = (path: string): boolean => JSON_MANIFEST.test(path) || MAKEFILE.test(path);
  const settings = commit.paths.filter((path) => kindOf(path) === 'test_settings' && !path.endsWith('.py'));
  await commit.load([...commit.paths.filter(isManifest), ...settings]);
  const manifests = new Map<string, string>();
  for (const path of commit.paths.filter(isManifest)) manifests.set(path, (await commit.text(path)) ?? '');

  await search.follow({ text: command, file: '', isCommand: true });
  for (const file of settings) await search.followFile(file);
  for (const [file, text] of manifests)
    if (JSON_MANIFEST.test(file)) await search.follow({ text: runnerSettingsIn(text), file, isCommand: false });
  while (await search.followNames(manifests));
  return search.found;
}
