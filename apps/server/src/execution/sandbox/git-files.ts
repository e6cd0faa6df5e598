// What a confined git gets: the repository and the user's settings, without the logins that settings can hold.
import { join, resolve } from 'node:path';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { git } from '../../workspace/git.ts';
import { gitDirOf, readIfPresent } from '../../workspace/layout.ts';
import type { RepositoryCaches } from './caches.ts';
import type { FileView } from './file-view.ts';
import { entriesOf, entryAt, expandHome, isWithin, userFolders } from './paths.ts';

interface Setting {
  key: string;
  /** Missing for a key that stands alone. */
  value: string | undefined;
}

export interface GitFiles {
  /** The files of settings that are shown as they are. */
  settings: string[];
  /** From each of the others to a file with the rest of its settings. */
  replaced: Map<string, string>;
  /** Other files that git reads. */
  named: string[];
  /** Files in which git is told to keep logins. */
  logins: string[];
  /** Where Git LFS keeps its files. It need not exist. */
  lfsStore: string;
}

const LOGIN_KEY = /\.(extraheader|[\w-]*(token|password|passwd|secret|api-?key)|\w*pass)$/i;
/** A helper that is a line of shell may print a password. */
const INLINE_HELPER = /^credential\.(.*\.)?helper\n!/;
const URL_LOGIN = /(?<=\b(?:https?|ftps?|socks\w*):\/\/)[^/\s]*@|(?<=:\/\/)[^/\s:]*:[^/\s]*@|\?[^\s"]*token=[^\s"]*/gi;
const NAMES_FILE =
  /^(core\.(excludesfile|attributesfile|hookspath)|commit\.template|gpg\.ssh\.allowedsignersfile|http\.sslcainfo|lfs\.storage)$/;
const NAMES_LOGIN_FILE =
  /^http\.(.*\.)?(cookiefile|sslkey)\n(.+)|^credential\.(.*\.)?helper\nstore +--file[= ] *["']?([^"']+)/;

const SIGNS = /^(commit\.gpgsign|tag\.(gpgsign|forcesignannotated))\n/;
const SENDS_HTTP_OVER_SSH = /^url\.(ssh:\/\/|[\w.-]+@[\w.-]+:|[\w.-]+:(?!\/\/)).*\.insteadof\nhttps?:/;

/**
 * Without the settings that work only with the user's keys. They would fail a test that commits in a repository of its
 * own, and an install that clones a public one.
 */
function withoutUseOfKeys(settings: Setting[], hasSshKeys: boolean): Setting[] {
  const unusable = hasSshKeys ? [SIGNS] : [SIGNS, SENDS_HTTP_OVER_SSH];
  return settings.filter(({ key, value }) => !unusable.some((pattern) => pattern.test(`${key}\n${value}`)));
}

function withoutLogins(settings: Setting[]): Setting[] {
  return settings
    .filter(({ key, value }) => !LOGIN_KEY.test(key) && !INLINE_HELPER.test(`${key}\n${value}`))
    .map(({ key, value }) => ({ key: key.replace(URL_LOGIN, ''), value: value?.replace(URL_LOGIN, '') }));
}

const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function textOf(settings: Setting[]): string {
  const lines = settings.map(({ key, value }) => {
    const [, section, subsection, name] = key.match(/^([^.]*)(?:\.(.*))?\.([^.]*)$/) ?? [];
    const header = subsection === undefined ? `[${section}]` : `[${section} ${quote(subsection)}]`;
    return `${header}\n\t${name}${value === undefined ? '' : ` = ${quote(value)}`}\n`;
  });
  return lines.join('');
}

/** `env` is that of Countersign's own git commands. */
export async function findGitFiles(
  commonDir: string,
  env: NodeJS.ProcessEnv,
  caches: RepositoryCaches,
  { hasSshKeys }: { hasSshKeys: boolean },
): Promise<GitFiles> {
  const options = { cwd: commonDir, env: { ...env, GIT_DIR: commonDir }, asConfigured: true };
  const listing = await git(['config', '--list', '--show-origin', '-z'], options);
  const byFile = new Map<string, Setting[]>();
  for (const [, origin = '', key = '', value] of listing.matchAll(/([^\0]*)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)) {
    if (!origin.startsWith('file:')) continue;
    const file = resolve(commonDir, origin.slice('file:'.length));
    byFile.set(file, byFile.get(file) ?? []);
    byFile.get(file)?.push({ key, value });
  }
  const replaced = new Map<string, string>();
  for (const [file, settings] of byFile) {
    const isRepositorys = isWithin(file, commonDir);
    const cleaned = textOf(withoutLogins(isRepositorys ? settings : withoutUseOfKeys(settings, hasSshKeys)));
    if (cleaned !== textOf(settings)) replaced.set(file, caches.fileWith(cleaned));
  }
  const all = [...byFile.values()].flat();
  const absolute = (paths: (string | undefined)[]): string[] =>
    paths.map((path) => expandHome(path ?? '', userFolders(env).home)).filter((path) => path.startsWith('/'));
  const alternates = readIfPresent(join(commonDir, 'objects/info/alternates'))?.match(/^[^#\n].*/gm) ?? [];
  return {
    settings: [...byFile.keys()].filter((file) => !replaced.has(file)),
    replaced,
    named: [
      ...absolute(all.filter(({ key }) => NAMES_FILE.test(key)).map(({ value }) => value)),
      ...alternates.map((path) => resolve(commonDir, 'objects', path)),
    ],
    lfsStore: resolve(commonDir, all.findLast(({ key }) => key === 'lfs.storage')?.value || 'lfs'),
    logins: absolute(all.map(({ key, value }) => `${key}\n${value}`.match(NAMES_LOGIN_FILE)?.findLast(Boolean))),
  };
}

/** The settings files of the submodules under `folder`. A submodule's name may have slashes. */
function submoduleSettings(folder: string): string[] {
  if (entryAt(join(folder, 'config'))?.isFile()) {
    return [join(folder, 'config'), ...submoduleSettings(join(folder, 'modules'))];
  }
  return entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? submoduleSettings(join(folder, entry.name)) : []));
}

export function showGitFiles(
  view: FileView,
  { settings, replaced, named }: GitFiles,
  { commonDir, worktree, caches }: { commonDir: string; worktree: string; caches: RepositoryCaches },
): void {
  view.grant(commonDir);
  for (const path of named) view.show(path);
  for (const file of settings) view.grant(file);
  for (const [file, cleaned] of replaced) view.mount(cleaned, file);

  // Git copies a URL, with its login, into a submodule's settings, and may note it in a log.
  const gitDir = gitDirOf(commonDir, worktree);
  const hasLogin = replaced.has(join(commonDir, 'config'));
  const hidden = hasLogin ? ['modules', 'worktrees', 'logs', 'FETCH_HEAD'] : ['modules'];
  for (const path of hidden.map((name) => join(commonDir, name))) if (entryAt(path)) view.empty(path);
  if (!gitDir) return;
  view.grant(gitDir);
  for (const file of submoduleSettings(join(gitDir, 'modules'))) {
    const text = readPlainFile(file) ?? '';
    if (text.search(URL_LOGIN) >= 0) view.mount(caches.fileWith(text.replace(URL_LOGIN, '')), file);
  }
}
