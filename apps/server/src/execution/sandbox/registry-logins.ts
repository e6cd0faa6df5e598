// The settings of package managers, which may hold a registry's token.
import { basename, join } from 'node:path';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import type { Ecosystem } from '../../workspace/setup/install-commands.ts';
import { entriesOf, entryAt, pathsIn, pathsOf, realPath, userFolders, words } from './paths.ts';

/** A line that logs in. One that takes its value from a variable gives nothing away. */
const LOGIN_LINE =
  /^.*(_auth(Token)?|_password|npmAuth(Token|Ident)|:key)["']?[ \t]*[=: ][ \t=:"']*(?![ \t=:"']|\$\{).+/gim;
const URL_LOGIN = /(?<=:\/\/)[^/\s]*@/g;
const BUN_LOGIN = /(?<=\b(token|password)\s*=\s*["'])[^"'$][^"']*/g;
/** Bundler keeps a login under the name of its host, with two underscores for each dot. */
const BUNDLER_LOGIN = /^BUNDLE_(?!(BUILD|MIRROR|LOCAL|GEM)__)\S*__.*/gm;
/** For the many formats in which a login cannot be told from the rest. */
const MAY_HOLD_LOGIN = /token|passw|passphrase|secret|credential|[\w.]key|authorization/i;
const ONLY_LOGINS = /credential|auth|security|servers/;

function byEcosystem(env: NodeJS.ProcessEnv): Record<Ecosystem | 'others', string[]> {
  const folders = userFolders(env);
  const within = (value: string | undefined, usual: string, names: string): string[] =>
    words(names).map((name) => join(pathsIn(value)[0] ?? join(folders.home, usual), name));
  const others = {
    home: `.condarc .m2/settings.xml .m2/settings-security.xml .nuget/NuGet .composer/auth.json .sbt/.credentials
      .ivy2/.credentials .hex/hex.config .julia/servers`,
    config: 'composer/auth.json NuGet dart',
  };
  return {
    node: [
      ...pathsOf({ home: '.npmrc .yarnrc .yarnrc.yml .bunfig.toml', config: '.bunfig.toml pnpm' }, folders),
      ...[env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig].flatMap(pathsIn),
    ],
    python: [
      ...pathsOf({ home: '.pip', config: 'pip uv pypoetry pdm', data: 'uv/credentials' }, folders),
      ...pathsIn(env.PIP_CONFIG_FILE),
    ],
    ruby: pathsOf({ home: '.gemrc .bundle/config' }, folders),
    rust: within(env.CARGO_HOME, '.cargo', 'credentials credentials.toml'),
    go: [],
    others: [
      ...pathsOf(others, folders),
      ...within(env.GRADLE_USER_HOME, '.gradle', 'gradle.properties init.gradle init.gradle.kts init.d'),
    ],
  };
}

/** The files and folders of one ecosystem, or of all. They need not exist. */
export function registryLogins(env: NodeJS.ProcessEnv, ecosystem?: Ecosystem): string[] {
  const all = byEcosystem(env);
  return ecosystem ? all[ecosystem] : Object.values(all).flat();
}

/** Those that exist, and the entries of the folders among them. */
export const registryFiles = (env: NodeJS.ProcessEnv, ecosystem?: Ecosystem): string[] =>
  registryLogins(env, ecosystem)
    .filter(entryAt)
    .flatMap((path) => [path, ...entriesOf(path).map(({ name }) => join(path, name))]);

interface RegistrySettings {
  path: string;
  /** Null if nothing of it can be shown. */
  withoutLogins: string | null;
  hasLogin: boolean;
}

/** The settings of package managers. Setup needs them even where it gets no login, for mirrors and certificates. */
export function registrySettings(env: NodeJS.ProcessEnv, ecosystem?: Ecosystem): RegistrySettings[] {
  const ofNode = registryFiles(env, 'node');
  return registryFiles(env, ecosystem).flatMap((path): RegistrySettings | [] => {
    const hidden = { path, withoutLogins: null, hasLogin: true };
    if (ONLY_LOGINS.test(basename(path))) return hidden;
    const text = readPlainFile(realPath(path));
    if (text === null) return [];
    const logins = [LOGIN_LINE, URL_LOGIN, BUN_LOGIN, BUNDLER_LOGIN];
    const withoutLogins = logins.reduce((rest, login) => rest.replace(login, ''), text);
    if (!ofNode.includes(path) && MAY_HOLD_LOGIN.test(withoutLogins)) return hidden;
    return { path, withoutLogins, hasLogin: withoutLogins !== text };
  });
}
