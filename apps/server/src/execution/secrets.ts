const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|$)|(^|_)(AUTH|PASS|PAT)$/i;
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/;

/** Anything shorter would also match ordinary words. */
const MIN_LENGTH = 8;

/** Known on sight: our named tokens, of which only hashes are kept, and GitHub's, which `gh` may hold. */
const TOKEN_SHAPES = /(?<![\w-])cs_[\w-]{43}(?![\w-])|gh[opsur]_[A-Za-z\d]{36,255}|github_pat_\w{82}/g;

const REDACTED = '[redacted]';

/** The values that look secret by their variable's name, and passwords in addresses. Paths and numbers are none. */
export function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    if (SECRET_NAME.test(name) && !/^(\/[\w.-]+){2,}$|^\d{1,10}$/.test(value)) return [value];
    return value.match(URL_PASSWORD)?.slice(1) ?? [];
  });
}

/** The secrets in the text of a `.env` file. */
export function secretsInDotenv(text: string): string[] {
  const lines = text.matchAll(/^\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))/gm);
  return [...lines].flatMap(([, name = '', double, single, bare]) => secretsIn({ [name]: double ?? single ?? bare }));
}

export type Scrubber = (text: string) => string;

/** Output is scrubbed a line at a time, so each line of a secret counts as one, as does its form inside JSON. */
export function scrubberFor(secrets: string[]): Scrubber {
  const forms = secrets
    .flatMap((secret) => [...secret.split('\n').map((line) => line.trim()), JSON.stringify(secret).slice(1, -1)])
    .filter((form) => form.length >= MIN_LENGTH);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst.reduce((rest, form) => rest.replaceAll(form, REDACTED), text).replace(TOKEN_SHAPES, REDACTED);
}
