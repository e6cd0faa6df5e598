import type { Ecosystem } from '../workspace/setup/install-commands.ts';
import type { Surroundings } from './executor.ts';
import { withheldNames } from './secrets.ts';

export type Variables = Record<string, string>;
export type VariableRules = Pick<Surroundings, 'passEnv' | 'withheld'>;

const names = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join(' ').replaceAll(' ', '|')})$`, 'i');

const ALLOWED = names(
  'PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_\\w+ XDG_(CONFIG|CACHE|DATA|STATE)_HOME',
  '(HTTPS?|ALL|NO)_PROXY SSL_CERT_(FILE|DIR) NODE_EXTRA_CA_CERTS (REQUESTS|CURL)_CA_BUNDLE NIX_SSL_CERT_FILE',
  'GIT_(SSL_CAINFO|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL))',
  'NODE_PATH NVM_(DIR|BIN) FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR PLAYWRIGHT_BROWSERS_PATH',
  'NPM_CONFIG_(REGISTRY|CACHE|CAFILE|USERCONFIG) YARN_CACHE_FOLDER',
  'PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX PIP_(INDEX_URL|EXTRA_INDEX_URL|CACHE_DIR|CERT) UV_(CACHE_DIR|INDEX_URL|DEFAULT_INDEX|PYTHON_INSTALL_DIR)',
  'CARGO_HOME RUSTUP_(HOME|TOOLCHAIN) GO(PATH|ROOT|CACHE|MODCACHE|PROXY|PRIVATE|SUMDB|FLAGS|TOOLCHAIN)',
  'JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME SDKMAN_DIR DOTNET_ROOT GEM_(HOME|PATH) RBENV_ROOT',
  'ASDF_(DIR|DATA_DIR) MISE_DATA_DIR HOMEBREW_PREFIX DEVELOPER_DIR SDKROOT CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH',
);

/** Variables that git needs to fetch and to sign. Agents and checks do not get them. */
const FOR_GIT = names('GIT_(SSH|SSH_COMMAND|CONFIG_(COUNT|KEY_\\d+|VALUE_\\d+)) SSH_AUTH_SOCK GNUPGHOME');

/** The addresses of package registries, which may hold a login. */
const REGISTRIES: Partial<Record<Ecosystem, RegExp>> = {
  node: names('NPM_CONFIG_REGISTRY'),
  python: names('PIP_(EXTRA_)?INDEX_URL UV_(INDEX_URL|DEFAULT_INDEX)'),
  go: names('GOPROXY'),
};
const URL_LOGIN = /(?<=:\/\/)[^/\s]*@/g;

/**
 * In a linked worktree, Turborepo would use the cache in the user's own checkout. It cannot write there in the sandbox,
 * and outside it a check would replay what a writer had left.
 */
const OWN_BUILD_CACHES: Variables = { TURBO_CACHE_DIR: '.turbo/cache' };

/** The part of the server's environment that a step's process gets. `also` admits more names, such as a vendor's. */
export function allowedVariables(
  env: NodeJS.ProcessEnv,
  surroundings: VariableRules,
  also: (name: string) => boolean = () => false,
): Variables {
  const withheld = withheldNames(surroundings.withheld);
  const allowed: Variables = { ...OWN_BUILD_CACHES };
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || withheld.includes(name)) continue;
    if (surroundings.passEnv.includes(name) || also(name)) allowed[name] = value;
    else if (ALLOWED.test(name)) allowed[name] = namesRegistry(name) ? value.replace(URL_LOGIN, '') : value;
  }
  return allowed;
}

/** As `also`, this keeps the logins in them, which setup alone is to have. */
export const namesRegistry = (name: string, ecosystem?: Ecosystem): boolean =>
  (ecosystem ? [REGISTRIES[ecosystem]] : Object.values(REGISTRIES)).some((pattern) => pattern?.test(name));

export const isForGit = (name: string): boolean => FOR_GIT.test(name);

export const without = (env: Variables, names: string[]): Variables =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
