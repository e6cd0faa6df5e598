// Where logins are kept. The home is emptied as a whole, so these lists matter for a login that lies inside a
// toolchain, that a link or a variable has moved out of the home, or that a command names.
import { join } from 'node:path';
import { ENGINES } from '../../engines/registry.ts';
import { entriesOf, entryAt, pathsIn, pathsOf, type UserFileTable, userFolders, words } from './paths.ts';

const LOGINS: UserFileTable = {
  home: `.ssh .gnupg .1password .password-store .pki .netrc .git-credentials .git-credential-cache .pgpass .vault-token
    .aws .azure .kube .oci .docker/config.json .terraform.d .pulumi/credentials.json .huggingface .Xauthority
    .mozilla .thunderbird .var/app .claude.json .cursor .copilot .qwen`,
  config: `gh hub glab-cli git/credentials gcloud doctl op sops rclone containers/auth.json github-copilot mise/age.txt
    opencode google-chrome chromium BraveSoftware microsoft-edge vivaldi opera mozilla`,
  data: 'keyrings kwalletd',
  cache: 'huggingface/token huggingface/stored_tokens git/credential',
};

const LOGIN_VARIABLES = words(`SSH_AUTH_SOCK GNUPGHOME PASSWORD_STORE_DIR NETRC PGPASSFILE XAUTHORITY GH_CONFIG_DIR
  GLAB_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE CLOUDSDK_CONFIG
  GOOGLE_APPLICATION_CREDENTIALS AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG HF_TOKEN_PATH`);

const REGISTRY_LOGINS: UserFileTable = {
  home: `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip .pypirc .condarc .gem/credentials .gemrc .bundle/config
    .m2/settings.xml .m2/settings-security.xml .nuget/NuGet .composer/auth.json .sbt/.credentials .ivy2/.credentials
    .hex/hex.config .rye/credentials .stack/upload .julia/servers`,
  config: '.bunfig.toml pnpm pip uv pypoetry pdm composer/auth.json NuGet dart',
  data: 'uv/credentials gem/credentials',
};

/** The logins that variables of `env` name. A process that is given such a variable is meant to use that login. */
export const namedLogins = (env: NodeJS.ProcessEnv): string[] => LOGIN_VARIABLES.flatMap((name) => pathsIn(env[name]));

/** Keys, their agents' sockets, browser profiles, and the logins of clouds, forges and agent CLIs. */
export function logins(env: NodeJS.ProcessEnv): string[] {
  return [
    ...pathsOf(LOGINS, userFolders(env)),
    ...namedLogins(env),
    ...pathsIn(env.HF_HOME).flatMap((folder) => [join(folder, 'token'), join(folder, 'stored_tokens')]),
    ...Object.values(ENGINES).flatMap(({ files }) => files?.folder(env) ?? []),
  ];
}

/** The logins that exist, and that some confined process can read: those of agent CLIs and of registries. */
export function readableLogins(env: NodeJS.ProcessEnv): string[] {
  const ofAgents = Object.values(ENGINES).flatMap(
    ({ files }) => files?.logins.map((name) => join(files.folder(env), name)) ?? [],
  );
  const withEntries = (path: string): string[] => [path, ...entriesOf(path).map(({ name }) => join(path, name))];
  return [...ofAgents.filter(entryAt), ...registryLogins(env).filter(entryAt).flatMap(withEntries)];
}

/** The settings of package managers, which may hold a registry's token. */
export function registryLogins(env: NodeJS.ProcessEnv): string[] {
  const folders = userFolders(env);
  const within = (value: string | undefined, usual: string, names: string): string[] =>
    words(names).map((name) => join(pathsIn(value)[0] ?? join(folders.home, usual), name));
  return [
    ...pathsOf(REGISTRY_LOGINS, folders),
    ...within(env.CARGO_HOME, '.cargo', 'credentials credentials.toml'),
    ...within(env.GRADLE_USER_HOME, '.gradle', 'gradle.properties init.gradle init.gradle.kts init.d'),
    ...[env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE].flatMap(pathsIn),
  ];
}
