// Where logins are kept. The home is emptied as a whole, so these lists matter for a login that lies inside a
// toolchain, that a link or a variable has moved out of the home, or that a command names.
import { join } from 'node:path';
import { ENGINES } from '../../engines/registry.ts';
import { entryAt, pathsIn, pathsOf, type UserFileTable, userFolders, words } from './paths.ts';
import { registryFiles } from './registry-logins.ts';

const LOGINS: UserFileTable = {
  home: `.ssh .gnupg .1password .password-store .pki .netrc .git-credentials .git-credential-cache .pgpass .vault-token
    .aws .azure .kube .oci .docker/config.json .terraform.d .pulumi/credentials.json .huggingface .Xauthority
    .mozilla .thunderbird .var/app .claude.json .cursor .copilot .qwen
    .pypirc .gem/credentials .rye/credentials .stack/upload`,
  config: `gh hub glab-cli git/credentials gcloud doctl op sops rclone containers/auth.json github-copilot mise/age.txt
    opencode google-chrome chromium BraveSoftware microsoft-edge vivaldi opera mozilla`,
  data: 'keyrings kwalletd gem/credentials',
  cache: 'huggingface/token huggingface/stored_tokens git/credential',
};

const LOGIN_VARIABLES = words(`SSH_AUTH_SOCK GNUPGHOME PASSWORD_STORE_DIR NETRC PGPASSFILE XAUTHORITY GH_CONFIG_DIR
  GLAB_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE CLOUDSDK_CONFIG
  GOOGLE_APPLICATION_CREDENTIALS AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG HF_TOKEN_PATH`);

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
  const ofAgents = Object.values(ENGINES).flatMap(({ files }) =>
    files ? Object.keys(files.logins).map((name) => join(files.folder(env), name)) : [],
  );
  return [...ofAgents.filter(entryAt), ...registryFiles(env)];
}
