// Tells secrets from the other values of an environment or a file.
import { parse as parseDotenv } from 'dotenv';
import type { Secret } from '../workspace/commits/guard.ts';

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|$)|(^|_)(AUTH|PASS|PWD|PAT)$/i;
/** Names of what is said about a secret, or of a key that opens nothing. */
const HARMLESS_NAME =
  /^_?KEYS?$|(PUBLIC|PUBLISHABLE|SITE|PRIMARY|PARTITION|SORT|CACHE|STORAGE)_?KEY$|_(PATH|FILE|DIR|UR[IL]|ENDPOINT|HOST|NAME|TYPE|PREFIX|HEADER|ALGORITHM|TTL|LIFETIME|EXPIR\w*|ISSUER|AUDIENCE|REGION|PROVIDER|BACKEND|DRIVER|STRATEGY|MODE|SUBJECT|TEMPLATE)$|^GIT_CONFIG_KEY_\d+$/i;
/** Names of values that look random, and are no secret. */
const IDENTIFIER_NAME = /PUBLI(C|SHABLE)|(^|_)(ID|SHA\d*|HASH|DIGEST|COMMIT|VERSION|ADDRESS|IMAGE|BUCKET|CERT\w*)$/i;

const PATH_OR_NUMBER = /^(\/[\w.-]+){2,}$|^(~|\.\.?)\/[\w./-]+$|^[\w./-]+\.(json|pem|p12|key|ya?ml)$|^\d{1,10}$/;
/** `${NAME}`, `{{ name }}`, `<your key>` and their like. */
const STANDS_FOR_A_VALUE = /^(\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<.*>|%\w+%)$/;
/** A value that is made of these alone is a placeholder or a default, which honest code and docs hold too. */
const ORDINARY_WORD = new RegExp(
  `^(${`a an the for to in of is not me my your our this here goes please change changeme changeit replace replaceme insert
  enter put set use only very super some long random string value api access auth app jwt session db database key token
  secret secrets supersecret mysecret secretkey password passwd pass mypassword mysecretpassword example sample dummy
  fake mock placeholder todo test testing dev development local localhost staging prod production default insecure none
  null undefined true false enabled disabled required optional include omit admin root user guest postgres postgresql
  mysql mariadb mongo mongodb redis rabbitmq minio minioadmin keyboard cat sk pk ghp x+ 0+ 123\\d{0,7}`
    .split(/\s+/)
    .join('|')})?$`,
  'i',
);

const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/g;
const LONG_WORD = /[A-Za-z\d]{24,}/g;
const VENDOR_KEY = /^(sk-|[sr]k_(live|test)_|whsec_|xox[a-z]-|glpat-|npm_|hf_|AIza|AKIA|SG\.)[\w.-]{16,}$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----((?:[^-]|-(?!----)){1,20000})-----END/g;

const DOTENV_FILE = /(^|[/.])env(rc)?([.-][\w.-]*)?$|(^|\/)\.dev\.vars$/;
const BEFORE_ASSIGNMENT = /^(?=[ \t]*(?:export\s+)?\w+[ \t]*=[^=\r\n])/m;
const UNQUOTED_ASSIGNMENT = /^([^=\n]*=[ \t]*)([^\s"']\S*).*/;

/** A name and its value, as JSON, YAML, TOML, INI, `.npmrc`, `.netrc`, XML and most languages write them. */
const SETTING =
  /(?<![\w.-])([\w.-]{1,100})(?:["']?[ \t]*(?:=>|[:=>])\s*|(?<=password)[ \t]+(?=\S+\s*$))(?=("(?:[^"\\\n]|\\.){1,8000}"|'[^'\n]{1,8000}'|[^\s"'<]{1,8000}))/gm;
/** In these an unquoted value is code, such as `process.env.API_KEY`. */
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|php|go|java|kts?|swift|cs|rs|exs?|dart|lua|gradle|md)$/;
const SECRET_FILE = /key|token|secret|passw|credential/i;
const PGPASS_PASSWORD = /^[^#:\n]*(?::[^:\n]*){3}:(.+)$/gm;

const inSnakeCase = (name: string): string => name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/[.-]/g, '_');

export const isPlaceholder = (value: string): boolean =>
  STANDS_FOR_A_VALUE.test(value) ||
  value.split(/[^\p{L}\d]+|(?<=\p{L})(?=\d)/u).every((word) => ORDINARY_WORD.test(word));

const looksRandom = (value: string): boolean =>
  VENDOR_KEY.test(value) || (value.match(LONG_WORD) ?? []).some((word) => /\d/.test(word) && /[a-z]/i.test(word));

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, value = '']) => value);

function isNamedSecret(name: string, value: string): boolean {
  // A shell's working directory, which may be as plain as /workspace.
  if (name === 'PWD' && value.startsWith('/')) return false;
  const words = inSnakeCase(name);
  return SECRET_NAME.test(words) && !HARMLESS_NAME.test(words) && !PATH_OR_NUMBER.test(value);
}

/** The values whose variable's name suggests a secret, and passwords in URLs. */
export function secretsInVariables(variables: NodeJS.ProcessEnv): Secret[] {
  return Object.entries(variables).flatMap(([name, value = '']) => {
    const isSecret = isNamedSecret(name, value) || (/^_?key$/i.test(name) && !PATH_OR_NUMBER.test(value));
    // Of a whole service account or the like, only some fields are secret.
    if (isSecret && /^\s*\{\s*"/.test(value)) return secretsInSettings(value, false);
    return (isSecret ? [value] : captured(value, URL_PASSWORD)).map((secret) => ({ name, value: secret }));
  });
}

/**
 * dotenv keeps only the last value of a name, and ends an unquoted one at `#`, where a shell ends it at a space. The
 * repository's programs may read the file either way, so each assignment is also read alone, and as a shell would.
 */
function secretsInDotenv(text: string): Secret[] {
  const assignments = text.split(BEFORE_ASSIGNMENT);
  const quoted = assignments.map((assignment) => assignment.replace(UNQUOTED_ASSIGNMENT, '$1`$2`'));
  return [text, ...assignments, ...quoted].flatMap((reading) => {
    const variables = parseDotenv(reading);
    const random = Object.entries(variables).filter(
      ([name, value]) =>
        !IDENTIFIER_NAME.test(name) && !/\s/.test(value) && !value.startsWith('/') && looksRandom(value),
    );
    return [...secretsInVariables(variables), ...random.map(([name, value]) => ({ name, value }))];
  });
}

function secretsInSettings(text: string, quotedOnly: boolean): Secret[] {
  return [...text.matchAll(SETTING)].flatMap(([, name = '', written = '']) => {
    const isQuoted = /^["']/.test(written);
    const value = isQuoted ? written.slice(1, -1).replaceAll('\\n', '\n').replace(/\\(.)/g, '$1') : written;
    // A value with spaces is more likely a label, as in `"password": "Enter your password"`.
    if ((quotedOnly && !isQuoted) || /^[{[]| /.test(value)) return [];
    const isSecret =
      isNamedSecret(name, value) || VENDOR_KEY.test(value) || (/^keys?$|webhook/i.test(name) && looksRandom(value));
    return isSecret ? [{ name, value }] : [];
  });
}

/** The secrets in a file of settings, keys or logins. Each is named so that a writer can tell which is meant. */
export function secretsInFile(path: string, text: string): Secret[] {
  const isDotenv = DOTENV_FILE.test(path) && !SOURCE_FILE.test(path) && !/\.(json|ya?ml|toml)$/.test(path);
  const named = isDotenv ? secretsInDotenv(text) : secretsInSettings(text, SOURCE_FILE.test(path));
  const whole = text.trim();
  const isOneValue =
    named.length === 0 && !/\s|=[^=]/.test(whole) && (SECRET_FILE.test(path) || VENDOR_KEY.test(whole));
  const passwords = [
    ...(isDotenv ? [] : captured(text, URL_PASSWORD)),
    ...(path.endsWith('pgpass') ? captured(text, PGPASS_PASSWORD) : []),
  ];
  return [
    ...named.map(({ name, value }) => ({ name: `${name} from ${path}`, value })),
    ...captured(text, PRIVATE_KEY).map((body) => ({
      name: `the private key from ${path}`,
      value: body.replaceAll('\\n', '\n').replace(/^[\w-]+: .*/gm, ''),
    })),
    ...passwords.map((value) => ({ name: `a password from ${path}`, value })),
    ...(isOneValue ? [{ name: `the content of ${path}`, value: whole }] : []),
  ];
}
