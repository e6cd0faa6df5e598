import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readPlainFile } from '../../../workspace/files/plain-file.ts';
import { readCliFile } from '../../cli-files.ts';
import type { CliFiles } from '../../engine.ts';
import { folderOf, homeOf, nameOfWorktree } from '../../launch.ts';
import { withRenewedProviders, withRenewedTokens } from '../../renewed-logins.ts';

const xdgFolder =
  (variable: string, usual: string) =>
  (env: NodeJS.ProcessEnv): string =>
    join(folderOf(env, variable, usual), 'opencode');

const dataFolder = xdgFolder('XDG_DATA_HOME', '.local/share');
const configFolder = xdgFolder('XDG_CONFIG_HOME', '.config');
const stateFolder = xdgFolder('XDG_STATE_HOME', '.local/state');
const cacheFolder = xdgFolder('XDG_CACHE_HOME', '.cache');

const OWN_CONVERSATIONS = 'countersign';
const SETTINGS_FILES = ['config.json', 'opencode.json', 'opencode.jsonc'];
export const PROJECT_SETTINGS = ['opencode.json', 'opencode.jsonc'].flatMap((name) => [name, `.opencode/${name}`]);
const MAX_SETTINGS_BYTES = 1 << 20;
const GITIGNORE = 'node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore';

/** These keep out all of a repository's settings but its plugins, and the instructions in its subfolders. */
export const WITHOUT_PROJECT_SETTINGS = { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_DISABLE_EXTERNAL_SKILLS: '1' };

const settingsFolders = (env: NodeJS.ProcessEnv): string[] => [
  configFolder(env),
  join(homeOf(env), '.opencode'),
  ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : []),
];

const childrenOf = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

/**
 * Where a worktree's conversations are, within the data folder. In the user's own database, an agent could read and
 * change every conversation, and a resumed one would go on in the folder where it began.
 */
export const databaseOf = (worktree: string): string =>
  join(OWN_CONVERSATIONS, nameOfWorktree(worktree), 'opencode.db');

export const conversationsFolder = (env: NodeJS.ProcessEnv, worktree: string): string =>
  dirname(join(dataFolder(env), databaseOf(worktree)));

/** The text of all the user's own settings. */
export const userSettings = (env: NodeJS.ProcessEnv): string =>
  [
    ...settingsFolders(env).flatMap((folder) => SETTINGS_FILES.map((name) => readCliFile(folder, name))),
    env.OPENCODE_CONFIG ? readCliFile(env.OPENCODE_CONFIG, '') : '',
    env.OPENCODE_CONFIG_CONTENT ?? '',
  ].join('\n');

/** The files outside their own folder that the user's settings include, as they may a key. */
const includedFiles = (env: NodeJS.ProcessEnv): string[] =>
  [...userSettings(env).matchAll(/\{file:(~?)(\/[^}]+)\}/g)].map(([, inHome, path = '']) =>
    inHome ? join(homeOf(env), path) : path,
  );

/** Writes the `.gitignore` that opencode gives each folder of settings. It dies if it cannot, as in the sandbox. */
export function prepareSettingsFolders(env: NodeJS.ProcessEnv): void {
  mkdirSync(configFolder(env), { recursive: true });
  for (const folder of settingsFolders(env).filter(existsSync)) {
    const file = join(folder, '.gitignore');
    if (!existsSync(file)) writeFileSync(file, GITIGNORE);
  }
}

/** An escape or a substitution could spell the key too. */
const PLUGIN_KEY = /"plugins?"|\\u|\{(env|file):[^}]{0,1000}\}[^"]{0,1000}"\s*[:/]/;

/** A file that cannot be read whole could hold anything. */
function mayNamePlugins(file: string): boolean {
  if (!existsSync(file)) return false;
  const text = readPlainFile(file, MAX_SETTINGS_BYTES);
  return text === null || Buffer.byteLength(text) >= MAX_SETTINGS_BYTES || PLUGIN_KEY.test(text);
}

/** The folders and files of this worktree by which opencode could load code. */
export const sourcesOfPlugins = (worktree: string): string[] => [
  ...['.opencode/plugin', '.opencode/plugins'].filter((name) => existsSync(join(worktree, name))),
  ...PROJECT_SETTINGS.filter((name) => mayNamePlugins(join(worktree, name))),
];

export const opencodeFiles: CliFiles = {
  folder: dataFolder,
  logins: { 'auth.json': withRenewedProviders, 'mcp-auth.json': withRenewedTokens },
  settings: /^bin$/,
  conversations: ({ env, worktree }) => [{ path: conversationsFolder(env, worktree) }],
  ownConversations: OWN_CONVERSATIONS,
  // The cache holds programs and providers' addresses, which no agent may leave for the next.
  scratchFolders: (env) => [stateFolder(env), cacheFolder(env)],
  alsoReads: (env) => [
    ...settingsFolders(env),
    ...includedFiles(env),
    join(stateFolder(env), 'model.json'),
    join(cacheFolder(env), 'models.json'),
    ...['bin', 'packages'].flatMap((name) => childrenOf(join(cacheFolder(env), name))),
    join(homeOf(env), '.agents'),
  ],
  loadedByReader: () => /^(\.opencode|opencode\.jsonc?)$|(^|\/)((AGENTS|CLAUDE|CONTEXT)\.md|\.(rg)?ignore)$/,
};
