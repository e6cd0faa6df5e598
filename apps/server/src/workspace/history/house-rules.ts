// The files from which the agents' own CLIs take a repository's rules.
import { posix } from 'node:path';
import type { FileDiff } from '@countersign/shared';
import { parseDocument } from 'yaml';
import { kindOfPath } from '../../core/patterns/path-kinds.ts';
import { matches } from '../files/globs.ts';

const SCOPED_RULE_FILE = /(^|\/)\.claude\/rules\//;
/** As in Claude Code and Gemini CLI. */
const MAX_IMPORT_DEPTH = 5;

const CODE = /^[ \t]*(`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\1|(?![\s\S]))|`[^`\n]*`/gm;
const IMPORT = /(?<![^\s(*_[])@((?:\\ |\S){1,1000})/g;

type ReadFiles = (paths: string[]) => Promise<Record<string, string>>;

function governedFolder(path: string): string {
  const at = `/${path}`.indexOf('/.claude/');
  return at < 0 ? path.slice(0, path.lastIndexOf('/') + 1) : path.slice(0, at);
}

/** Every folder that holds one of the paths, at any depth, with a slash at its end. The top folder is ''. */
function foldersOf(paths: string[]): Set<string> {
  const folders = new Set(['']);
  for (const path of paths) for (const { index } of path.matchAll(/\//g)) folders.add(path.slice(0, index + 1));
  return folders;
}

/** A file under `.claude/rules/` may name the paths that it is for. One whose list cannot be read is for all. */
function applies(path: string, text: string, changed: string[]): boolean {
  const frontMatter = SCOPED_RULE_FILE.test(path) && /^---\r?\n(.*?)\n---/s.exec(text)?.[1];
  const document = frontMatter ? parseDocument(frontMatter) : null;
  const listed: unknown = document?.errors.length === 0 ? document.toJS()?.paths : null;
  const globs = [listed]
    .flat()
    .flatMap((each) => (typeof each === 'string' ? each.split(/,(?![^{]*\})/) : []))
    .map((glob) => glob.trim().replace(/^\/|\/$/g, ''))
    .flatMap((glob) => [glob, `${glob}/**`]);
  const folder = governedFolder(path);
  return (
    globs.length === 0 || changed.some((file) => file.startsWith(folder) && matches(file.slice(folder.length), globs))
  );
}

/** Where the file's `@path` words may lead inside the repository. A sentence's own punctuation may follow one. */
function importsOf(path: string, text: string): string[] {
  return [...text.replace(CODE, ' ').matchAll(IMPORT)]
    .map(([, word = '']) => word.replaceAll('\\ ', ' '))
    .flatMap((word) => [word, word.replace(/#.*|[.,;:!?)\]*_]{1,8}$/, '')])
    .filter((target) => !/^[~/]|\0/.test(target))
    .map((target) => posix.join(posix.dirname(path), target))
    .filter((target) => !/^\.\.?(\/|$)/.test(target));
}

/** Adds to the files what they import. */
async function withImports(files: [string, string][], read: ReadFiles): Promise<Record<string, string>> {
  const rules = new Map(files);
  for (let depth = 0, found = files; depth < MAX_IMPORT_DEPTH && found.length > 0; depth++) {
    const imported = new Set(found.flatMap(([path, text]) => importsOf(path, text)));
    found = Object.entries(await read([...imported].filter((path) => !rules.has(path))));
    for (const [path, text] of found) rules.set(path, text);
  }
  return Object.fromEntries(rules);
}

/** The text of all the `ruleFiles` and of what they import, whichever folder they govern. */
export const readAllRules = async (ruleFiles: string[], read: ReadFiles): Promise<Record<string, string>> =>
  withImports(Object.entries(await read(ruleFiles)), read);

/** Those of the base's `rules` that the changed `files` alter, perhaps through a link, and the imports that they add. */
export async function changedRules(
  rules: Record<string, string>,
  files: FileDiff[],
  readAtHead: ReadFiles,
): Promise<string[]> {
  const mayBeRule = (path: string): boolean =>
    Object.hasOwn(rules, path) || !['code', 'test'].includes(kindOfPath(path, false));
  // Most changes are only to code, and cost no reading.
  const now = files.some(({ path, oldPath }) => mayBeRule(oldPath ?? path))
    ? await readAtHead(Object.keys(rules))
    : rules;
  const imported = new Set(Object.entries(rules).flatMap(([path, text]) => importsOf(path, text)));
  return [
    ...Object.keys(rules).filter((path) => rules[path] !== now[path]),
    ...files.map(({ path }) => path).filter((path) => imported.has(path)),
  ];
}

/**
 * The text of those `ruleFiles` that govern the top folder or a changed path, outer folders first, and then of what
 * they import.
 */
export async function readHouseRules(
  ruleFiles: string[],
  changed: string[],
  read: ReadFiles,
): Promise<Record<string, string>> {
  const folders = foldersOf(changed);
  const governing = ruleFiles
    .filter((path) => folders.has(governedFolder(path)))
    .sort((a, b) => governedFolder(a).length - governedFolder(b).length);
  const found = Object.entries(await read(governing)).filter(([path, text]) => applies(path, text, changed));
  return withImports(found, read);
}
